#include "cost/serving.h"

struct serving serving_of(const struct calibration *builtin,
			  const struct calibration *own,
			  const struct platform *platform)
{
	struct serving serving;

	for (enum constant_name name = 0; name < CONSTANTS; name++) {
		const struct constant *constant =
			calibration_find(own, name, platform);

		if (!constant && !(own && own->alone))
			constant = calibration_find(builtin, name, platform);
		serving.values[name] =
			constant ? constant->value : name < FACTORS;
	}
	return serving;
}

static struct factors factors_of(const double *values, enum list list,
				 const struct op *op)
{
	enum constant_name whole;

	if (list >= LIST_PATCHES)
		whole = CONSTANT_TOWER;
	else if (op->beside)
		return (struct factors){
			values[op->kind == OP_MEMORY ? CONSTANT_SHARED_EXCESS
						     : CONSTANT_GEMM],
			values[CONSTANT_SHARED_EXCESS]
		};
	else if (op->kind == OP_MEMORY)
		whole = CONSTANT_ELEMENTWISE;
	else if (op->kind >= KERNEL_ALL_REDUCE)
		return (struct factors){ values[CONSTANT_COLLECTIVE],
					 values[CONSTANT_COLLECTIVE_EXCESS] };
	else if (op->kind == KERNEL_GEMM)
		return (struct factors){ values[CONSTANT_GEMM],
					 values[CONSTANT_GEMM_EXCESS] };
	else if (op->kind == KERNEL_EXPERTS)
		return (struct factors){ values[CONSTANT_EXPERTS],
					 values[CONSTANT_EXPERTS_EXCESS] };
	else
		whole = list == LIST_PREFILL ? CONSTANT_PREFILL_ATTENTION
					     : CONSTANT_DECODE_ATTENTION;
	return (struct factors){ values[whole], values[whole] };
}

void serving_scale(const struct serving *serving, struct forward *forward)
{
	for (enum list list = 0; list < LISTS; list++) {
		struct ops *ops = &forward->lists[list];

		for (struct op *op = ops->items; op < ops->items + ops->count;
		     op++) {
			op->factors = factors_of(serving->values, list, op);
			op->factors.arithmetic =
				serving->values[CONSTANT_ARITHMETIC];
		}
	}
}

#include "compile/forward/calibrated.h"

struct calibrated calibrated_for(const struct calibration *builtin,
				 const struct calibration *own,
				 const struct platform *platform)
{
	struct calibrated calibrated;
	/* One time for all of preprocessing replaces those of its steps. */
	bool lumped = calibration_find(own, CONSTANT_PREPROCESS_US, platform);

	for (enum constant_name name = 0; name < CONSTANTS; name++) {
		const struct constant *constant =
			calibration_find(own, name, platform);
		bool replaced = (own && own->alone) ||
				(lumped && is_preprocessing_step(name));

		if (!constant && !replaced)
			constant = calibration_find(builtin, name, platform);
		if (constant)
			calibrated.values[name] = constant->value;
		else
			calibrated.values[name] = name < FACTORS ? 1 : 0;
	}
	return calibrated;
}

void calibrated_take_preprocessing(struct calibrated *calibrated,
				   const struct calibration *builtin,
				   const struct platform *platform)
{
	struct calibrated all = calibrated_for(builtin, NULL, platform);

	for (enum constant_name name = 0; name < CONSTANTS; name++)
		if (is_preprocessing_step(name) || name == CONSTANT_IMAGE_CPU ||
		    name == CONSTANT_SMALL_IMAGES)
			calibrated->values[name] = all.values[name];
}

static struct factors named_factors(const double *values,
				    enum constant_name ideal,
				    enum constant_name excess)
{
	return (struct factors){
		.ideal = values[ideal],
		.excess = values[excess],
		.arithmetic = values[CONSTANT_ARITHMETIC],
	};
}

static struct factors gemm_factors(const double *values, enum dtype dtype)
{
	struct factors factors =
		named_factors(values, CONSTANT_GEMM, CONSTANT_GEMM_EXCESS);

	if (dtype == DTYPE_FP8)
		factors.excess *= values[CONSTANT_FP8_EXCESS];
	return factors;
}

static struct factors experts_factors(const double *values, const struct op *op)
{
	struct factors factors = named_factors(values, CONSTANT_EXPERTS,
					       CONSTANT_EXPERTS_EXCESS);

	if (op->exchanged) {
		factors.excess = values[CONSTANT_WIDE_EXCESS];
	} else if (op->dtype == DTYPE_FP8_BLOCK) {
		double again = op->empty_rows > 0
				       ? values[CONSTANT_PADDED_EXPERTS]
				       : values[CONSTANT_BLOCK_EXPERTS];

		factors.ideal *= again;
		factors.excess *= again;
	}
	factors.surcharge = values[CONSTANT_ONE_TOKEN] - 1;
	return factors;
}

static struct factors factors_of(const double *values, enum list list,
				 const struct op *op)
{
	enum constant_name attention = list == LIST_PREFILL
					       ? CONSTANT_PREFILL_ATTENTION
					       : CONSTANT_DECODE_ATTENTION;

	if (list >= LIST_PATCHES)
		return named_factors(values, CONSTANT_TOWER, CONSTANT_TOWER);
	if (op->beside_experts)
		return named_factors(values,
				     op->kind == OP_MEMORY
					     ? CONSTANT_SHARED_EXCESS
					     : CONSTANT_GEMM,
				     CONSTANT_SHARED_EXCESS);
	if (op_is_routing(op->kind, &op->shape))
		return named_factors(values, CONSTANT_ROUTING,
				     CONSTANT_ROUTING);
	if (op->kind == OP_MEMORY)
		return named_factors(values, CONSTANT_ELEMENTWISE,
				     CONSTANT_ELEMENTWISE);
	if (op->kind >= KERNEL_ALL_REDUCE)
		return named_factors(values, CONSTANT_COLLECTIVE,
				     CONSTANT_COLLECTIVE_EXCESS);
	if (op->kind == KERNEL_GEMM)
		return gemm_factors(values, op->dtype);
	if (op->kind == KERNEL_EXPERTS)
		return experts_factors(values, op);
	/* A whole module was timed with its planning and its cache writes. */
	if (kernel_is_module(op->kind) && list == LIST_PREFILL)
		return named_factors(values, CONSTANT_GEMM, CONSTANT_GEMM);

	struct factors factors = named_factors(values, attention, attention);

	if (list == LIST_PREFILL)
		factors.excess *= values[CONSTANT_PREFILL_EXCESS];
	else if (kernel_is_module(op->kind))
		factors.excess *= values[CONSTANT_SPARSE_EXCESS];
	return factors;
}

void calibrated_scale(const struct calibrated *calibrated,
		      struct forward *forward)
{
	for (enum list list = 0; list < LISTS; list++) {
		struct ops *ops = &forward->lists[list];

		for (size_t i = 0; i < ops->count; i++)
			ops->items[i].factors = factors_of(
				calibrated->values, list, &ops->items[i]);
	}
}

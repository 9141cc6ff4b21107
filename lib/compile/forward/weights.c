#include "compile/forward/weights.h"

static double bytes_per_weight(const struct model *model, enum dtype dtype)
{
	double bytes = dtype_traits[dtype].bytes;

	/* Each group of int4 values has a 16-bit scale. */
	if (dtype == DTYPE_INT4 && model->quantization.group_size > 0)
		bytes += 2.0 / (double)model->quantization.group_size;
	return bytes;
}

static double list_bytes(const struct ops *ops, const struct model *model)
{
	double bytes = 0;

	for (size_t i = 0; i < ops->count; i++) {
		const struct op *op = &ops->items[i];

		bytes += (double)op->calls * op->weights *
			 bytes_per_weight(model, op->dtype);
	}
	return bytes;
}

static double list_parameters(const struct ops *ops)
{
	double parameters = 0;

	for (size_t i = 0; i < ops->count; i++)
		parameters +=
			(double)ops->items[i].calls * ops->items[i].weights;
	return parameters;
}

double weights_parameters(const struct forward *forward,
			  const struct model *model)
{
	double parameters = 0;

	for (size_t list = 0; list < LISTS; list++)
		parameters += list_parameters(&forward->lists[list]);
	/* The table of embeddings is no op. It has the size of lm_head. */
	if (!model->dimensions.tie_word_embeddings)
		parameters += list_parameters(&forward->lists[LIST_SAMPLING]);
	return parameters;
}

int64_t weights_of_language(const struct forward *forward,
			    const struct model *model,
			    const struct layout *layout, int64_t stage)
{
	const struct ops *head = &forward->lists[LIST_SAMPLING];
	bool last = stage == layout->stages - 1;
	double bytes = 0;

	for (size_t list = 0; list < LIST_PATCHES; list++)
		if (list != LIST_SAMPLING || last)
			bytes += list_bytes(&forward->lists[list], model);
	if (stage == 0 && !(last && model->dimensions.tie_word_embeddings))
		bytes += list_parameters(head) * dtype_traits[DTYPE_BF16].bytes;
	return (int64_t)fmin(bytes, 1e18);
}

int64_t weights_of_tower(const struct forward *forward,
			 const struct model *model, const struct layout *layout)
{
	double bytes = 0;

	(void)layout;
	for (size_t list = LIST_PATCHES; list < LISTS; list++)
		bytes += list_bytes(&forward->lists[list], model);
	return (int64_t)fmin(bytes, 1e18);
}

#include "backend/memory.h"

enum {
	VALUE_BYTES = 2
};

int64_t footprint_used(const struct footprint *footprint)
{
	return footprint->loaded + footprint->activations + footprint->nccl +
	       footprint->runtime;
}

double live_tensor_bytes(const struct live_tensors *live,
			 const struct server_facts *facts)
{
	const struct model_facts *model = &facts->model;
	int64_t width = model->latent_attention ? model->hidden_size
						: model->query_width;
	double tensors = live->on_one_gpu;

	if (facts->layout.tensor >= 4)
		tensors = live->on_four_or_more;
	else if (facts->layout.tensor >= 2)
		tensors = live->on_two_gpus;
	if (model->experts > 0)
		tensors *= 2;
	return VALUE_BYTES * tensors * (double)facts->pass_tokens *
	       (double)width;
}

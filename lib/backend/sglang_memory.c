/* How SGLang divides a GPU's memory. */
#include "backend/engines.h"
#include "base/number.h"

enum {
	CUDA_CONTEXT_MIB = 512
};

static double activation_bytes(const struct server_facts *facts)
{
	static const struct live_tensors live = {
		.on_one_gpu = 14,
		.on_two_gpus = 8.5,
		.on_four_or_more = 6.5,
	};

	return 1.15 * fmax(live_tensor_bytes(&live, facts), 90 * MIB);
}

/*
 * The fraction is of what is free before the model loads, and only the model
 * and the KV cache come out of it. Activations and graphs live in the rest.
 */
static int64_t kv_bytes(double fraction, const struct footprint *footprint)
{
	int64_t free_bytes =
		footprint->total - footprint->nccl - CUDA_CONTEXT_MIB * MIB;

	return (int64_t)(fraction * (double)free_bytes) - footprint->loaded;
}

const struct memory_rules sglang_memory_rules = {
	.activation_bytes = activation_bytes,
	.kv_bytes = kv_bytes,
};

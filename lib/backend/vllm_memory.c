/* How vLLM divides a GPU's memory. */
#include "backend/engines.h"
#include "base/number.h"

static double activation_bytes(const struct server_facts *facts)
{
	static const struct live_tensors live = {
		.on_one_gpu = 11,
		.on_two_gpus = 6.5,
		.on_four_or_more = 5,
	};

	return fmax(live_tensor_bytes(&live, facts), 70 * MIB);
}

/* The fraction is of all the memory, and every use comes out of it. */
static int64_t kv_bytes(double fraction, const struct footprint *footprint)
{
	return llround(fraction * (double)footprint->total) -
	       footprint_used(footprint);
}

const struct memory_rules vllm_memory_rules = {
	.activation_bytes = activation_bytes,
	.kv_bytes = kv_bytes,
	.keeps_null_block = true,
	.context_must_fit = true,
};

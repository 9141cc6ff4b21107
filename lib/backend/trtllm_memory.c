/* How TensorRT-LLM divides a GPU's memory. */
#include "backend/engines.h"
#include "base/number.h"

/*
 * For DeepSeek's experts, TensorRT-LLM keeps a 32-bit scale for every 128
 * inputs, with room for all the tokens at each expert.
 */
static double scale_workspace_bytes(const struct server_facts *facts)
{
	const struct model_facts *model = &facts->model;

	if (!model->latent_attention || !model->fp8_block_experts)
		return 0;
	return (double)facts->pass_tokens *
	       (double)(facts->layout.ranks * model->hidden_size) *
	       (double)(model->experts * model->experts_per_token) /
	       (double)(32 * facts->layout.expert_groups);
}

static double activation_bytes(const struct server_facts *facts)
{
	static const struct live_tensors live = {
		.on_one_gpu = 11,
		.on_two_gpus = 6.5,
		.on_four_or_more = 5,
	};

	return fmax(live_tensor_bytes(&live, facts) +
			    scale_workspace_bytes(facts),
		    70 * MIB);
}

/* The fraction is of what every other use leaves, and is all for KV. */
static int64_t kv_bytes(double fraction, const struct footprint *footprint)
{
	int64_t free_bytes = footprint->total - footprint_used(footprint);

	if (free_bytes < 0)
		return free_bytes;
	return llround(fraction * (double)free_bytes);
}

const struct memory_rules trtllm_memory_rules = {
	.activation_bytes = activation_bytes,
	.kv_bytes = kv_bytes,
};

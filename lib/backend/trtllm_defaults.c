/* What TensorRT-LLM chooses when an option is left out. */
#include "backend/engines.h"
#include "base/number.h"

static struct backend_defaults resolve(const struct server_facts *facts)
{
	(void)facts;
	return (struct backend_defaults){
		.max_batched_tokens = 8192,
		.max_sequences = 2048,
		.block_size = 32,
		.chunked_prefill = false,
		.encoder_batch_size = UNSET,
		.timed_graph_rows = 128,
	};
}

/* The default of free_gpu_memory_fraction. */
static double memory_fraction(const struct server_facts *facts)
{
	(void)facts;
	return 0.9;
}

const struct default_rules trtllm_default_rules = {
	.resolve = resolve,
	.memory_fraction = memory_fraction,
	.yaml_block_size = 32,
};

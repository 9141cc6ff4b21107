/* What vLLM chooses when a flag is left out. */
#include <string.h>

#include "backend/engines.h"
#include "backend/version.h"
#include "base/number.h"

/* vLLM keeps the A100 to small batches, whatever its memory. */
static bool takes_large_batches(const struct gpu_facts *gpu)
{
	return gpu->memory_mib >= 70 * GIB / MIB &&
	       !(gpu->device && strstr(gpu->device, "A100"));
}

static int64_t usual_tokens(const struct server_facts *facts)
{
	if (facts->layout.low_latency_exchange)
		return 256;
	if (facts->gpu.memory_mib >= 160 * GIB / MIB)
		return 16384;
	return takes_large_batches(&facts->gpu) ? 8192 : 2048;
}

/*
 * The two limits bound each other: a pass need not hold more than the contexts
 * of all the sequences, and each sequence needs a token of the pass.
 */
static void set_batch_limits(struct backend_defaults *defaults,
			     const struct server_facts *facts)
{
	const struct batch_facts *given = &facts->given;
	int64_t sequences = takes_large_batches(&facts->gpu) ? 1024 : 256;
	int64_t tokens = usual_tokens(facts);

	if (given->max_sequences > 0)
		sequences = given->max_sequences;
	if (given->chunking_off)
		tokens = max64(tokens, given->context_length);
	if (given->context_length > 0)
		tokens = min64(tokens, sequences * given->context_length);
	if (given->max_batched_tokens > 0)
		tokens = given->max_batched_tokens;
	defaults->max_batched_tokens = tokens;
	defaults->max_sequences = min64(sequences, tokens);
}

static struct backend_defaults resolve(const struct server_facts *facts)
{
	struct backend_defaults defaults = {
		.max_batched_tokens = UNSET,
		.max_sequences = UNSET,
		.block_size = 16,
		.chunked_prefill = true,
		.encoder_batch_size = UNSET,
		.timed_graph_rows = 512,
	};

	if (facts->gpu.memory_mib > 0)
		set_batch_limits(&defaults, facts);
	return defaults;
}

/* The default of --gpu-memory-utilization. */
static double memory_fraction(const struct server_facts *facts)
{
	static const struct release_row rows[] = {
		{ .since = "0.20", .value = 0.92 },
		{ .since = NULL, .value = 0.9 },
	};

	return release_value(rows, facts->version);
}

const struct default_rules vllm_default_rules = {
	.resolve = resolve,
	.memory_fraction = memory_fraction,
	.yaml_block_size = 64,
};

/* What vLLM chooses when a flag is left out. */
#include <string.h>

#include "backend/engines.h"
#include "backend/version.h"
#include "base/number.h"

static const char *const gpt_oss[] = { "GptOss", NULL };

/* The first engine, V0, was the default until 0.8. */
static bool is_first_engine(const struct server_facts *facts)
{
	return version_is_before(facts->version, "0.8");
}

/* vLLM keeps the A100 and the GB10 to small batches, whatever their memory. */
static bool takes_large_batches(const struct server_facts *facts)
{
	const struct gpu_facts *gpu = &facts->gpu;

	if (is_first_engine(facts))
		return false;
	if (gpu->architecture == 121 &&
	    !version_is_before(facts->version, "0.33"))
		return false;
	return gpu->memory_mib >= 70 * GIB / MIB &&
	       !(gpu->device && strstr(gpu->device, "A100"));
}

static int64_t usual_tokens(const struct server_facts *facts)
{
	if (facts->layout.low_latency_exchange)
		return 256;
	if (facts->gpu.memory_mib >= 160 * GIB / MIB &&
	    !version_is_before(facts->version, "0.20"))
		return 16384;
	return takes_large_batches(facts) ? 8192 : 2048;
}

/*
 * The two limits bound each other: a pass need not hold more than the contexts
 * of all the sequences, and each sequence needs a token of the pass.
 */
static void set_batch_limits(struct backend_defaults *defaults,
			     const struct server_facts *facts)
{
	const struct batch_facts *given = &facts->given;
	int64_t sequences = takes_large_batches(facts) ? 1024 : 256;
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

/* One list of sizes serves both decodes and passes with prompts. */
static struct graphs shared_graphs(const struct backend_defaults *limits,
				   int64_t most_tokens)
{
	static const struct graph_span spans[] = {
		{ .up_to = 2, .stride = 1 },
		{ .up_to = 8, .stride = 4 },
		{ .up_to = 256, .stride = 8 },
		{ .up_to = INT32_MAX, .stride = 16 },
	};
	int64_t tokens = min64(most_tokens, limits->max_batched_tokens);

	return (struct graphs){ .decode_rows = tokens,
				.spans = spans,
				.pads = true,
				.prefill_tokens = tokens };
}

/* Decodes and passes with prompts each have a list of their own. */
static struct graphs split_graphs(const struct backend_defaults *limits)
{
	static const struct graph_span spans[] = {
		{ .up_to = 6, .stride = 1 },
		{ .up_to = 16, .stride = 2 },
		{ .up_to = 48, .stride = 4 },
		{ .up_to = 128, .stride = 8 },
		{ .up_to = 352, .stride = 16 },
		{ .up_to = INT32_MAX, .stride = 32 },
	};

	return (struct graphs){
		.decode_rows = min64(limits->max_sequences, 8192),
		.spans = spans,
		.pads = true,
		.prefill_tokens = min64(limits->max_batched_tokens, 8192),
	};
}

static struct graphs graphs_of(const struct server_facts *facts,
			       const struct backend_defaults *limits)
{
	const struct layout_facts *layout = &facts->layout;
	bool blackwell = facts->gpu.architecture / 10 == 10;
	int64_t most = 512;

	/* DeepEP's high-throughput kernels cannot be captured. */
	if (layout->wide_experts && layout->ranks > 1 &&
	    !layout->low_latency_exchange)
		return shared_graphs(limits, 0);
	if (facts->gpu.vendor == VENDOR_INTEL &&
	    version_is_before(facts->version, "0.33"))
		return shared_graphs(limits, 0);
	if (blackwell && !version_is_before(facts->version, "0.35"))
		return split_graphs(limits);
	if (model_is_among(&facts->model, gpt_oss))
		return shared_graphs(limits, 1024);
	if (blackwell && !version_is_before(facts->version, "0.30"))
		most = 1024;
	return shared_graphs(limits, min64(most, 2 * limits->max_sequences));
}

/* The attention kernel chooses the size, by get_preferred_block_size(). */
static int64_t block_size(const struct server_facts *facts)
{
	const struct model_facts *model = &facts->model;

	if (model->shares_compressors)
		return facts->gpu.architecture == 90 ? 64 : 128;
	if (model->compressed_attention)
		return 256;
	if (model->attention_block > 0)
		return model->attention_block;
	/* ROCm's own kernel serves only workers that send no KV. */
	if (facts->gpu.vendor == VENDOR_AMD && !model->latent_attention &&
	    facts->phase == SERVES_ALL)
		return 16;
	if (!version_is_before(facts->version, "0.35") ||
	    facts->gpu.vendor == VENDOR_INTEL || facts->model.sparse_attention)
		return 64;
	if (facts->model.latent_attention && facts->gpu.architecture / 10 == 10)
		return 32;
	return 16;
}

/* These models overflow in fp16, which is all that a GPU without bf16 has. */
static bool falls_back_to_float32(const struct server_facts *facts)
{
	static const char *const unstable[] = { "Gemma2", "Gemma3", "Glm4For",
						NULL };

	return gpu_lacks_bf16(&facts->gpu) &&
	       model_is_among(&facts->model, unstable);
}

/* Graphs are sized in tokens, of which a row that verifies has several. */
static void widen_graphs(struct backend_defaults *defaults,
			 const struct server_facts *facts)
{
	static const struct graph_span spans[] = {
		{ .up_to = 8, .stride = 1 },
		{ .up_to = 64, .stride = 2 },
		{ .up_to = INT32_MAX, .stride = 4 },
	};
	struct backend_defaults in_tokens = *defaults;

	in_tokens.max_sequences *= facts->draft.width;
	defaults->graphs = graphs_of(facts, &in_tokens);
	defaults->graphs.decode_rows /= facts->draft.width;
	defaults->graphs.spans = spans;
}

static void add_draft_rules(struct backend_defaults *defaults,
			    const struct server_facts *facts)
{
	const struct draft_facts *draft = &facts->draft;

	widen_graphs(defaults, facts);
	defaults->drafts.spare_slots = draft->drafts;
	if (draft->source == DRAFTS_FROM_MODEL)
		defaults->drafts.budget_tokens = 1;
	if (draft->source == DRAFTS_FROM_BLOCK) {
		defaults->drafts.spare_slots++;
		defaults->max_sequences = max64(
			1, min64(defaults->max_sequences,
				 defaults->max_batched_tokens / draft->width));
	}
	/*
	 * Grouped attention before Hopper is FlashAttention 2, or with an fp8
	 * cache FlashInfer, which has no graph for drafts and reads the lengths
	 * back from the GPU. Its time is measured; see
	 * docs/internals/drafting.md.
	 */
	if (!facts->model.latent_attention &&
	    facts->gpu.architecture / 10 == 8) {
		defaults->drafts.query_tile = 64;
		defaults->drafts.fp8_plan_ms = 1.5;
	}
	/* The lookup runs on the CPU, and needs the tokens of the last step. */
	if (draft->source == DRAFTS_FROM_TEXT) {
		defaults->drafts.spare_slots = 0;
		defaults->serial_scheduling |=
			version_is_before(facts->version, "0.33");
	}
}

/*
 * Only 0.11.0 parses the chat template anew for each request, which was timed
 * on a template of 4 KB. gpt-oss has its own renderer, and no template.
 */
static double template_ms(const struct server_facts *facts)
{
	if (version_is_before(facts->version, "0.11") ||
	    !version_is_before(facts->version, "0.11.1") ||
	    model_is_among(&facts->model, gpt_oss))
		return 0;
	return 12.6;
}

static struct backend_defaults resolve(const struct server_facts *facts)
{
	struct backend_defaults defaults = {
		.block_size = block_size(facts),
		.fp8_kv_cache = facts->model.compressed_attention,
		.float32 = falls_back_to_float32(facts),
		/* On Ada, Marlin comes before the Triton kernel. */
		.unpacks_fp8_blocks =
			facts->gpu.architecture == 89 &&
			!version_is_before(facts->version, "0.30"),
		.serial_scheduling = version_is_before(facts->version, "0.14"),
		.skips_prefix_cache =
			is_first_engine(facts) ||
			(facts->model.state_layers > 0 &&
			 version_is_before(facts->version, "0.30")),
		.template_ms = template_ms(facts),
		.embedding_cache_mib = EMBEDDING_CACHE_MIB,
		.passes_stalled_images =
			!version_is_before(facts->version, "0.33"),
	};

	if (!version_is_before(facts->version, "0.30")) {
		defaults.offloads_prompts_only = true;
		defaults.shares_host_copy = facts->layout.stages == 1;
	}
	if (!version_is_before(facts->version, "0.35")) {
		defaults.spaces_lone_prefills = true;
		defaults.pipeline_min_tokens = 4096;
	}
	set_batch_limits(&defaults, facts);
	defaults.graphs = graphs_of(facts, &defaults);
	if (facts->draft.source)
		add_draft_rules(&defaults, facts);
	return defaults;
}

const struct default_rules vllm_default_rules = {
	.resolve = resolve,
	.chunked_prefill = true,
	.balances_ranks = true,
};

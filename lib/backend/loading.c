#include "backend/loading.h"

#include <stddef.h>

#include "backend/engines.h"
#include "backend/version.h"

/* Marlin's kernels and FlashInfer's ask for the same sizes. */
static const struct mxfp4_rules marlin_mxfp4 = { .width = 128, .hidden = 256 };

static bool model_is(const struct server_facts *facts, const char *name)
{
	return model_is_among(&facts->model,
			      (const char *const[]){ name, NULL });
}

/* vLLM runs MXFP4 on Triton, FlashInfer or Marlin, by the GPU's generation. */
static struct mxfp4_rules vllm_mxfp4(const struct server_facts *facts)
{
	int64_t generation = facts->gpu.architecture / 10;
	bool old = version_is_before(facts->version, "0.30");

	if (generation == 9)
		return (struct mxfp4_rules){
			.width = 64,
			.inputs = version_is_before(facts->version, "0.12")
					  ? 0
					  : 128,
			.spare_scale_bytes = old ? 1 : 0,
		};
	if (generation == 10 && old)
		return (struct mxfp4_rules){ .width = 256, .hidden = 256 };
	return marlin_mxfp4;
}

/*
 * For a few releases, Hopper ran every batch's fp8 experts on DeepGEMM. Its
 * buffer has room to round each expert's rows up to 128, and was computed
 * whole.
 */
static int64_t vllm_empty_expert_rows(const struct server_facts *facts)
{
	if (facts->gpu.architecture != 90 ||
	    version_is_before(facts->version, "0.11.1"))
		return 0;
	return version_is_before(facts->version, "0.13") ? 127 : 0;
}

static struct loading_rules vllm_rules(const struct server_facts *facts)
{
	struct loading_rules rules = {
		.context = CONTEXT_YARN_INCLUDED,
		.spare_layers = SPARE_TO_BEFORE_LAST,
		.embedding_on_every_stage = model_is(facts, "Mixtral"),
		.head_on_every_stage = model_is(facts, "Mixtral"),
		.mxfp4 = vllm_mxfp4(facts),
		.empty_expert_rows = vllm_empty_expert_rows(facts),
		.rope_value_bytes = 2,
		.stretches_included_factor = true,
		.deepstack_tokens =
			facts->pass_tokens > 0 ? facts->pass_tokens : 0,
		.widens_latent_copy = true,
		.copies_tower = model_is(facts, "Gemma4"),
	};

	if (version_is_before(facts->version, "0.30"))
		rules.context = CONTEXT_YARN_EXTENDS;
	if (version_is_before(facts->version, "0.33") ||
	    !model_is(facts, "Qwen3"))
		rules.multimodal_rope_factor = 4;
	return rules;
}

static struct mxfp4_rules sglang_mxfp4(const struct server_facts *facts)
{
	const struct mxfp4_rules unpacked = { .width = 64, .unpacks = true };
	int64_t generation = facts->gpu.architecture / 10;

	/* Older loaders of DeepSeek-V4 stage its scales in 32 bits. */
	if (facts->model.compressed_attention && generation == 9 &&
	    version_is_before(facts->version, "0.5.19")) {
		struct mxfp4_rules staged = marlin_mxfp4;

		staged.spare_scale_bytes = 4;
		return staged;
	}
	/* DeepSeek-V4 has loaders of its own, which never unpack. */
	if (generation >= 10 || facts->gpu.vendor == VENDOR_AMD ||
	    facts->model.compressed_attention)
		return marlin_mxfp4;
	if (!version_is_before(facts->version, "1.0"))
		return generation == 9 ? marlin_mxfp4 : unpacked;
	/* Older releases use Triton, but not with expert parallelism. */
	if (facts->layout.expert_groups > 1)
		return unpacked;
	return (struct mxfp4_rules){ .width = 64,
				     .inputs = 128,
				     .spare_scale_bytes = 1 };
}

static struct loading_rules sglang_rules(const struct server_facts *facts)
{
	/* These models make their lm_head without asking for their stage. */
	static const char *const repeat_head[] = { "Llama",    "Mixtral",
						   "Mistral",  "GptOss",
						   "Qwen3Moe", NULL };

	return (struct loading_rules){
		.context = CONTEXT_UNLESS_ORIGINAL,
		.spare_layers = SPARE_TO_LAST,
		.embedding_on_every_stage = model_is(facts, "MiniMax"),
		.head_on_every_stage =
			model_is_among(&facts->model, repeat_head),
		.mxfp4 = sglang_mxfp4(facts),
		.rope_value_bytes = 4,
		.ranks_share_mlps = true,
		.copies_tower_mlps =
			model_is(facts, "Kimi") && !model_is(facts, "KimiK3"),
		.copies_tower = model_is(facts, "LlavaQwen") ||
				model_is(facts, "KimiK3"),
		.counts_allocator_gaps = true,
	};
}

struct loading_rules loading_rules_of(enum backend backend,
				      const struct server_facts *facts)
{
	if (backend == BACKEND_VLLM)
		return vllm_rules(facts);
	if (backend == BACKEND_SGLANG)
		return sglang_rules(facts);
	return (struct loading_rules){
		.context = CONTEXT_YARN_INCLUDED,
		.spare_layers = SPARE_TO_FIRST,
		.mxfp4 = { .width = 128, .hidden = 128 },
	};
}

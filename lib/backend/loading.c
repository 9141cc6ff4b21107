#include "backend/loading.h"

#include <string.h>
#include <strings.h>

#include "backend/version.h"

/* Marlin's kernels and FlashInfer's ask for the same sizes. */
static const struct expert_padding marlin_padding = { .width = 128,
						      .hidden = 256 };

/* On Hopper, Triton's kernels also keep each matrix in whole tiles. */
static const struct expert_padding triton_padding = { .width = 64,
						      .outputs = 256,
						      .inputs = 128 };

/* Returns whether the model's architecture or type starts with a word. */
static bool model_is(const struct server_facts *facts, const char *word)
{
	const char *name = facts->model.architecture;

	return name && strncasecmp(name, word, strlen(word)) == 0;
}

static bool is_hopper(const struct server_facts *facts)
{
	return facts->gpu.architecture / 10 == 9;
}

static struct loading_rules vllm_rules(const struct server_facts *facts)
{
	struct loading_rules rules = {
		.context = CONTEXT_YARN_INCLUDED,
		.spare_layers = SPARE_TO_BEFORE_LAST,
		.embedding_on_every_stage = model_is(facts, "mixtral"),
		.head_on_every_stage = model_is(facts, "mixtral"),
		.mxfp4 = is_hopper(facts) ? triton_padding : marlin_padding,
		.rope_value_bytes = 2,
		.multimodal_rope_factor = 4,
		.deepstack_tokens =
			facts->pass_tokens > 0 ? facts->pass_tokens : 0,
		.widens_latent_copy = true,
	};

	if (version_is_before(facts->version, "0.30"))
		rules.context = CONTEXT_YARN_EXTENDS;
	return rules;
}

/* These models' classes make their lm_head without asking for their stage. */
static bool sglang_repeats_head(const struct server_facts *facts)
{
	static const char *const models[] = { "llama",	   "mixtral",
					      "mistral",   "gptoss",
					      "gpt_oss",   "qwen3moe",
					      "qwen3_moe", NULL };

	for (const char *const *model = models; *model; model++)
		if (model_is(facts, *model))
			return true;
	return false;
}

static struct loading_rules sglang_rules(const struct server_facts *facts)
{
	struct loading_rules rules = {
		.context = CONTEXT_UNLESS_ORIGINAL,
		.spare_layers = SPARE_TO_LAST,
		.embedding_on_every_stage = model_is(facts, "minimax"),
		.head_on_every_stage = sglang_repeats_head(facts),
		.mxfp4 = marlin_padding,
		.rope_value_bytes = 4,
		.ranks_share_mlps = true,
		.counts_allocator_gaps = true,
	};

	if (is_hopper(facts) && version_is_before(facts->version, "1.0"))
		rules.mxfp4 = triton_padding;
	return rules;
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

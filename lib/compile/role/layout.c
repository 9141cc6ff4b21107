#include "compile/role/layout.h"

#include "compile/role/startup_cure.h"

/* Appends the heads of the first mixer that `tensor` GPUs cannot split. */
static void name_unsplit_heads(struct buffer *out, const struct model *model,
			       int64_t tensor)
{
	for (size_t i = 0; i < model->layers.count; i++) {
		const struct mixer *mixer = &model->layers.items[i].mixer;

		if (mixer->ops && !mixer->ops->splits(mixer->sizes, tensor)) {
			mixer->ops->name_heads(mixer->sizes, out);
			return;
		}
	}
}

static bool refuse_tensor(const struct role *role, int64_t tensor,
			  struct error *error)
{
	struct buffer text = { 0 };

	name_unsplit_heads(&text, &role->model, tensor);
	error_key(error, "parallelism.tensor", "%lld GPUs cannot split %s",
		  (long long)tensor, buffer_string(&text));
	buffer_release(&text);
	/* A caller that tries other sizes has no use for the costly hint. */
	if (tensor == role->worker->parallelism.tensor)
		error_hint(error, "%s", startup_tensor_cure(role));
	return false;
}

/*
 * Fills in whichever of moe_tensor and moe_expert was not given. As in the
 * engines, each expert is split over all the GPUs unless expert parallelism is
 * asked for. `wide` is wide expert parallelism, which needs whole experts.
 */
static void settle_expert_sizes(struct layout *layout,
				const struct parallelism_config *given,
				bool wide)
{
	int64_t gpus = layout_stage_gpus(layout);
	/* A search for a larger tensor size keeps the expert parallelism. */
	int64_t moe_tensor =
		layout->tensor == given->tensor ? given->moe_tensor : UNSET;

	if (given->moe_expert != UNSET)
		layout->moe_expert = given->moe_expert;
	else if (moe_tensor != UNSET)
		layout->moe_expert = max64(1, gpus / moe_tensor);
	else
		layout->moe_expert = wide ? gpus : 1;
	if (moe_tensor != UNSET)
		layout->moe_tensor = moe_tensor;
	else
		layout->moe_tensor = max64(1, gpus / layout->moe_expert);
}

/* Returns whether the engine turns on wide expert parallelism by itself. */
static bool needs_wide_experts(const struct layout *layout,
			       const struct role *role)
{
	if (layout->prefill_context == 1 || !layout->context.absorbs_latents)
		return false;

	struct model_facts model = role_facts(role).model;

	return model.latent_attention && !model.sparse_attention &&
	       !model.compressed_attention;
}

/* The start-up rules have each engine's own limits on these sizes. */
static bool check_context_sizes(const struct layout *layout,
				struct error *error)
{
	if (layout->tensor % layout->decode_context) {
		error_key(error, "parallelism.decode_context",
			  "must divide tensor, which is %lld",
			  (long long)layout->tensor);
		return error_hint(error, "it adds no GPUs, so raise tensor or "
					 "lower this");
	}
	if (layout->decode_context == 1 || layout->prefill_context == 1)
		return true;
	error_key(error, "parallelism.decode_context",
		  "not supported: prefill_context is above 1 too");
	return error_hint(error, "raise only one; prefill and decode workers "
				 "may each have their own");
}

/*
 * The block that a chunk must hold may be the engine's default, or be widened
 * by decode context parallelism, and so was not known when the file was read.
 */
static bool check_chunk(const struct role *role, struct error *error)
{
	if (!role->config->engine.enable_chunked_prefill ||
	    role->backend->scheduling.chunks_end_anywhere ||
	    role->worker->scheduler.max_batched_tokens >=
		    role_page_tokens(role))
		return true;
	error_key(error, "scheduler.max_batched_tokens",
		  "a chunk must hold at least one block");
	return error_hint(error, "raise it to %lld, the tokens of a block",
			  (long long)role_page_tokens(role));
}

/*
 * DeepEP runs only when wide expert parallelism is asked for. An engine with
 * all-to-all kernels of its own also takes them unasked, wherever the ranks
 * have whole experts and the fast link joins them.
 */
static enum exchange exchange_of(const struct layout *layout,
				 const struct role *role, bool wide)
{
	int64_t gpus = layout_stage_gpus(layout);
	bool suits_own = layout->ranks > 1 && layout->moe_tensor == 1 &&
			 gpus <= layout->linked_gpus;

	if (gpus == 1)
		return EXCHANGE_GATHER;
	if (role->backend->kernels.exchanges_with_deepep)
		return wide ? EXCHANGE_DEEPEP : EXCHANGE_GATHER;
	return wide || suits_own ? EXCHANGE_ALL_TO_ALL : EXCHANGE_GATHER;
}

static bool split_experts(struct layout *layout, const struct role *role,
			  struct error *error)
{
	const struct parallelism_config *given = &role->worker->parallelism;
	bool forced = needs_wide_experts(layout, role);
	bool wide = forced || role->estimator.moe_backend == MOE_WIDE;
	int64_t gpus = layout_stage_gpus(layout);

	settle_expert_sizes(layout, given, wide);
	if (layout->moe_tensor * layout->moe_expert != gpus) {
		error_key(error,
			  given->moe_expert == UNSET ? "parallelism.moe_tensor"
						     : "parallelism.moe_expert",
			  "moe_tensor x moe_expert must be tensor x "
			  "attention_data%s, which is %lld",
			  layout->prefill_context > 1 ? " x prefill_context"
						      : "",
			  (long long)gpus);
		return error_hint(
			error,
			"give one that divides it, and the other follows");
	}
	if (role->model.dimensions.num_experts < layout->moe_expert)
		return error_key(error, "parallelism.moe_expert",
				 "%lld GPUs cannot share %lld experts",
				 (long long)layout->moe_expert,
				 (long long)role->model.dimensions.num_experts);
	if (wide && layout->moe_tensor > 1) {
		error_key(error, "parallelism.moe_expert",
			  "wide EP needs whole experts on each GPU");
		return error_hint(
			error, "set it to %lld, or remove %s", (long long)gpus,
			forced ? "prefill_context" : "engine.moe_backend");
	}
	layout->redundant_experts = max64(0, role->estimator.redundant_experts);
	layout->exchange = exchange_of(layout, role, wide);
	return true;
}

/* Returns whether prefill attention computes in fp8, given an fp8 cache. */
static bool prefills_in_fp8(const struct role *role)
{
	int asked = role->estimator.fmha_quant_mode;

	if (asked != UNSET)
		return asked != DTYPE_BF16;
	return role->backend->kernels.fp8_prefill_attention &&
	       role->gpu.tflops.fp8 != UNSET;
}

/* Decode attention computes in bf16, whatever type the cache is stored in. */
static enum dtype decode_dtype(const struct role *role)
{
	return role->kv_dtype == KV_BFLOAT16 ? DTYPE_BF16 : DTYPE_FP8_STORED;
}

static enum dtype prefill_dtype(const struct role *role)
{
	if (role->kv_dtype == KV_FP8 && prefills_in_fp8(role))
		return DTYPE_FP8;
	return decode_dtype(role);
}

bool layout_divides_model(const struct role *role)
{
	const struct parallelism_config *given = &role->worker->parallelism;
	const struct model *model = &role->model;

	if (role->kind == ROLE_ENCODER)
		return true;
	if (model_has_experts(model) &&
	    given->moe_expert > model->dimensions.num_experts)
		return false;
	return model_splits(model, given->tensor) &&
	       given->pipeline <= model->dimensions.num_hidden_layers;
}

bool layout_make(struct layout *layout, const struct role *role, int64_t tensor,
		 struct error *error)
{
	const struct worker_config *worker = role->worker;
	bool copies_tower = role->model.tower &&
			    worker->vision.encoder_parallel == ENCODER_DP;

	*layout = (struct layout){
		.tensor = tensor,
		.ranks = worker->parallelism.attention_data,
		.stages = worker->parallelism.pipeline,
		.moe_tensor = 1,
		.moe_expert = 1,
		.prefill_context = worker->parallelism.prefill_context,
		.decode_context = worker->parallelism.decode_context,
		.tower_tensor = copies_tower ? 1 : tensor,
		.linked_gpus = gpu_linked(&role->gpu),
		.prefill_dtype = prefill_dtype(role),
		.decode_dtype = decode_dtype(role),
		.triton_attention =
			role->estimator.attention_kernel == ATTENTION_TRITON,
		.context = role->backend->context,
		.sparse = sparse_rules_of(config_backend(role->config),
					  role_platform(role).version,
					  gpu_facts_of(&role->gpu)),
	};
	/* The start-up rules say whether the tower can be split so. */
	if (role->kind == ROLE_ENCODER)
		return true;
	if (!model_splits(&role->model, tensor))
		return refuse_tensor(role, tensor, error);
	if (!check_context_sizes(layout, error) || !check_chunk(role, error))
		return false;
	if (layout->stages > role->model.dimensions.num_hidden_layers)
		return error_key(
			error, "parallelism.pipeline",
			"the stages must be at most the model's %lld layers",
			(long long)role->model.dimensions.num_hidden_layers);
	if (copies_tower && role->model.tower->splits_only) {
		error_key(error, "vision.encoder_parallel",
			  "the engines cannot copy this model's tower");
		return error_hint(error, "use tp");
	}
	return !model_has_experts(&role->model) ||
	       split_experts(layout, role, error);
}

int64_t layout_kv_senders(const struct role *role)
{
	const struct layout *layout = &role->layout;
	const struct worker_config *decode =
		role->config->engine.workers.roles[ROLE_DECODE];

	if (role->kind != ROLE_PREFILL)
		return 1;

	struct model_facts model = role_facts(role).model;
	int64_t shards = model.latent_attention ? 1 : model.kv_heads;
	int64_t copies =
		max64(1, layout->tensor / layout->decode_context / shards);

	return layout->prefill_context *
	       min64(copies, decode->parallelism.decode_context);
}

#include "compile/role/startup_cure.h"

#include <string.h>

#include "base/invariant.h"
#include "compile/role/startup.h"

enum {
	/* Larger layouts are not tried: no fast link joins more GPUs. */
	TRIED_GPUS_MAX = 72,

	/* Mending one limit may upset another, but not for longer than this. */
	MENDINGS_MAX = 8
};

/* The keys are relative to a role, unless they begin with "engine.". */
static const char *const culprit_keys[CULPRITS] = {
	[CULPRIT_TENSOR] = "parallelism.tensor",
	[CULPRIT_EXPERT_SPLIT] = "parallelism.moe_expert",
	[CULPRIT_WIDE_EXPERTS] = "engine.moe_backend",
	[CULPRIT_STAGES] = "parallelism.pipeline",
	[CULPRIT_PREFILL_CONTEXT] = "parallelism.prefill_context",
	[CULPRIT_DECODE_CONTEXT] = "parallelism.decode_context",
	[CULPRIT_DRAFT_TREE] = "engine.speculation",
	[CULPRIT_GPU] = "hardware",
	[CULPRIT_BACKEND] = "engine.backend",
	[CULPRIT_KV_TYPE] = "engine.kvcache_quant_mode",
	[CULPRIT_CONTEXT] = "context_length",
	[CULPRIT_TOKEN_BUDGET] = "scheduler.max_batched_tokens",
	[CULPRIT_SEQUENCES] = "scheduler.max_sequences",
	[CULPRIT_BLOCK_SIZE] = "kv_cache.block_size",
	[CULPRIT_CUDA_IPC] = "vision.cuda_ipc",
	[CULPRIT_MEMORY_PERCENT] = "kv_cache.capacity.memory_fraction",
};

const char *startup_culprit_key(const struct role *role, enum culprit culprit)
{
	const char *key = culprit == CULPRIT_OFFLOAD
				  ? offload_host_key(&role->given->kv_cache)
				  : culprit_keys[culprit];

	if (strncmp(key, "engine.", strlen("engine.")) == 0)
		return key;
	if (role->kind == ROLE_ENCODER)
		return role_path(role->kind, "tensor", role->arena);
	if (culprit == CULPRIT_GPU && !role->worker->hardware)
		return "engine.hardware";
	if (culprit == CULPRIT_CONTEXT && role->worker->context_length == UNSET)
		return "engine.context_length";
	return role_path(role->kind, key, role->arena);
}

/* A copy of a role's configuration, in which settings can be changed. */
struct trial {
	const struct role *original;
	struct config config;
	struct worker_config worker;
	struct encoder_config encoder;
};

static void trial_begin(struct trial *trial, const struct role *role)
{
	struct workers_config *workers = &trial->config.engine.workers;

	*trial = (struct trial){ .original = role, .config = *role->config };
	if (role->kind == ROLE_ENCODER) {
		trial->encoder = *workers->encoder;
		workers->encoder = &trial->encoder;
	} else {
		trial->worker = *workers->roles[role->kind];
		workers->roles[role->kind] = &trial->worker;
	}
}

/* Experts that were whole on each GPU stay so at another tensor size. */
static void set_tensor(struct parallelism_config *sizes, int64_t tensor)
{
	int64_t groups = sizes->attention_data * sizes->prefill_context;

	if (sizes->moe_expert > 1 &&
	    sizes->moe_expert == sizes->tensor * groups)
		sizes->moe_expert = tensor * groups;
	if (sizes->moe_tensor != 1 || sizes->moe_expert != UNSET)
		sizes->moe_tensor = UNSET;
	sizes->tensor = tensor;
}

static void trial_set(struct trial *trial, enum culprit culprit, int64_t value)
{
	struct worker_config *worker = &trial->worker;

	switch (culprit) {
	case CULPRIT_TENSOR:
		trial->encoder.tensor = value;
		set_tensor(&worker->parallelism, value);
		break;
	case CULPRIT_EXPERT_SPLIT:
		worker->parallelism.moe_expert = value;
		worker->parallelism.moe_tensor = UNSET;
		break;
	case CULPRIT_STAGES:
		worker->parallelism.pipeline = value;
		break;
	case CULPRIT_DECODE_CONTEXT:
		worker->parallelism.decode_context = value;
		break;
	case CULPRIT_CONTEXT:
		worker->context_length = value;
		break;
	case CULPRIT_TOKEN_BUDGET:
		worker->scheduler.max_batched_tokens = value;
		break;
	case CULPRIT_SEQUENCES:
		worker->scheduler.max_sequences = value;
		break;
	case CULPRIT_BLOCK_SIZE:
		worker->kv_cache.block_size = value;
		break;
	case CULPRIT_MEMORY_PERCENT:
		worker->kv_cache.capacity.memory_fraction = (double)value / 100;
		break;
	default:
		INVARIANT(false); /* the other culprits are no numbers */
	}
}

/*
 * Returns whether the trial's server starts. If not, refusal->passing is 0
 * unless a start-up rule refused it and has a value to offer.
 */
static bool trial_starts(const struct trial *trial, struct refusal *refusal)
{
	const struct role *original = trial->original;
	struct error unused = { 0 };
	struct memory memory;
	struct role role;

	refusal->passing = 0;
	return role_resolve(&role, &trial->config, original->kind,
			    original->cache, original->arena, &unused) &&
	       memory_account(&memory, &role, &unused) &&
	       !memory.shortfall_bytes &&
	       startup_check(&role, &memory, refusal);
}

/*
 * Only such a tensor size may be tried. The error of any other would ask this
 * module for a hint, without end.
 */
static bool splits_heads(const struct role *role, int64_t tensor)
{
	return role->kind == ROLE_ENCODER || model_splits(&role->model, tensor);
}

/* Joins the texts as in "1, 2 or 4". */
static const char *join(const char *const *texts, size_t count,
			struct arena *arena)
{
	struct buffer list = { 0 };

	for (size_t i = 0; i < count; i++)
		buffer_list_item(&list, texts[i], i, count);

	const char *joined = arena_printf(arena, "%s", buffer_string(&list));

	buffer_release(&list);
	return joined;
}

/*
 * Returns the sizes at which the role starts, as in "1, 2 or 4", or NULL if
 * there is none. The culprit is one of the parallel sizes.
 */
static const char *starting_sizes(const struct role *role, enum culprit culprit)
{
	const char *sizes[TRIED_GPUS_MAX];
	size_t count = 0;

	for (int64_t size = 1; size <= TRIED_GPUS_MAX; size++) {
		struct refusal unused;
		struct trial trial;

		if (culprit == CULPRIT_TENSOR && !splits_heads(role, size))
			continue;
		trial_begin(&trial, role);
		trial_set(&trial, culprit, size);
		if (trial_starts(&trial, &unused))
			sizes[count++] = arena_printf(role->arena, "%lld",
						      (long long)size);
	}
	return count ? join(sizes, count, role->arena) : NULL;
}

/* Lists the values that are set, as in "set a to 1 and b to 2". */
static const char *list_values(const int64_t *values, struct arena *arena)
{
	const char *text = "set";
	const char *joint = "";

	for (enum culprit culprit = 0; culprit < CULPRITS; culprit++) {
		double value = (double)values[culprit];

		if (!values[culprit])
			continue;
		if (culprit == CULPRIT_MEMORY_PERCENT)
			value /= 100;
		text = arena_printf(arena, "%s%s %s to %.15g", text, joint,
				    culprit_keys[culprit], value);
		joint = " and";
	}
	return text;
}

/*
 * Gives each culprit in turn the value that its rule offers, until the server
 * starts. Returns those values as a hint, or NULL if it never starts.
 */
static const char *mend_limits(const struct role *role, struct refusal refusal)
{
	int64_t values[CULPRITS] = { 0 };
	struct trial trial;

	trial_begin(&trial, role);
	for (int i = 0; i < MENDINGS_MAX && refusal.passing > 0; i++) {
		values[refusal.culprit] = refusal.passing;
		trial_set(&trial, refusal.culprit, refusal.passing);
		if (trial_starts(&trial, &refusal))
			return list_values(values, role->arena);
	}
	return NULL;
}

/*
 * Returns the smallest tensor size that starts once other limits are mended
 * too, with their values, or else advice without a value.
 */
static const char *resize_and_mend(const struct role *role)
{
	for (int64_t size = 1; size <= TRIED_GPUS_MAX; size++) {
		struct refusal first = { .culprit = CULPRIT_TENSOR,
					 .passing = size };
		const char *values = splits_heads(role, size)
					     ? mend_limits(role, first)
					     : NULL;

		if (values)
			return values;
	}
	if (role->layout.prefill_context > 1)
		return "no tensor size starts; change prefill_context";
	return "no tensor size starts; change attention_data or pipeline, or "
	       "use another GPU or checkpoint";
}

const char *startup_tensor_cure(const struct role *role)
{
	const char *sizes = starting_sizes(role, CULPRIT_TENSOR);

	if (!sizes)
		return resize_and_mend(role);
	return arena_printf(role->arena, "use %s", sizes);
}

const char *startup_fp8_cure(const struct role *role)
{
	struct refusal unused;
	struct trial trial;

	if (model_is_quantized(&role->model))
		return NULL;
	trial_begin(&trial, role);
	trial.config.engine.estimator.gemm_quant_mode = DTYPE_FP8;
	trial.config.engine.estimator.moe_quant_mode = DTYPE_FP8;
	if (!trial_starts(&trial, &unused))
		return NULL;
	if (model_has_experts(&role->model))
		return "use fp8 weights (gemm_quant_mode and moe_quant_mode: "
		       "fp8)";
	return "use fp8 weights (gemm_quant_mode: fp8)";
}

/* Returns the hint `first`, which may be NULL, and any sizes that also cure. */
static const char *or_resize(const struct role *role, const char *first)
{
	const char *sizes = starting_sizes(role, CULPRIT_TENSOR);

	if (!sizes)
		return first ? first : resize_and_mend(role);
	return arena_printf(role->arena, "%s%sset parallelism.tensor to %s",
			    first ? first : "", first ? "; or " : "", sizes);
}

static const char *cure_expert_split(const struct role *role)
{
	const char *sizes = starting_sizes(role, CULPRIT_EXPERT_SPLIT);

	if (!sizes)
		return or_resize(role, NULL);
	return arena_printf(role->arena,
			    "set moe_expert, the expert-parallel size, to %s, "
			    "and leave moe_tensor out",
			    sizes);
}

static const char *cure_decode_context(const struct role *role)
{
	const char *sizes = starting_sizes(role, CULPRIT_DECODE_CONTEXT);

	if (!sizes)
		return "remove it";
	return arena_printf(role->arena, "use %s", sizes);
}

/* Adds the engine's variable to a context's cure, if that alone starts it. */
static const char *cure_context(const struct role *role,
				const struct refusal *refusal)
{
	const char *cure = or_resize(role, mend_limits(role, *refusal));
	struct refusal unused;
	struct trial trial;

	trial_begin(&trial, role);
	trial.config.engine.allow_long_context = true;
	if (!trial_starts(&trial, &unused))
		return cure;
	return arena_printf(
		role->arena,
		"%s; or give the server %s=1, which may degrade its answers; "
		"or, if the model takes YaRN, override its rope scaling and "
		"max_position_embeddings",
		cure,
		startup_rules_of(config_backend(role->config))
			->long_context_variable);
}

const char *startup_cure(const struct role *role, const struct refusal *refusal)
{
	switch (refusal->culprit) {
	case CULPRIT_TENSOR:
		return startup_tensor_cure(role);
	case CULPRIT_EXPERT_SPLIT:
		return cure_expert_split(role);
	case CULPRIT_PREFILL_CONTEXT:
		return "remove it, and give its GPUs to parallelism.tensor";
	case CULPRIT_DECODE_CONTEXT:
		return cure_decode_context(role);
	case CULPRIT_OFFLOAD:
		return "change it, or remove it";
	case CULPRIT_DRAFT_TREE:
		return "remove tree or params.tree_shape, or use another "
		       "backend";
	case CULPRIT_WIDE_EXPERTS:
		return "remove it; moe_expert alone keeps experts whole";
	case CULPRIT_CUDA_IPC:
		return "set it to false";
	case CULPRIT_GPU:
		return "use a newer GPU, or another checkpoint";
	case CULPRIT_BACKEND:
		return "use another backend, or another GPU";
	case CULPRIT_KV_TYPE:
		return "keep the KV cache in bfloat16";
	case CULPRIT_CONTEXT:
		return cure_context(role, refusal);
	default:
		return or_resize(role, mend_limits(role, *refusal));
	}
}

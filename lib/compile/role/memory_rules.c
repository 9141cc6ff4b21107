#include "compile/role/memory_rules.h"

#include "backend/version.h"

enum {
	CUDA_CONTEXT_MIB = 512,
	RUNTIME_MIB = 3584
};

static double tower_activation_bytes(const struct role *role, double tokens)
{
	const struct tower *tower = role->model.tower;
	double patches = tokens * (double)(tower->geometry.merge *
					   tower->geometry.merge);

	return fmax(
		6 * patches * (double)tower->hidden_size +
			tokens * (double)role->forward.bytes_per_image_output,
		32 * MIB);
}

static bool has_block_experts(const struct model *model)
{
	for (size_t i = 0; i < model->layers.count; i++)
		if (model->layers.items[i].sparse &&
		    model->layers.items[i].dtypes[MODULE_EXPERTS] ==
			    DTYPE_FP8_BLOCK)
			return true;
	return false;
}

/*
 * For DeepSeek's experts, TensorRT-LLM keeps a 32-bit scale for every 128
 * inputs, with room for all the tokens at each expert.
 */
static double scale_workspace_bytes(const struct role *role, double tokens)
{
	const struct dimensions *model = &role->model.dimensions;

	if (role->config->engine.backend != BACKEND_TRTLLM ||
	    model->kv_lora_rank == UNSET || !has_block_experts(&role->model))
		return 0;
	return tokens * (double)(role->layout.ranks * model->hidden_size) *
	       (double)(model->num_experts * model->num_experts_per_tok) /
	       (double)(32 * role->layout.moe_expert);
}

static double activation_bytes(const struct role *role)
{
	/* For a tensor size of 1, 2, and 4 or more. Experts double it. */
	static const double factors[2][3] = { { 11, 6.5, 5 },
					      { 14, 8.5, 6.5 } };
	const struct dimensions *model = &role->model.dimensions;
	bool sglang = role->config->engine.backend == BACKEND_SGLANG;
	bool latent = model->kv_lora_rank != UNSET;
	double tokens = (double)role_pass_tokens(role);
	double width =
		(double)(latent ? model->hidden_size
				: model->num_attention_heads * model->head_dim);
	double factor = factors[sglang][min64(role->layout.tensor / 2, 2)] *
			(1 + model_has_experts(&role->model));
	double bytes = ACTIVATION_BYTES * factor * tokens * width +
		       scale_workspace_bytes(role, tokens);

	bytes = sglang ? 1.15 * fmax(bytes, 90 * MIB) : fmax(bytes, 70 * MIB);
	return bytes +
	       (role->model.tower ? tower_activation_bytes(role, tokens) : 0);
}

struct footprint memory_footprint(const struct role *role, int64_t loaded_bytes)
{
	static const int64_t nccl_mib[] = { 0, 342, 392 };

	return (struct footprint){
		.total = role->gpu.memory_mib * MIB,
		.loaded = loaded_bytes,
		.activations = (int64_t)fmin(
			role->kind == ROLE_ENCODER
				? tower_activation_bytes(
					  role,
					  (double)image_geometry_most_outputs(
						  &role->geometry))
				: activation_bytes(role),
			1e18),
		.nccl = nccl_mib[min64(role_gpus(role), 3) - 1] * MIB,
		.runtime = RUNTIME_MIB * MIB,
	};
}

/* The largest batch for which SGLang captures a CUDA graph. */
static int64_t sglang_graph_batch(int64_t memory_mib, int64_t gpus)
{
	static const struct {
		int64_t below_gib, narrow, wide;
	} classes[] = {
		{ 20, 8, 8 }, { 35, 24, 80 }, { 60, 32, 160 }, { 160, 256, 512 }
	};

	for (size_t i = 0; i < COUNT_OF(classes); i++)
		if (memory_mib < classes[i].below_gib * 1024)
			return gpus < 4 ? classes[i].narrow : classes[i].wide;
	return 512;
}

/*
 * SGLang takes 24 layers for a tower, such as Qwen's, that has no
 * num_hidden_layers.
 */
static double sglang_tower_factor(const struct tower *tower)
{
	double layers = tower->names_its_depth ? (double)tower->depth : 24;
	double complexity = layers / 24 *
			    (double)(tower->hidden_size * tower->hidden_size) /
			    (1024 * 1024);

	return 0.95 * fmax(0.8, fmin(1.05, 1.1 - 0.1 * complexity));
}

static double sglang_default_fraction(const struct role *role)
{
	int64_t memory_mib = role->gpu.memory_mib;
	int64_t graph_batch = sglang_graph_batch(
		memory_mib, role->layout.tensor * role->layout.ranks);
	double reserve_mib =
		1.5 * (double)max64(role_pass_tokens(role), 2048) +
		(double)(512 + 128 * role_gpus(role) + 2 * graph_batch);

	if (role->layout.ranks > 1)
		reserve_mib += (graph_batch > 300 ? 4.5 : 3) *
			       (double)(graph_batch * role->layout.ranks);
	if (memory_mib * MIB > 60 * GIB)
		reserve_mib = fmax(reserve_mib, 10240);

	double fraction = fmax(
		0, rint(1000 * (1 - reserve_mib / (double)memory_mib)) / 1000);

	return role->model.tower
		       ? fraction * sglang_tower_factor(role->model.tower)
		       : fraction;
}

double memory_default_fraction(const struct role *role)
{
	const struct engine_config *engine = &role->config->engine;

	if (engine->backend == BACKEND_SGLANG)
		return sglang_default_fraction(role);
	return engine->backend == BACKEND_VLLM &&
			       !version_is_before(engine->backend_version,
						  "0.20")
		       ? 0.92
		       : 0.9;
}

int64_t memory_kv_bytes(enum backend backend, double fraction,
			const struct footprint *footprint)
{
	int64_t used = footprint->loaded + footprint->activations +
		       footprint->nccl + footprint->runtime;

	switch (backend) {
	case BACKEND_VLLM: /* of all the memory, for everything */
		return llround(fraction * (double)footprint->total) - used;
	case BACKEND_TRTLLM: /* of what is left after loading, for KV */
		return used > footprint->total
			       ? footprint->total - used
			       : llround(fraction *
					 (double)(footprint->total - used));
	default: /* of what is free before loading, for weights and KV */
		return (int64_t)(fraction *
				 (double)(footprint->total - footprint->nccl -
					  CUDA_CONTEXT_MIB * MIB)) -
		       footprint->loaded;
	}
}

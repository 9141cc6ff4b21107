/* Describes a role in the plain numbers that lib/backend's rules take. */
#include "compile/role/role.h"

enum {
	FP8_BLOCK_SIDE = 128
};

static const enum weight_format formats[DTYPES] = {
	[DTYPE_FP8] = WEIGHTS_FP8,
	[DTYPE_FP8_BLOCK] = WEIGHTS_FP8_BLOCK,
	[DTYPE_FP8_STORED] = WEIGHTS_FP8,
	[DTYPE_INT8] = WEIGHTS_INT8,
	[DTYPE_INT8_STORED] = WEIGHTS_INT8,
	[DTYPE_INT4] = WEIGHTS_INT4,
	[DTYPE_NVFP4] = WEIGHTS_NVFP4,
	[DTYPE_NVFP4_STORED] = WEIGHTS_NVFP4,
	[DTYPE_MXFP4] = WEIGHTS_MXFP4,
	[DTYPE_MXFP4_FP8] = WEIGHTS_MXFP4,
	[DTYPE_MXFP4_FP4] = WEIGHTS_MXFP4,
};

static const enum serving_phase phases[ROLES] = {
	[ROLE_AGGREGATED] = SERVES_ALL,
	[ROLE_PREFILL] = SERVES_PREFILL,
	[ROLE_DECODE] = SERVES_DECODE,
	[ROLE_ENCODER] = SERVES_ENCODER,
};

/* A module counts as quantized if it is so in any layer. */
static void note_format(enum weight_format *format, enum dtype dtype)
{
	if (formats[dtype] != WEIGHTS_PLAIN)
		*format = formats[dtype];
}

static void add_layers(struct model_facts *facts, const struct layer_kind *kind,
		       const struct dimensions *size)
{
	if (kind->mixer.ops)
		note_format(&facts->attention_format,
			    kind->dtypes[MODULE_MIXER_IN]);
	if (kind->mlp_width ||
	    (kind->sparse && size->shared_expert_intermediate_size > 0))
		note_format(&facts->mlp_format, kind->dtypes[MODULE_MLP]);
	if (kind->sparse)
		note_format(&facts->expert_format,
			    kind->dtypes[MODULE_EXPERTS]);
	facts->mlp_width = max64(facts->mlp_width, kind->mlp_width);
	if (kind->mixer.ops && kind->mixer.ops->describe)
		kind->mixer.ops->describe(kind->mixer.sizes, facts);
	if (kind->mixer.ops && kind->mixer.ops->compressor_bytes)
		facts->compressor_bytes +=
			kind->count *
			kind->mixer.ops->compressor_bytes(kind->mixer.sizes);
	if (mixer_is_recurrent(&kind->mixer)) {
		facts->state_layers += kind->count;
	} else if (kind->window) {
		facts->window_layers += kind->count;
		facts->window = max64(facts->window, kind->window);
	}
}

static void add_tower(struct model_facts *facts, const struct tower *tower)
{
	facts->tower_hidden_size = tower->hidden_size;
	facts->tower_heads = tower->num_heads;
	facts->tower_mlp_width = tower->intermediate_size;
	if (tower->names_its_depth)
		facts->tower_layers = tower->depth;
}

static struct model_facts model_facts_of(const struct model *model)
{
	const struct dimensions *size = &model->dimensions;
	struct model_facts facts = {
		.architecture = model->architecture,
		.layers = size->num_hidden_layers,
		.hidden_size = size->hidden_size,
		.vocabulary = size->vocab_size,
		.context_length = model_context(model, CONTEXT_LONGEST),
		.heads = size->num_attention_heads,
		.kv_heads = size->num_key_value_heads,
		.head_size = size->head_dim,
		.query_width = size->num_attention_heads * size->head_dim,
		.experts = size->num_experts,
		.experts_per_token = size->num_experts_per_tok,
		.expert_width = size->moe_intermediate_size,
		.expert_inputs = size->moe_latent_size > 0
					 ? size->moe_latent_size
					 : size->hidden_size,
		.ungated_experts = size->ungated_mlp,
		.shared_expert_width = size->shared_expert_intermediate_size,
		.fp8_block = FP8_BLOCK_SIDE,
		.int4_group = model->quantization.group_size,
	};

	for (size_t i = 0; i < model->layers.count; i++)
		add_layers(&facts, &model->layers.items[i], size);
	facts.fp8_block_experts = facts.expert_format == WEIGHTS_FP8_BLOCK;
	if (model->quantization.block_outputs > 0)
		facts.fp8_block = model->quantization.block_outputs;
	if (model->tower)
		add_tower(&facts, model->tower);
	return facts;
}

static struct layout_facts layout_facts_of(const struct role *role)
{
	const struct layout *layout = &role->layout;

	return (struct layout_facts){
		.tensor = layout->tensor,
		.ranks = layout->ranks,
		.stages = layout->stages,
		.prefill_context = layout->prefill_context,
		.decode_context = layout->decode_context,
		.expert_groups = layout->moe_expert,
		.redundant_experts = layout->redundant_experts,
		.expert_tensor = layout->moe_tensor,
		.tower_tensor = layout->tower_tensor,
		.nodes = divide_up(role_gpus(role), role->gpu.gpus_per_node),
		.wide_experts = layout->exchange != EXCHANGE_GATHER,
	};
}

static bool takes_images(const struct role *role)
{
	size_t count;
	const struct image_kind *kinds =
		traffic_image_kinds(&role->config->traffic, &count);

	if (role->config->engine.multimodal == MULTIMODAL_ON)
		return true;
	for (size_t i = 0; i < count; i++)
		if (image_kind_count(&kinds[i]))
			return true;
	return false;
}

static struct batch_facts given_limits(const struct role *role,
				       const struct model_facts *model)
{
	const struct scheduler_config *scheduler = &role->given->scheduler;
	int64_t context = role_context_asked(role);

	return (struct batch_facts){
		.max_batched_tokens = scheduler->max_batched_tokens,
		.max_sequences = scheduler->max_sequences,
		.context_length =
			context == UNSET ? model->context_length : context,
		.chunking_off = !role->config->engine.enable_chunked_prefill,
	};
}

struct server_facts role_facts(const struct role *role)
{
	const struct worker_config *worker = role->worker;
	struct model_facts model = model_facts_of(&role->model);
	struct graphs graphs = role_graphs(role);

	return (struct server_facts){
		.version = role_platform(role).version,
		.gpu = gpu_facts_of(&role->gpu),
		.model = model,
		.layout = layout_facts_of(role),
		.given = given_limits(role, &model),
		.draft = role->draft ? role->draft->facts
				     : (struct draft_facts){ 0 },
		.phase = phases[role->kind],
		.takes_images = takes_images(role),
		.pass_tokens = role_pass_tokens(role),
		.max_sequences = worker->scheduler.max_sequences,
		.block_size = role_page_tokens(role),
		.graph_rows = graphs.decode_rows,
		.graph_tokens = graphs.prefill_tokens,
		.float32 = role->model.float32,
		.chunked_prefill = role->config->engine.enable_chunked_prefill,
		.prefix_caching = kv_cache_reuses(&worker->kv_cache, role->kind,
						  config_backend(role->config)),
		.overlaps = role_overlaps(role),
		.fp8_kv_cache = role->kv_dtype == KV_FP8,
		.cuda_ipc = worker->vision.cuda_ipc,
	};
}

struct tier_facts role_tier_facts(const struct role *role)
{
	const struct parallelism_config *sizes = &role->given->parallelism;
	struct model_facts model = model_facts_of(&role->model);
	int policy = role->given->scheduler.policy;
	int64_t stage_gpus = sizes->tensor * sizes->prefill_context;
	bool copied = model.latent_attention && !model.state_layers &&
		      sizes->decode_context * sizes->prefill_context == 1;

	return (struct tier_facts){
		.backend = config_backend(role->config),
		.defaults = &role->defaults,
		.gpu = &role->gpu,
		.replicas = sizes->replicas,
		.ranks = sizes->attention_data,
		.rank_gpus = stage_gpus * sizes->pipeline,
		.suspends =
			role->defaults.maximizes_utilization &&
			(policy == UNSET || policy == POLICY_MAX_UTILIZATION),
		.layers = divide_up(model.layers, sizes->pipeline),
		.copies = copied ? stage_gpus : 1,
	};
}

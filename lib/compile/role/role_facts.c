/* Describes a role in the plain numbers that lib/backend's rules take. */
#include "compile/role/role.h"

static bool has_fp8_block_experts(const struct model *model)
{
	for (size_t i = 0; i < model->layers.count; i++) {
		const struct layer_kind *layer = &model->layers.items[i];

		if (layer->sparse &&
		    layer->dtypes[MODULE_EXPERTS] == DTYPE_FP8_BLOCK)
			return true;
	}
	return false;
}

static struct model_facts model_facts_of(const struct model *model)
{
	const struct dimensions *size = &model->dimensions;
	struct model_facts facts = {
		.hidden_size = size->hidden_size,
		.query_width = size->num_attention_heads * size->head_dim,
		.experts = size->num_experts,
		.experts_per_token = size->num_experts_per_tok,
		.latent_attention = size->kv_lora_rank != UNSET,
		.sparse_attention = size->index_topk > 0,
		.fp8_block_experts = has_fp8_block_experts(model),
	};

	if (model->tower) {
		facts.tower_hidden_size = model->tower->hidden_size;
		if (model->tower->names_its_depth)
			facts.tower_layers = model->tower->depth;
	}
	return facts;
}

struct server_facts role_facts(const struct role *role)
{
	return (struct server_facts){
		.version = role_platform(role).version,
		.gpu = {
			.memory_mib = role->gpu.memory_mib,
			.architecture = role->gpu.architecture,
			.device = role->gpu.device,
		},
		.model = model_facts_of(&role->model),
		.layout = {
			.tensor = role->layout.tensor,
			.ranks = role->layout.ranks,
			.stages = role->layout.stages,
			.expert_groups = role->layout.moe_expert,
		},
		.pass_tokens = role_pass_tokens(role),
	};
}

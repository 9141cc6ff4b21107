#include "compile/model/family.h"

#include <string.h>

#include "base/invariant.h"
#include "io/yaml.h"

/*
 * The parts that a family's layers may have. Each part brings the keys that
 * dimension_fields marks with it.
 */
enum part {
	DENSE = 1,
	EXPERTS = 2,
	LATENT = 4,
	DELTA = 8,
	WINDOWS = 16,
	INDEXER = 32
};

struct family {
	const char *type;  /* the usual model_type */
	const char *names; /* architectures and other types, between spaces */
	unsigned parts;
	const char *defaults; /* YAML for the keys that its files leave out */
	const char *const renames[9]; /* pairs of our key and the family's */

	/* Module names, if not "mlp" and "experts.0.up_proj"; else NULL. */
	const char *mlp_name, *expert_name;
};

#define PLAIN_EXPERTS                                                \
	"num_experts", "num_local_experts", "moe_intermediate_size", \
		"intermediate_size"
#define QWEN3 "use_qk_norm: true, use_sliding_window: false"
#define QWEN3_5                                                                \
	"use_qk_norm: true, attn_output_gate: true, full_attention_interval: " \
	"4, partial_rotary_factor: 0.25"

static const struct family families[] = {
	{ "llama", " LlamaForCausalLM ", DENSE, "{}" },
	{ "mistral", " MistralForCausalLM ", DENSE | WINDOWS, "{}" },
	{ "qwen2", " Qwen2ForCausalLM qwen2_5_vl_text ", DENSE | WINDOWS,
	  "{use_sliding_window: false}" },
	{ "qwen3", " Qwen3ForCausalLM qwen3_vl_text ", DENSE | WINDOWS,
	  "{" QWEN3 "}" },
	/* Gemma's files leave out whatever transformers has by default. */
	{ "gemma3_text", " Gemma3ForCausalLM ", DENSE | WINDOWS,
	  "{use_qk_norm: true, tie_word_embeddings: true, vocab_size: 262208, "
	  "num_attention_heads: 8,"
	  " num_key_value_heads: 4, head_dim: 256, sliding_window: 4096, "
	  "sliding_window_pattern: 6,"
	  " max_position_embeddings: 131072, local_rope: true}" },
	{ "mixtral", " MixtralForCausalLM ", EXPERTS | WINDOWS, "{}",
	  .renames = { PLAIN_EXPERTS }, .mlp_name = "block_sparse_moe",
	  .expert_name = "experts.0.w1" },
	{ "qwen3_moe",
	  " Qwen3MoeForCausalLM qwen3_vl_moe_text ",
	  EXPERTS | WINDOWS,
	  "{" QWEN3 "}",
	  { "num_experts", "num_local_experts", "sparse_step",
	    "decoder_sparse_step" } },
	{ "minimax_m2",
	  " MiniMaxM2ForCausalLM ",
	  EXPERTS,
	  "{use_qk_norm: true, qk_norm_spans_heads: true, float32_router: "
	  "true, partial_rotary_factor: 0.5}",
	  { PLAIN_EXPERTS, "shared_expert_intermediate_size",
	    "shared_intermediate_size" },
	  .mlp_name = "block_sparse_moe",
	  .expert_name = "experts.0.w1" },
	{ "gpt_oss",
	  " GptOssForCausalLM ",
	  EXPERTS | WINDOWS,
	  "{sliding_window_pattern: 2, expert_bias: true}",
	  { PLAIN_EXPERTS } },
	{ "llama4_text",
	  " Llama4ForCausalLM ",
	  EXPERTS | WINDOWS,
	  "{sliding_window_pattern: 4, attention_chunk_size: 8192, "
	  "n_shared_experts: 1, intermediate_size_mlp: 16384}",
	  { PLAIN_EXPERTS, "intermediate_size", "intermediate_size_mlp",
	    "sparse_step", "interleave_moe_layer_step" },
	  .mlp_name = "feed_forward" },
	{ "deepseek_v3",
	  " DeepseekV3ForCausalLM kimi_k2 ",
	  EXPERTS | LATENT,
	  "{}",
	  { "num_experts", "n_routed_experts" } },
	{ "deepseek_v32",
	  " DeepseekV32ForCausalLM GlmMoeDsaForCausalLM "
	  "glm_moe_dsa ",
	  EXPERTS | LATENT | INDEXER,
	  "{}",
	  { "num_experts", "n_routed_experts" } },
	{ "qwen3_5_text", " Qwen3_5ForCausalLM ", DENSE | DELTA,
	  "{" QWEN3_5 "}" },
	{ "qwen3_5_moe_text", " Qwen3_5MoeForCausalLM ", EXPERTS | DELTA,
	  "{" QWEN3_5 "}" },
};

enum layer_type {
	FULL,
	SLIDING,
	CHUNKED,
	LINEAR,
	SELECTIVE
};

/* The part that a family needs for a layer of each type. */
static const unsigned type_parts[] = { [SLIDING] = WINDOWS,
				       [CHUNKED] = WINDOWS,
				       [LINEAR] = DELTA,
				       [SELECTIVE] = INDEXER };

/* The keys that say which layer is of which kind. */
struct pattern {
	ARRAY(int) layer_types;
	int64_t sliding_window, attention_chunk_size;
	int64_t sliding_window_pattern, full_attention_interval,
		max_window_layers;
	bool use_sliding_window;

	int64_t first_k_dense_replace, sparse_step, moe_layer_freq;
	ARRAY(int64_t) mlp_only_layers;
	int64_t n_shared_experts;

	const char *index_topk_pattern;
	int64_t index_topk_freq, index_skip_topk_offset;
};

#define SIZE(member, most) \
	FIELD(INT, dimensions, member), .min = 1, .max = (most)
#define WIDTH(member) SIZE(member, 1 << 17)

static const struct {
	unsigned parts; /* 0 for every family */
	struct field field;
} dimension_fields[] = {
	{ 0, { SIZE(num_hidden_layers, 1024), .required = true } },
	{ 0, { WIDTH(hidden_size), .required = true } },
	{ 0, { SIZE(intermediate_size, 1 << 20) } },
	{ 0, { SIZE(num_attention_heads, 1024), .required = true } },
	{ 0, { SIZE(num_key_value_heads, 1024) } },
	{ 0, { WIDTH(head_dim) } },
	{ 0, { SIZE(vocab_size, 1 << 24), .required = true } },
	{ 0, { SIZE(max_position_embeddings, INT32_MAX) } },
	{ 0, { FIELD(BOOL, dimensions, tie_word_embeddings) } },
	{ 0, { FIELD(BOOL, dimensions, use_qk_norm) } },
	{ 0, { FIELD(BOOL, dimensions, qk_norm_spans_heads) } },
	{ 0, { FIELD(BOOL, dimensions, attn_output_gate) } },
	{ 0,
	  { FIELD(REAL, dimensions, partial_rotary_factor), .max = 1,
	    .default_text = "1" } },
	{ 0, { FIELD(BOOL, dimensions, local_rope) } },
	{ EXPERTS, { FIELD(BOOL, dimensions, float32_router) } },
	{ EXPERTS, { FIELD(BOOL, dimensions, expert_bias) } },
	{ EXPERTS, { SIZE(num_experts, 1 << 14), .required = true } },
	{ EXPERTS, { SIZE(num_experts_per_tok, 1 << 14), .required = true } },
	{ EXPERTS, { WIDTH(moe_intermediate_size), .required = true } },
	{ EXPERTS,
	  { FIELD(INT, dimensions, shared_expert_intermediate_size),
	    .max = 1 << 20, .default_text = "0" } },
	{ LATENT, { WIDTH(q_lora_rank), .required = true } },
	{ LATENT, { WIDTH(kv_lora_rank), .required = true } },
	{ LATENT, { SIZE(qk_nope_head_dim, 4096), .required = true } },
	{ LATENT, { SIZE(qk_rope_head_dim, 4096), .required = true } },
	{ LATENT, { SIZE(v_head_dim, 4096), .required = true } },
	{ INDEXER, { SIZE(index_n_heads, 1024), .required = true } },
	{ INDEXER, { SIZE(index_head_dim, 4096), .required = true } },
	{ INDEXER, { SIZE(index_topk, 1 << 20), .required = true } },
	{ DELTA, { SIZE(linear_num_key_heads, 1024), .required = true } },
	{ DELTA, { SIZE(linear_num_value_heads, 1024), .required = true } },
	{ DELTA, { SIZE(linear_key_head_dim, 4096), .required = true } },
	{ DELTA, { SIZE(linear_value_head_dim, 4096), .required = true } },
	{ DELTA, { SIZE(linear_conv_kernel_dim, 64), .default_text = "4" } },
};

static const struct field layer_type_item = {
	.type = FIELD_CHOICE,
	.choices =
		(const char *const[]){ "full_attention", "sliding_attention",
				       "chunked_attention", "linear_attention",
				       "deepseek_sparse_attention", NULL },
};

static const struct field pattern_fields[] = {
	{ FIELD(LIST, pattern, layer_types), .item = &layer_type_item,
	  .size = sizeof(int) },
	{ FIELD(INT, pattern, sliding_window) },
	{ FIELD(INT, pattern, attention_chunk_size), .min = 1 },
	{ FIELD(INT, pattern, sliding_window_pattern), .min = 1 },
	{ FIELD(INT, pattern, full_attention_interval), .min = 1 },
	{ FIELD(INT, pattern, max_window_layers), .default_text = "0" },
	{ FIELD(BOOL, pattern, use_sliding_window), .default_text = "true" },
	{ FIELD(INT, pattern, first_k_dense_replace), .default_text = "0" },
	{ FIELD(INT, pattern, sparse_step), .min = 1, .default_text = "1" },
	{ FIELD(INT, pattern, moe_layer_freq), .min = 1, .default_text = "1" },
	{ FIELD(LIST, pattern, mlp_only_layers),
	  .item = &(const struct field){ .type = FIELD_INT },
	  .size = sizeof(int64_t) },
	{ FIELD(INT, pattern, n_shared_experts), .max = 64,
	  .default_text = "0" },
	{ FIELD(STRING, pattern, index_topk_pattern) },
	{ FIELD(INT, pattern, index_topk_freq), .min = 1, .default_text = "1" },
	{ FIELD(INT, pattern, index_skip_topk_offset), .min = 1,
	  .default_text = "2" },
	{ .key = NULL },
};

static const struct field pattern_field = { .type = FIELD_SECTION,
					    .fields = pattern_fields,
					    .open = true };

bool family_is_named(const char *names, const char *name)
{
	char word[128];

	snprintf(word, sizeof(word), " %s ", name);
	return !strchr(name, ' ') && strstr(names, word);
}

const struct family *family_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (strcmp(families[i].type, name) == 0 ||
		    family_is_named(families[i].names, name))
			return &families[i];
	return NULL;
}

json_t *family_normalise(const json_t *config, const char *defaults,
			 const char *const *renames)
{
	struct error error;
	json_t *values = yaml_read(defaults, strlen(defaults), NULL, &error);
	const char *key;
	json_t *value;

	INVARIANT(values);
	json_object_foreach((json_t *)config, key, value)
		if (!json_is_null(value))
			json_put(values, key, json_incref(value));
	for (; *renames; renames += 2)
		if (json_at(values, renames[1]))
			json_put(values, renames[0],
				 json_incref(json_at(values, renames[1])));
	return values;
}

static bool read_dimensions(const struct family *family,
			    struct dimensions *dimensions, const json_t *values,
			    const struct field_context *context)
{
	for (size_t i = 0; i < COUNT_OF(dimension_fields); i++) {
		const struct field *field = &dimension_fields[i].field;
		bool wanted = !dimension_fields[i].parts ||
			      dimension_fields[i].parts & family->parts;

		if (field->type == FIELD_INT)
			*(int64_t *)(void *)((char *)dimensions +
					     field->offset) = UNSET;
		if (wanted && !field_read(field, json_at(values, field->key),
					  dimensions, context))
			return false;
	}
	if (dimensions->num_key_value_heads == UNSET)
		dimensions->num_key_value_heads =
			dimensions->num_attention_heads;
	if (dimensions->head_dim == UNSET)
		dimensions->head_dim =
			divide_up(dimensions->hidden_size,
				  dimensions->num_attention_heads);
	if (dimensions->num_attention_heads % dimensions->num_key_value_heads)
		return error_key(context->error, "num_key_value_heads",
				 "must divide num_attention_heads");
	return dimensions->num_experts_per_tok <= dimensions->num_experts ||
	       error_key(context->error, "num_experts_per_tok",
			 "is more than there are experts");
}

/* Returns whether a layer, counted from 0, is the last of each period. */
static bool ends_period(int64_t layer, int64_t period)
{
	return (layer + 1) % period == 0;
}

static enum layer_type type_of(const struct family *family,
			       const struct pattern *pattern, int64_t layer)
{
	if (pattern->layer_types.count)
		return (enum layer_type)pattern->layer_types.items[layer];
	if (family->parts & DELTA)
		return ends_period(layer, pattern->full_attention_interval)
			       ? FULL
			       : LINEAR;
	if (!(family->parts & WINDOWS))
		return FULL;
	if (pattern->sliding_window_pattern != UNSET)
		return ends_period(layer, pattern->sliding_window_pattern)
			       ? FULL
			       : SLIDING;
	if (pattern->sliding_window > 0 && pattern->use_sliding_window &&
	    layer >= pattern->max_window_layers)
		return SLIDING;
	return FULL;
}

static bool is_sparse(const struct family *family,
		      const struct pattern *pattern, int64_t layer)
{
	for (size_t i = 0; i < pattern->mlp_only_layers.count; i++)
		if (pattern->mlp_only_layers.items[i] == layer)
			return false;
	return family->parts & EXPERTS &&
	       layer >= pattern->first_k_dense_replace &&
	       ends_period(layer, pattern->sparse_step) &&
	       layer % pattern->moe_layer_freq == 0;
}

/* A layer without an indexer shares the selection of the last that has one. */
static bool has_indexer(const struct family *family,
			const struct pattern *pattern, int64_t layer)
{
	const char *letters = pattern->index_topk_pattern;
	int64_t place = max64(layer + 1 - pattern->index_skip_topk_offset, 0);

	if (!(family->parts & INDEXER))
		return false;
	if (letters)
		return (size_t)layer >= strlen(letters) ||
		       letters[layer] != 'S';
	return place % pattern->index_topk_freq == 0;
}

/*
 * Sets the type of each of a layer's modules. Quantization rules match names,
 * so we ask for one typical matrix of the module by its name in the checkpoint.
 */
static void find_dtypes(struct layer_kind *kind, const struct family *family,
			int64_t layer, const struct quantization *quantization)
{
	static const char *const mixers[][2] = {
		[MIXER_GROUPED] = { "self_attn.q_proj", "self_attn.o_proj" },
		[MIXER_LATENT] = { "self_attn.q_b_proj", "self_attn.o_proj" },
		[MIXER_SELECTIVE] = { "self_attn.q_b_proj",
				      "self_attn.o_proj" },
		[MIXER_DELTA] = { "linear_attn.in_proj_qkv",
				  "linear_attn.out_proj" },
	};
	const char *mlp = family->mlp_name ? family->mlp_name : "mlp";
	const char *shared =
		family->parts & LATENT ? ".shared_experts." : ".shared_expert.";
	const char *dense = kind->sparse ? shared : ".";
	const char *const names[MODULES][3] = {
		[MODULE_MIXER_IN] = { mixers[kind->mixer][0], "", "" },
		[MODULE_MIXER_OUT] = { mixers[kind->mixer][1], "", "" },
		[MODULE_MLP] = { mlp, dense, "up_proj" },
		[MODULE_MLP_OUT] = { mlp, dense, "down_proj" },
		[MODULE_EXPERTS] = { mlp, ".",
				     family->expert_name
					     ? family->expert_name
					     : "experts.0.up_proj" },
	};

	for (size_t module = 0;
	     module < (kind->sparse ? MODULES : MODULE_EXPERTS); module++) {
		char name[128];

		snprintf(name, sizeof(name), "layers.%lld.%s%s%s",
			 (long long)layer, names[module][0], names[module][1],
			 names[module][2]);
		kind->dtypes[module] = quantization_of(quantization, name);
	}
}

static bool same_kind(const struct layer_kind *a, const struct layer_kind *b)
{
	return a->mixer == b->mixer && a->window == b->window &&
	       a->sparse == b->sparse && a->indexes == b->indexes &&
	       memcmp(a->dtypes, b->dtypes, sizeof(a->dtypes)) == 0;
}

/*
 * Counts one more layer of its kind, and adds the kind if it is new. Returns
 * the kind's index.
 */
static size_t add_layer(struct model *model, const struct layer_kind *layer)
{
	struct layer_kind *kind = model->layers.items;
	struct layer_kind *end = kind + model->layers.count;

	while (kind < end && !same_kind(kind, layer))
		kind++;
	if (kind == end)
		model->layers.items[model->layers.count++] = *layer;
	kind->count++;
	return (size_t)(kind - model->layers.items);
}

static enum mixer attention_of(const struct family *family)
{
	if (family->parts & INDEXER)
		return MIXER_SELECTIVE;
	if (family->parts & LATENT)
		return MIXER_LATENT;
	return MIXER_GROUPED;
}

static bool read_layers(const struct family *family, struct model *model,
			const struct pattern *pattern,
			const struct quantization *quantization,
			const struct field_context *context)
{
	struct error *error = context->error;
	size_t layers = (size_t)model->dimensions.num_hidden_layers;
	size_t *order = arena_alloc(context->arena, layers * sizeof(*order));
	enum mixer attention = attention_of(family);
	int64_t window = pattern->attention_chunk_size == UNSET
				 ? pattern->sliding_window
				 : pattern->attention_chunk_size;

	model->layer_order = order;
	model->layers.items =
		arena_alloc(context->arena, layers * sizeof(struct layer_kind));
	if (pattern->layer_types.count && pattern->layer_types.count != layers)
		return error_key(
			error, "layer_types",
			"must have one entry for each of num_hidden_layers");
	for (int64_t i = 0; i < model->dimensions.num_hidden_layers; i++) {
		enum layer_type type = type_of(family, pattern, i);
		bool has_window = type == SLIDING || type == CHUNKED;
		struct layer_kind layer = {
			.window = has_window ? window : 0,
			.mixer = type == LINEAR ? MIXER_DELTA : attention,
			.sparse = is_sparse(family, pattern, i),
			.indexes = has_indexer(family, pattern, i),
		};

		if (type != FULL && !(family->parts & type_parts[type]))
			return error_key(error, "layer_types",
					 "not supported: %s in this family",
					 layer_type_item.choices[type]);
		if (has_window && window <= 0)
			return error_key(error, "sliding_window", "missing");
		if (!layer.sparse &&
		    model->dimensions.intermediate_size == UNSET)
			return error_key(error, "intermediate_size", "missing");
		find_dtypes(&layer, family, i, quantization);
		order[i] = add_layer(model, &layer);
	}
	for (size_t i = 0; i < model->layers.count; i++)
		if (model->layers.items[i].mixer != MIXER_DELTA)
			return true;
	return error_key(error, "layer_types",
			 "not supported: a model without any attention layer");
}

bool family_read(const struct family *family, struct model *model,
		 const json_t *config, const struct quantization *quantization,
		 const struct field_context *context)
{
	json_t *values =
		family_normalise(config, family->defaults, family->renames);
	struct dimensions *dimensions = &model->dimensions;
	struct pattern pattern = { 0 };
	bool ok = read_dimensions(family, dimensions, values, context) &&
		  field_read(&pattern_field, values, &pattern, context) &&
		  rope_scaling_read(&model->rope, values, context);

	json_decref(values);
	if (!ok)
		return false;
	/* Here a null is not the default: it turns Llama 4's chunks off. */
	if (json_is_null(json_object_get(config, "attention_chunk_size")) &&
	    pattern.attention_chunk_size != UNSET)
		pattern.attention_chunk_size = pattern.sliding_window_pattern =
			UNSET;
	if (family->parts & EXPERTS)
		dimensions->shared_expert_intermediate_size +=
			pattern.n_shared_experts *
			dimensions->moe_intermediate_size;
	model->family = family->type;
	/* Gemma 3 has a factor, which its stated length already includes. */
	model->rope.factor_included = strcmp(family->type, "gemma3_text") == 0;
	return read_layers(family, model, &pattern, quantization, context);
}

#include "cost/model.h"

#include <string.h>
#include <unistd.h>

#include "base/document.h"

struct family {
	const char *architecture, *model_type;
	bool qk_norm, tower;
};

static const struct family families[] = {
	{ "LlamaForCausalLM", "llama" },
	{ "MistralForCausalLM", "mistral" },
	{ "Qwen2ForCausalLM", "qwen2" },
	{ "Qwen3ForCausalLM", "qwen3", .qk_norm = true },
	{ "Qwen3VLForConditionalGeneration", "qwen3_vl", .qk_norm = true,
	  .tower = true },
};

#define SIZE(owner, member, most) \
	FIELD(INT, owner, member), .min = 1, .max = (most)

static const struct field language_fields[] = {
	{ SIZE(language_model, num_hidden_layers, 1024), .required = true },
	{ SIZE(language_model, hidden_size, 1 << 17), .required = true },
	{ SIZE(language_model, intermediate_size, 1 << 20), .required = true },
	{ SIZE(language_model, num_attention_heads, 1024), .required = true },
	{ SIZE(language_model, num_key_value_heads, 1024) },
	{ SIZE(language_model, head_dim, 1 << 17) },
	{ SIZE(language_model, vocab_size, 1 << 24), .required = true },
	{ SIZE(language_model, max_position_embeddings, INT32_MAX) },
	{ FIELD(BOOL, language_model, tie_word_embeddings) },
	{ .key = NULL },
};

static bool check_language(void *section, const json_t *given,
			   struct error *error)
{
	struct language_model *language = section;
	/* Qwen names a window even when it does not use one. */
	bool windowed = json_at(given, "sliding_window") &&
			!json_is_false(json_at(given, "use_sliding_window"));

	if (language->num_key_value_heads == UNSET)
		language->num_key_value_heads = language->num_attention_heads;
	if (language->head_dim == UNSET)
		language->head_dim = divide_up(language->hidden_size,
					       language->num_attention_heads);
	if (language->num_attention_heads % language->num_key_value_heads)
		return error_key(error, "num_key_value_heads",
				 "must divide num_attention_heads");
	return !windowed ||
	       error_key(error, "sliding_window",
			 "not supported: window attention is not modelled");
}

static const struct field tower_fields[] = {
	{ SIZE(tower, depth, 1024), .required = true },
	{ SIZE(tower, hidden_size, 1 << 17), .required = true },
	{ SIZE(tower, intermediate_size, 1 << 20), .required = true },
	{ SIZE(tower, num_heads, 1024), .required = true },
	{ FIELD(INT, tower, patch_size), .min = 4, .max = 1024,
	  .default_text = "16" },
	{ SIZE(tower, temporal_patch_size, 64), .default_text = "2" },
	{ SIZE(tower, spatial_merge_size, 16), .default_text = "2" },
	{ SIZE(tower, in_channels, 64), .default_text = "3" },
	{ FIELD(LIST, tower, deepstack_visual_indexes), .max = 32,
	  .default_text = "[8, 16, 24]",
	  .item = &(const struct field){ .type = FIELD_INT },
	  .size = sizeof(int64_t) },
	{ .key = NULL },
};

static const struct family *find_family(const json_t *config,
					struct error *error)
{
	const char *architecture = json_string_value(
		json_array_get(json_at(config, "architectures"), 0));
	const char *name = architecture ? architecture
					: json_text_at(config, "model_type");
	struct buffer known = { 0 };

	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (strcmp(name, architecture ? families[i].architecture
					      : families[i].model_type) == 0)
			return &families[i];
	for (size_t i = 0; i < COUNT_OF(families); i++)
		buffer_list_item(&known, families[i].architecture, i,
				 COUNT_OF(families));
	if (*name)
		error_key(error, architecture ? "architectures" : "model_type",
			  "not supported: %s is not modelled", name);
	else
		error_key(error, "architectures", "missing");
	error_hint(error, "it must be %s", buffer_string(&known));
	buffer_release(&known);
	return NULL;
}

static bool read_tower(struct model *model, const json_t *config,
		       const struct field_context *context)
{
	static const struct field field = {
		"vision_config",
		FIELD_OPTIONAL,
		offsetof(struct model, tower),
		.required = true,
		.fields = tower_fields,
		.open = true,
		.size = sizeof(struct tower),
	};

	if (!field_read(&field, json_at(config, field.key), model, context))
		return false;
	model->tower->geometry = geometry_qwen3_vl;
	model->tower->geometry.patch_pixels = model->tower->patch_size;
	model->tower->geometry.merge = model->tower->spatial_merge_size;
	return true;
}

static bool refuse_quantized(const char *key, struct error *error)
{
	error_key(error, key,
		  "not supported: quantized weights are not modelled");
	return error_hint(error, "name the 16-bit checkpoint");
}

static bool read_config(struct model *model, const json_t *config,
			const struct field_context *context)
{
	const struct family *family = find_family(config, context->error);

	if (!family)
		return false;

	const struct field language = {
		family->tower ? "text_config" : NULL,
		FIELD_SECTION,
		offsetof(struct model, language),
		.required = true,
		.fields = language_fields,
		.open = true,
		.check = check_language,
	};

	if (json_at(config, "quantization_config"))
		return refuse_quantized("quantization_config", context->error);
	if (!field_read(&language,
			language.key ? json_at(config, language.key) : config,
			model, context))
		return false;
	model->language.tie_word_embeddings |=
		json_is_true(json_at(config, "tie_word_embeddings"));
	model->qk_norm = family->qk_norm;
	return !family->tower || read_tower(model, config, context);
}

/* Newer processors keep the pixel budget under "size", despite these names. */
static bool read_pixel_budget(struct geometry *geometry, const char *path,
			      const struct field_context *context)
{
	static const struct field bounds[] = {
		{ "size.shortest_edge", FIELD_INT,
		  offsetof(struct geometry, min_pixels), .min = 1 },
		{ "size.longest_edge", FIELD_INT,
		  offsetof(struct geometry, max_pixels), .min = 1 },
		{ FIELD(INT, geometry, min_pixels), .min = 1 },
		{ FIELD(INT, geometry, max_pixels), .min = 1 },
	};
	json_t *processor = json_read_file(path, context->error);
	bool ok = processor != NULL;

	for (size_t i = 0; ok && i < COUNT_OF(bounds); i++)
		ok = field_read(&bounds[i], json_at(processor, bounds[i].key),
				geometry, context);
	json_decref(processor);
	return (ok && geometry_check(geometry, NULL, context->error)) ||
	       document_locate_in(path, context->error);
}

/* The file of this name beside path, or NULL if there is none. */
static const char *find_beside(const char *path, const char *name,
			       struct arena *arena)
{
	const char *slash = strrchr(path, '/');
	const char *sibling =
		arena_printf(arena, "%.*s%s",
			     slash ? (int)(slash + 1 - path) : 0, path, name);

	return access(sibling, F_OK) == 0 ? sibling : NULL;
}

static bool read_beside(struct model *model, const char *path,
			const struct field_context *context)
{
	const char *quantization =
		find_beside(path, "hf_quant_config.json", context->arena);
	const char *processor =
		find_beside(path, "preprocessor_config.json", context->arena);

	if (quantization) {
		refuse_quantized("quantization", context->error);
		return document_locate_in(quantization, context->error);
	}
	return !processor || !model->tower ||
	       read_pixel_budget(&model->tower->geometry, processor, context);
}

bool model_read(struct model *model, const char *path, bool beside,
		struct arena *arena, struct error *error)
{
	struct field_context context = { .arena = arena, .error = error };
	json_t *config = json_read_file(path, error);

	*model = (struct model){ 0 };
	if (!config)
		return false;

	bool ok = read_config(model, config, &context) ||
		  document_locate_in(path, error);

	json_decref(config);
	return ok && (!beside || read_beside(model, path, &context));
}

#include "compile/model/vision_tower.h"

#include <string.h>

#include "compile/model/family.h"

/* The values of vision_config, after each family's own keys are renamed. */
struct vision {
	int64_t depth, hidden_size, intermediate_size, num_heads;
	int64_t qkv_hidden_size;
	int64_t patch_size, temporal_patch_size, in_channels, image_size;
	int64_t spatial_merge_size;
	ARRAY(int64_t) deepstack_visual_indexes, fullatt_block_indexes;
	int64_t window_size;
	int64_t projector_input_dim, projector_output_dim;
};

/*
 * A projector's hidden layers, between the merged patches and the language
 * model's width.
 */
enum projector {
	PROJECTOR_SQUARE,  /* one, as wide as the projector's input */
	PROJECTOR_POOLED,  /* none; the patches are averaged, not joined */
	PROJECTOR_WIDE,	   /* one, as wide as the language model */
	PROJECTOR_ADAPTER, /* two, whose widths the config gives */
};

struct tower_family {
	const char *names; /* architectures and model types, between spaces */
	const char *language; /* the model_type of the usual language model */
	const struct image_geometry *geometry;
	enum projector projector;
	const char *defaults; /* YAML for the keys that its files leave out */
	const char *const renames[9]; /* pairs of our key and the family's */
	bool gated, absolute_positions, splits_only;
};

#define TRANSFORMERS_NAMES \
	"depth", "num_hidden_layers", "num_heads", "num_attention_heads"
#define QWEN "patch_size: 16, temporal_patch_size: 2"
#define DEEPSTACK "{" QWEN ", deepstack_visual_indexes: [8, 16, 24]}"

static const struct tower_family families[] = {
	{ " Qwen3VLForConditionalGeneration qwen3_vl ", "qwen3",
	  &geometry_qwen3_vl, PROJECTOR_SQUARE, DEEPSTACK },
	{ " Qwen3VLMoeForConditionalGeneration qwen3_vl_moe ", "qwen3_moe",
	  &geometry_qwen3_vl, PROJECTOR_SQUARE, DEEPSTACK },
	{ " Qwen3_5ForConditionalGeneration qwen3_5 ", "qwen3_5_text",
	  &geometry_qwen3_vl, PROJECTOR_SQUARE, "{" QWEN "}" },
	{ " Qwen3_5MoeForConditionalGeneration qwen3_5_moe ",
	  "qwen3_5_moe_text", &geometry_qwen3_vl, PROJECTOR_SQUARE,
	  "{" QWEN "}" },
	{ " Qwen2_5_VLForConditionalGeneration qwen2_5_vl ", "qwen2",
	  &geometry_qwen2_5_vl, PROJECTOR_SQUARE,
	  "{depth: 32, hidden_size: 1280, intermediate_size: 3420, num_heads: "
	  "16, temporal_patch_size: 2,"
	  " window_size: 112, fullatt_block_indexes: [7, 15, 23, 31]}",
	  .gated = true },
	{ " Llama4ForConditionalGeneration llama4 ",
	  "llama4_text",
	  &geometry_llama4,
	  PROJECTOR_ADAPTER,
	  "{depth: 34, hidden_size: 1408, intermediate_size: 5632, num_heads: "
	  "16}",
	  { TRANSFORMERS_NAMES },
	  .splits_only = true },
	{ " Gemma3ForConditionalGeneration gemma3 ",
	  "gemma3_text",
	  &geometry_gemma3,
	  PROJECTOR_POOLED,
	  "{spatial_merge_size: 4}",
	  { TRANSFORMERS_NAMES },
	  .absolute_positions = true },
	{ " InternVLForConditionalGeneration InternVLChatModel internvl "
	  "internvl_chat ",
	  "qwen2",
	  &geometry_internvl3,
	  PROJECTOR_WIDE,
	  "{}",
	  { TRANSFORMERS_NAMES },
	  .absolute_positions = true },
	{ " KimiK25ForConditionalGeneration kimi_k25 "
	  "KimiK3ForConditionalGeneration kimi_k3 ",
	  "kimi_k2",
	  &geometry_kimi,
	  PROJECTOR_SQUARE,
	  "{}",
	  { "depth", "vt_num_hidden_layers", "hidden_size", "vt_hidden_size",
	    "intermediate_size", "vt_intermediate_size", "num_heads",
	    "vt_num_attention_heads" } },
};

#define SIZE(member, most) FIELD(INT, vision, member), .min = 1, .max = (most)
#define BLOCKS(member)                                               \
	FIELD(LIST, vision, member), .max = 32, .item = &block_item, \
				     .size = sizeof(int64_t)

static const struct field block_item = { .type = FIELD_INT };

static const struct field vision_fields[] = {
	{ SIZE(depth, 1024), .required = true },
	{ SIZE(hidden_size, 1 << 17), .required = true },
	{ SIZE(intermediate_size, 1 << 20), .required = true },
	{ SIZE(num_heads, 1024), .required = true },
	{ SIZE(qkv_hidden_size, 1 << 17) },
	{ FIELD(INT, vision, patch_size), .min = 4, .max = 1024,
	  .default_text = "14" },
	{ SIZE(temporal_patch_size, 64), .default_text = "1" },
	{ SIZE(in_channels, 64), .default_text = "3" },
	{ SIZE(image_size, 16384) },
	{ SIZE(spatial_merge_size, 16), .default_text = "2" },
	{ BLOCKS(deepstack_visual_indexes) },
	{ BLOCKS(fullatt_block_indexes) },
	{ SIZE(window_size, 16384) },
	{ SIZE(projector_input_dim, 1 << 17), .default_text = "4096" },
	{ SIZE(projector_output_dim, 1 << 17), .default_text = "4096" },
	{ .key = NULL },
};

static const struct field vision_field = { "vision_config", FIELD_SECTION,
					   .fields = vision_fields,
					   .open = true };

const struct tower_family *tower_family_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (family_is_named(families[i].names, name))
			return &families[i];
	return NULL;
}

const char *tower_family_language(const struct tower_family *family)
{
	return family->language;
}

static void lay_out_projector(struct tower *tower, enum projector projector,
			      const struct vision *vision,
			      int64_t language_width)
{
	int64_t joined = vision->hidden_size * vision->spatial_merge_size *
			 vision->spatial_merge_size;
	const int64_t widths[][PROJECTIONS_MAX + 1] = {
		[PROJECTOR_SQUARE] = { joined, joined, language_width },
		[PROJECTOR_POOLED] = { vision->hidden_size, language_width },
		[PROJECTOR_WIDE] = { joined, language_width, language_width },
		[PROJECTOR_ADAPTER] = { vision->intermediate_size,
					vision->projector_input_dim,
					vision->projector_output_dim,
					language_width },
	};

	memcpy(tower->widths, widths[projector], sizeof(tower->widths));
	while (tower->widths[tower->projections + 1])
		tower->projections++;
}

static struct tower describe(const struct tower_family *family,
			     const struct vision *vision)
{
	int64_t window_side =
		max64(1, vision->window_size / vision->patch_size);
	int64_t full_layers = (int64_t)vision->fullatt_block_indexes.count;
	struct tower tower = {
		.geometry = *family->geometry,
		.depth = vision->depth,
		.hidden_size = vision->hidden_size,
		.intermediate_size = vision->intermediate_size,
		.num_heads = vision->num_heads,
		.head_size = divide_up(vision->qkv_hidden_size == UNSET
					       ? vision->hidden_size
					       : vision->qkv_hidden_size,
				       vision->num_heads),
		.patch_values = vision->in_channels *
				vision->temporal_patch_size *
				vision->patch_size * vision->patch_size,
		.gated = family->gated,
		.rotary = !family->absolute_positions,
		.window_layers =
			vision->window_size == UNSET
				? 0
				: max64(0, vision->depth - full_layers),
		.window_patches = window_side * window_side,
		.levels = 1 + (int64_t)vision->deepstack_visual_indexes.count,
		.splits_only = family->splits_only,
		.names_its_depth =
			family->renames[0] &&
			strstr(family->renames[1], "num_hidden_layers"),
	};

	tower.geometry.patch_pixels = vision->patch_size;
	tower.geometry.merge = vision->spatial_merge_size;
	if (tower.geometry.tile_pixels && vision->image_size != UNSET)
		tower.geometry.tile_pixels = vision->image_size;
	return tower;
}

struct tower *tower_read(const struct tower_family *family,
			 const json_t *config, int64_t language_width,
			 const struct field_context *context)
{
	static const char *const sides[] = { "patch_size", "image_size" };
	static const struct field tiles = {
		"max_dynamic_patch", FIELD_INT,
		offsetof(struct image_geometry, max_tiles), .min = 1, .max = 256
	};
	json_t *values = family_normalise(json_at(config, vision_field.key),
					  family->defaults, family->renames);
	struct vision vision = { 0 };

	/* Some configs give these sizes as a list of two equal sides. */
	for (size_t i = 0; i < COUNT_OF(sides); i++)
		if (json_array_size(json_at(values, sides[i])))
			json_put(values, sides[i],
				 json_incref(json_array_get(
					 json_at(values, sides[i]), 0)));

	bool ok = field_read(&vision_field, values, &vision, context);

	json_decref(values);
	if (!ok)
		return NULL;

	struct tower tower = describe(family, &vision);

	lay_out_projector(&tower, family->projector, &vision, language_width);
	if (tower.geometry.resize == RESIZE_ASPECT &&
	    !field_read(&tiles, json_at(config, tiles.key), &tower.geometry,
			context))
		return NULL;
	if (image_geometry_check(&tower.geometry, NULL, context->error))
		return arena_copy(context->arena, &tower, sizeof(tower));
	error_under(context->error, vision_field.key);
	return NULL;
}

bool tower_read_processor(struct tower *tower, const json_t *processor,
			  struct error *error)
{
	/*
	 * Newer Qwen processors keep the pixel budget under "size", despite
	 * these names.
	 */
	static const struct field limits[] = {
		{ "size.shortest_edge", FIELD_INT,
		  offsetof(struct image_geometry, min_pixels),
		  .only = VARIANT(RESIZE_CELLS), .min = 1 },
		{ "size.longest_edge", FIELD_INT,
		  offsetof(struct image_geometry, max_pixels),
		  .only = VARIANT(RESIZE_CELLS), .min = 1 },
		{ FIELD(INT, image_geometry, min_pixels),
		  .only = VARIANT(RESIZE_CELLS), .min = 1 },
		{ FIELD(INT, image_geometry, max_pixels),
		  .only = VARIANT(RESIZE_CELLS), .min = 1 },
		{ "max_patches", FIELD_INT,
		  offsetof(struct image_geometry, max_tiles),
		  .only = VARIANT(RESIZE_SCALE) | VARIANT(RESIZE_ASPECT),
		  .min = 1, .max = 256 },
		{ "media_proc_cfg.in_patch_limit", FIELD_INT,
		  offsetof(struct image_geometry, max_patches),
		  .only = VARIANT(RESIZE_PADDED), .min = 1, .max = 1 << 22 },
		{ "media_proc_cfg.patch_limit_on_one_side", FIELD_INT,
		  offsetof(struct image_geometry, max_side_patches),
		  .only = VARIANT(RESIZE_PADDED), .min = 1, .max = 4096 },
	};

	for (const struct field *limit = limits;
	     limit < limits + COUNT_OF(limits); limit++)
		if (limit->only & VARIANT(tower->geometry.resize) &&
		    !field_read(limit, json_at(processor, limit->key),
				&tower->geometry,
				&(struct field_context){ .error = error }))
			return false;
	return image_geometry_check(&tower->geometry, NULL, error);
}

#include "compile/model/vision_tower.h"

#include <string.h>

#include "compile/model/formula.h"

/* The values of vision_config, after each family's own keys are renamed. */
struct vision {
	int64_t depth, hidden_size, intermediate_size, num_heads;
	int64_t qkv_hidden_size;
	int64_t patch_size, temporal_patch_size, in_channels;
	int64_t spatial_merge_size;
	ARRAY(int64_t) deepstack_visual_indexes, fullatt_block_indexes;
	int64_t window_size;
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
	{ SIZE(spatial_merge_size, 16), .default_text = "2" },
	{ BLOCKS(deepstack_visual_indexes) },
	{ BLOCKS(fullatt_block_indexes) },
	{ SIZE(window_size, 16384) },
	{ .key = NULL },
};

static const char vision_key[] = "vision_config";
static const struct field vision_field = { .type = FIELD_SECTION,
					   .fields = vision_fields,
					   .open = true };

#define WIDTH(member) FIELD(INT, projection, member), .max = 1 << 24

static const struct field projection_fields[] = {
	{ WIDTH(inputs), .min = 1, .required = true },
	{ WIDTH(inner), .default_text = "0" },
	{ WIDTH(outputs), .min = 1, .required = true },
	{ WIDTH(patches), .min = 1 },
	{ FIELD(BOOL, projection, gated) },
	{ .key = NULL },
};

/* The `tower` section of a family's file, once its formulas are worked out. */
static const struct field tower_fields[] = {
	{ FIELD(SECTION, tower, geometry), .required = true,
	  .fields = geometry_fields, .check = image_geometry_check },
	{ FIELD(LIST, tower, projector), .required = true, .min = 1, .max = 16,
	  .size = sizeof(struct projection),
	  .item = &(const struct field){ .type = FIELD_SECTION,
					 .fields = projection_fields } },
	{ FIELD(LIST, tower, other_weights), .size = sizeof(int64_t),
	  .item = &(const struct field){ .type = FIELD_INT, .max = 1e12 } },
	{ FIELD(INT, tower, intermediate_size), .min = 1, .max = 1 << 20 },
	{ FIELD(INT, tower, budget_frames), .default_text = "1", .min = 1,
	  .max = 64 },
	{ FIELD(BOOL, tower, gated) },
	{ FIELD(BOOL, tower, rotary) },
	{ FIELD(BOOL, tower, multimodal_rope) },
	{ FIELD(BOOL, tower, splits_only) },
	{ FIELD(BOOL, tower, names_its_depth) },
	{ .key = NULL },
};

static const struct field tower_field = { "tower", FIELD_SECTION,
					  .fields = tower_fields };

/* Some configs give these sizes as a list of two equal sides. */
static void take_first_sides(json_t *values)
{
	static const char *const keys[] = { "patch_size", "image_size",
					    "spatial_merge_size" };

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		json_t *side = json_array_get(json_at(values, keys[i]), 0);

		if (side)
			json_put(values, keys[i], json_incref(side));
	}
}

/*
 * Adds the sizes that sum up LLaVA's image_grid_pinpoints, a list of the
 * heights and widths of the canvases that an image may be put on.
 */
static void add_canvas_sizes(json_t *values, const json_t *canvases)
{
	double least = INFINITY;
	double most = 0;
	double side = 0;

	if (!json_array_size(canvases))
		return;
	for (size_t i = 0; i < json_array_size(canvases); i++) {
		const json_t *canvas = json_array_get(canvases, i);
		double height = json_number_value(json_array_get(canvas, 0));
		double width = json_number_value(json_array_get(canvas, 1));

		least = fmin(least, height * width);
		most = fmax(most, height * width);
		side = fmax(side, fmax(height, width));
	}
	json_put(values, "least_canvas_area", json_finite_or_null(least));
	json_put(values, "most_canvas_area", json_finite_or_null(most));
	json_put(values, "most_canvas_side", json_finite_or_null(side));
}

/* Adds the sizes that formulas may use though no config states them. */
static void add_derived_sizes(json_t *values, const struct vision *vision,
			      int64_t language_width)
{
	int64_t merge = vision->spatial_merge_size;

	json_put(values, "patch_size", json_integer(vision->patch_size));
	json_put(values, "spatial_merge_size", json_integer(merge));
	json_put(values, "merged_size",
		 json_integer(vision->hidden_size * merge * merge));
	json_put(values, "language_size", json_integer(language_width));
}

/* Blames a size that is out of range on its formula, or on the family's file.
 */
static bool blame_formula(const struct family *family, struct error *error)
{
	const char *formula = json_text_at(family->file.root, error->key);

	document_locate(&family->file, error);
	if (*formula)
		error_hint(error, "it is worked out from config.json as %s",
			   formula);
	return false;
}

static bool read_tower_section(struct tower *tower, const struct family *family,
			       const json_t *values,
			       const struct field_context *context)
{
	const json_t *formulas = json_at(family->file.root, tower_field.key);

	if (!json_is_object(formulas)) {
		error_key(context->error, tower_field.key, "missing");
		error_hint(context->error, "a family that names its language "
					   "model must describe its tower");
		return document_locate(&family->file, context->error);
	}

	json_t *section =
		formulas_evaluate(formulas, "resize", values, context->error);

	if (!section)
		return false;

	json_t *geometry = json_at(section, "geometry");

	if (json_is_object(geometry)) {
		json_object_set(geometry, "patch_pixels",
				json_at(values, "patch_size"));
		json_object_set(geometry, "merge",
				json_at(values, "spatial_merge_size"));
	}

	bool ok = field_read(&tower_field, section, tower, context) ||
		  blame_formula(family, context->error);

	json_decref(section);
	return ok;
}

static void set_blocks(struct tower *tower, const struct vision *vision)
{
	int64_t window_side =
		max64(1, vision->window_size / vision->patch_size);
	int64_t full_layers = (int64_t)vision->fullatt_block_indexes.count;
	int64_t attention_size = vision->qkv_hidden_size == UNSET
					 ? vision->hidden_size
					 : vision->qkv_hidden_size;

	tower->depth = vision->depth;
	tower->hidden_size = vision->hidden_size;
	if (tower->intermediate_size == UNSET)
		tower->intermediate_size = vision->intermediate_size;
	tower->num_heads = vision->num_heads;
	tower->head_size = divide_up(attention_size, vision->num_heads);
	tower->patch_values = vision->in_channels *
			      vision->temporal_patch_size * vision->patch_size *
			      vision->patch_size;
	if (vision->window_size != UNSET)
		tower->window_layers = max64(0, vision->depth - full_layers);
	tower->window_patches = window_side * window_side;
	tower->levels = 1 + (int64_t)vision->deepstack_visual_indexes.count;
}

/*
 * Returns the keys of vision_config under aisim's names. Renames reach the rest
 * of config.json as "config.KEY".
 */
static json_t *vision_values(const struct family *family, const json_t *config)
{
	json_t *section = json_object();

	json_object_update(section, json_at(config, vision_key));
	json_object_set(section, "config", (json_t *)config);

	json_t *values = family_translate(family, section);

	json_decref(section);
	take_first_sides(values);
	add_canvas_sizes(values, json_at(config, "image_grid_pinpoints"));
	return values;
}

/* Gives an error's key as config.json has it, unless the family is at fault. */
static void blame_key(const struct family *family, const json_t *config,
		      struct error *error)
{
	static const char top[] = "config.";

	if (!*error->file)
		family_blame(family, json_at(config, vision_key), error);
	if (*error->file)
		return;
	if (strncmp(error->key, top, strlen(top)) == 0)
		memmove(error->key, error->key + strlen(top),
			strlen(error->key + strlen(top)) + 1);
	else
		error_under(error, vision_key);
}

struct tower *tower_read(const struct family *family, const json_t *config,
			 int64_t language_width,
			 const struct field_context *context)
{
	json_t *values = vision_values(family, config);
	struct vision vision = { 0 };
	struct tower tower = { 0 };

	bool ok = field_read(&vision_field, values, &vision, context);

	if (ok) {
		add_derived_sizes(values, &vision, language_width);
		ok = read_tower_section(&tower, family, values, context);
	}
	json_decref(values);
	if (!ok) {
		blame_key(family, config, context->error);
		return NULL;
	}
	set_blocks(&tower, &vision);
	return arena_copy(context->arena, &tower, sizeof(tower));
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
		{ "max_slice_nums", FIELD_INT,
		  offsetof(struct image_geometry, max_tiles),
		  .only = VARIANT(RESIZE_SLICES), .min = 1, .max = 256 },
		{ "in_token_limit", FIELD_INT,
		  offsetof(struct image_geometry, max_patches),
		  .only = VARIANT(RESIZE_PADDED), .min = 1, .max = 1 << 22 },
		{ "media_proc_cfg.in_patch_limit", FIELD_INT,
		  offsetof(struct image_geometry, max_patches),
		  .only = VARIANT(RESIZE_PADDED), .min = 1, .max = 1 << 22 },
		{ "media_proc_cfg.patch_limit_on_one_side", FIELD_INT,
		  offsetof(struct image_geometry, max_side_patches),
		  .only = VARIANT(RESIZE_PADDED), .min = 1, .max = 4096 },
	};

	struct image_geometry *geometry = &tower->geometry;

	geometry->min_pixels *= tower->budget_frames;
	geometry->max_pixels *= tower->budget_frames;
	for (const struct field *limit = limits;
	     limit < limits + COUNT_OF(limits); limit++)
		if (limit->only & VARIANT(geometry->resize) &&
		    json_at(processor, limit->key) &&
		    !field_read(limit, json_at(processor, limit->key), geometry,
				&(struct field_context){ .error = error }))
			return false;
	if (geometry->resize == RESIZE_CELLS) {
		geometry->min_pixels =
			divide_up(geometry->min_pixels, tower->budget_frames);
		geometry->max_pixels =
			divide_up(geometry->max_pixels, tower->budget_frames);
	}
	/* Qwen2-VL's video processor reads the image processor's file. */
	if (geometry->clip && !geometry->clip->timed) {
		geometry->clip->min_pixels = geometry->min_pixels;
		geometry->clip->max_pixels = geometry->max_pixels;
	}
	return image_geometry_check(geometry, NULL, error);
}

bool tower_read_video_processor(struct tower *tower, const json_t *processor,
				struct error *error)
{
	static const struct field limits[] = {
		{ "size.shortest_edge", FIELD_INT,
		  offsetof(struct clip_geometry, min_pixels), .min = 1 },
		{ "size.longest_edge", FIELD_INT,
		  offsetof(struct clip_geometry, max_pixels), .min = 1 },
		{ FIELD(INT, clip_geometry, min_pixels), .min = 1 },
		{ FIELD(INT, clip_geometry, max_pixels), .min = 1 },
	};

	if (!processor || !tower->geometry.clip)
		return true;
	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		json_t *value = json_at(processor, limits[i].key);

		if (json_is_null(value) || !value)
			continue;
		if (!field_read(&limits[i], value, tower->geometry.clip,
				&(struct field_context){ .error = error }))
			return false;
	}
	return true;
}

/*
 * The floating-point steps keep the order of the real processors, whose
 * rounding decides some cases: exact arithmetic would give other grids.
 */
#include "pricing/image_geometry.h"

enum {
	ASPECT_RATIO_MAX = 200
};

const struct image_geometry geometry_qwen3_vl = {
	.resize = RESIZE_CELLS,
	.patch_pixels = 16,
	.merge = 2,
	.min_pixels = 65536,
	.max_pixels = 16777216,
};

const struct image_geometry geometry_qwen2_5_vl = {
	.resize = RESIZE_CELLS,
	.patch_pixels = 14,
	.merge = 2,
	.min_pixels = 3136,
	.max_pixels = 12845056,
};

const struct image_geometry geometry_llama4 = {
	.resize = RESIZE_SCALE,
	.patch_pixels = 14,
	.merge = 2,
	.class_tokens = 1,
	.marker_tokens = 3,
	.tile_pixels = 336,
	.max_tiles = 16,
	.separator_tokens = 1,
};

const struct image_geometry geometry_gemma3 = {
	.resize = RESIZE_SQUARE,
	.patch_pixels = 14,
	.merge = 4,
	.marker_tokens = 4,
	.tile_pixels = 896,
};

const struct image_geometry geometry_internvl3 = {
	.resize = RESIZE_ASPECT,
	.patch_pixels = 14,
	.merge = 2,
	.class_tokens = 1,
	.marker_tokens = 2,
	.tile_pixels = 448,
	.max_tiles = 12,
};

const struct image_geometry geometry_kimi = {
	.resize = RESIZE_PADDED,
	.patch_pixels = 14,
	.merge = 2,
	.max_patches = 16384,
	.max_side_patches = 512,
};

#define PADDED VARIANT(RESIZE_PADDED)
#define CELLS VARIANT(RESIZE_CELLS)
#define GRIDS (VARIANT(RESIZE_SCALE) | VARIANT(RESIZE_ASPECT))

const struct field geometry_fields[] = {
	{ FIELD(CHOICE, image_geometry, resize), .required = true,
	  .choices = (const char *const[]){ "cells", "square", "scale",
					    "aspect", "padded", NULL } },
	{ FIELD(INT, image_geometry, patch_pixels), .required = true, .min = 4,
	  .max = 1024 },
	{ FIELD(INT, image_geometry, merge), .required = true, .min = 1,
	  .max = 64 },
	{ FIELD(INT, image_geometry, class_tokens), .default_text = "0",
	  .max = 1024 },
	{ FIELD(INT, image_geometry, marker_tokens), .default_text = "0",
	  .max = 1024 },
	{ FIELD(INT, image_geometry, min_pixels), .only = CELLS,
	  .required = true, .min = 1 },
	{ FIELD(INT, image_geometry, max_pixels), .only = CELLS,
	  .required = true, .min = 1 },
	{ FIELD(INT, image_geometry, max_patches), .only = PADDED,
	  .required = true, .min = 1, .max = 1 << 22 },
	{ FIELD(INT, image_geometry, max_side_patches), .only = PADDED,
	  .required = true, .min = 1, .max = 4096 },
	{ FIELD(INT, image_geometry, tile_pixels), .only = ~(CELLS | PADDED),
	  .required = true, .min = 1, .max = 16384 },
	{ FIELD(INT, image_geometry, max_tiles), .only = GRIDS,
	  .required = true, .min = 1, .max = 256 },
	{ FIELD(INT, image_geometry, separator_tokens), .only = GRIDS,
	  .default_text = "0", .max = 1024 },
	{ .key = NULL },
};

static bool is_tiled(const struct image_geometry *geometry)
{
	return geometry->resize != RESIZE_CELLS &&
	       geometry->resize != RESIZE_PADDED;
}

bool image_geometry_check(void *section, const json_t *given,
			  struct error *error)
{
	const struct image_geometry *geometry = section;

	(void)given;
	if (geometry->resize == RESIZE_CELLS &&
	    geometry->min_pixels > geometry->max_pixels)
		return error_key(error, "min_pixels",
				 "%lld is above max_pixels, %lld",
				 (long long)geometry->min_pixels,
				 (long long)geometry->max_pixels);
	if (is_tiled(geometry) &&
	    geometry->tile_pixels < geometry->patch_pixels * geometry->merge)
		return error_key(error, "tile_pixels",
				 "is less than one merged patch");
	return true;
}

struct grid {
	int64_t rows, columns;
};

/* Returns the grid of cells that Qwen's smart_resize() gives an image. */
static struct grid fit_cells(const struct image_geometry *geometry, double w,
			     double h)
{
	double cell = (double)(geometry->patch_pixels * geometry->merge);
	double most = (double)geometry->max_pixels;
	double least = (double)geometry->min_pixels;
	double rows = rint(h / cell);
	double columns = rint(w / cell);
	double pixels = rows * columns * cell * cell;

	if (pixels > most) {
		double shrink = sqrt(h * w / most);

		rows = fmax(1, floor(h / shrink / cell));
		columns = fmax(1, floor(w / shrink / cell));
	} else if (pixels < least) {
		double enlarge = sqrt(least / (h * w));

		rows = ceil(h * enlarge / cell);
		columns = ceil(w * enlarge / cell);
	}
	return (struct grid){ .rows = (int64_t)rows,
			      .columns = (int64_t)columns };
}

/* Returns the grid of cells of an image that is shrunk to fit, then padded. */
static struct grid fit_padded(const struct image_geometry *geometry, int64_t w,
			      int64_t h)
{
	int64_t patch = geometry->patch_pixels;
	int64_t side = geometry->max_side_patches * patch;
	int64_t patches = max64(1, w / patch) * max64(1, h / patch);
	double scale = fmin(
		fmin(1, sqrt((double)geometry->max_patches / (double)patches)),
		(double)side / (double)max64(w, h));

	w = min64(max64(1, (int64_t)((double)w * scale)), side);
	h = min64(max64(1, (int64_t)((double)h * scale)), side);
	return (struct grid){
		.rows = divide_up(h, patch * geometry->merge),
		.columns = divide_up(w, patch * geometry->merge),
	};
}

/*
 * Returns whether a scale beats the best so far. The least enlargement wins, or
 * if every grid shrinks the image, the least shrinking.
 */
static bool scales_better(float scale, float best)
{
	if (best < 1)
		return scale > best;
	return scale >= 1 && scale < best;
}

/* Grids are visited by rising tile count, then by rising width. */
static struct grid next_grid(struct grid grid)
{
	int64_t tiles = grid.rows * grid.columns;

	if (grid.rows == 1)
		return (struct grid){ .rows = tiles + 1, .columns = 1 };
	do
		grid.columns++;
	while (tiles % grid.columns);
	return (struct grid){ .rows = tiles / grid.columns,
			      .columns = grid.columns };
}

static struct grid fit_by_scale(const struct image_geometry *geometry, float w,
				float h)
{
	struct grid best = { .rows = 1, .columns = 1 };
	float best_scale = 0;

	for (struct grid grid = best;
	     grid.rows * grid.columns <= geometry->max_tiles;
	     grid = next_grid(grid)) {
		float scale = fminf(
			(float)(grid.rows * geometry->tile_pixels) / h,
			(float)(grid.columns * geometry->tile_pixels) / w);

		if (scales_better(scale, best_scale)) {
			best = grid;
			best_scale = scale;
		}
	}
	return best;
}

static struct grid fit_by_aspect(const struct image_geometry *geometry,
				 double w, double h)
{
	double tile_area =
		(double)(geometry->tile_pixels * geometry->tile_pixels);
	struct grid best = { .rows = 1, .columns = 1 };
	double best_miss = INFINITY;

	for (struct grid grid = best;
	     grid.rows * grid.columns <= geometry->max_tiles;
	     grid = next_grid(grid)) {
		double miss =
			fabs(w / h - (double)grid.columns / (double)grid.rows);
		bool fills_half =
			w * h >
			tile_area * (double)(grid.rows * grid.columns) / 2;

		if (miss < best_miss || (miss == best_miss && fills_half)) {
			best = grid;
			best_miss = miss;
		}
	}
	return best;
}

static struct image_shape
shape_of_sequences(const struct image_geometry *geometry, int64_t sequences,
		   int64_t patches)
{
	int64_t outputs = patches / (geometry->merge * geometry->merge);

	return (struct image_shape){
		.sequences = sequences,
		.patches = patches,
		.encoder_tokens = patches + geometry->class_tokens,
		.outputs = outputs,
		.placeholder_tokens =
			sequences * outputs + geometry->marker_tokens,
	};
}

static struct image_shape shape_of_tiles(const struct image_geometry *geometry,
					 int64_t tiles)
{
	int64_t side = geometry->tile_pixels / geometry->patch_pixels;
	struct image_shape shape;

	if (tiles <= 1)
		return shape_of_sequences(geometry, tiles, side * side);
	/* A thumbnail of the whole image follows the tiles. */
	shape = shape_of_sequences(geometry, tiles + 1, side * side);
	shape.placeholder_tokens += tiles * geometry->separator_tokens;
	return shape;
}

bool image_geometry_shape(const struct image_geometry *geometry, int64_t width,
			  int64_t height, struct image_shape *shape)
{
	struct grid grid = { .rows = 1, .columns = 1 };

	if (geometry->resize == RESIZE_CELLS &&
	    max64(width, height) > ASPECT_RATIO_MAX * min64(width, height))
		return false;
	if (!is_tiled(geometry)) {
		if (geometry->resize == RESIZE_CELLS)
			grid = fit_cells(geometry, (double)width,
					 (double)height);
		else
			grid = fit_padded(geometry, width, height);
		grid.rows *= geometry->merge;
		grid.columns *= geometry->merge;
		*shape = shape_of_sequences(geometry, 1,
					    grid.rows * grid.columns);
	} else {
		if (geometry->resize == RESIZE_SCALE)
			grid = fit_by_scale(geometry, (float)width,
					    (float)height);
		else if (geometry->resize == RESIZE_ASPECT)
			grid = fit_by_aspect(geometry, (double)width,
					     (double)height);
		*shape = shape_of_tiles(geometry, grid.rows * grid.columns);
	}
	shape->rows = grid.rows;
	shape->columns = grid.columns;
	return true;
}

struct image_shape
image_geometry_shape_of_tokens(const struct image_geometry *geometry,
			       int64_t tokens)
{
	struct image_shape shape;

	if (!is_tiled(geometry)) {
		shape = shape_of_sequences(geometry, 1,
					   tokens * geometry->merge *
						   geometry->merge);
	} else {
		shape = shape_of_tiles(geometry, 1);
		shape.sequences = max64(1, tokens / shape.outputs);
	}
	shape.placeholder_tokens = tokens;
	return shape;
}

int64_t image_geometry_most_outputs(const struct image_geometry *geometry)
{
	int64_t cell_pixels = geometry->patch_pixels * geometry->merge;
	struct image_shape shape;

	if (geometry->resize == RESIZE_CELLS)
		return max64(1, geometry->max_pixels /
					(cell_pixels * cell_pixels));
	/* Padding adds at most a row and a column of cells. */
	if (geometry->resize == RESIZE_PADDED)
		return geometry->max_patches /
			       (geometry->merge * geometry->merge) +
		       2 * geometry->max_side_patches / geometry->merge + 1;
	if (geometry->resize == RESIZE_SQUARE)
		shape = shape_of_tiles(geometry, 1);
	else
		shape = shape_of_tiles(geometry, geometry->max_tiles);
	return shape.sequences * shape.outputs;
}

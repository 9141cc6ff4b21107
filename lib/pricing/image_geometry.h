/* How a model's processor turns an image into patches and prompt tokens. */
#ifndef PRICING_IMAGE_GEOMETRY_H
#define PRICING_IMAGE_GEOMETRY_H

#include "settings/field.h"

enum resize {
	RESIZE_CELLS,  /* one sequence, of whole cells within a pixel budget */
	RESIZE_SQUARE, /* one tile, whatever the image */
	RESIZE_SCALE,  /* the grid of tiles that scales the image least */
	RESIZE_ASPECT, /* the grid of tiles nearest to the image's shape */
	RESIZE_PADDED, /* one sequence, within patch limits, padded to cells */
};

struct image_geometry {
	int resize;
	int64_t patch_pixels;
	int64_t merge;	       /* an output covers merge x merge patches */
	int64_t class_tokens;  /* that the encoder adds to a sequence */
	int64_t marker_tokens; /* that the processor puts around an image */
	int64_t min_pixels, max_pixels;
	int64_t max_patches, max_side_patches;
	int64_t tile_pixels, max_tiles;
	int64_t separator_tokens; /* for each tile, if there are several */
};

struct image_shape {
	int64_t sequences; /* separate inputs to the encoder */
	int64_t patches, encoder_tokens, outputs; /* of one sequence */
	int64_t placeholder_tokens;		  /* in the prompt */
	int64_t rows, columns; /* of tiles, or if there are none, of patches */
};

/* The published settings of each family. */
extern const struct image_geometry geometry_qwen3_vl, geometry_qwen2_5_vl,
	geometry_llama4, geometry_gemma3, geometry_internvl3, geometry_kimi;

extern const struct field geometry_fields[];
bool image_geometry_check(void *section, const json_t *given,
			  struct error *error);

/* False when the processor refuses the image for its aspect ratio. */
bool image_geometry_shape(const struct image_geometry *geometry, int64_t width,
			  int64_t height, struct image_shape *shape);

/* The likeliest shape of an image known only by its placeholder tokens. */
struct image_shape
image_geometry_shape_of_tokens(const struct image_geometry *geometry,
			       int64_t tokens);

/* The outputs of the largest image that the processor lets through. */
int64_t image_geometry_most_outputs(const struct image_geometry *geometry);

#endif

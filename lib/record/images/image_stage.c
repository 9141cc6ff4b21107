#include "record/images/image_stage.h"

#include "base/number.h"

const struct field image_price_fields[] = {
	{ FIELD(REAL, image_price, pixel_ms), .required = true, .max = 1e6 },
	{ FIELD(REAL, image_price, patch_ms), .required = true, .max = 1e6 },
	{ FIELD(REAL, image_price, sampled_pixel_ms), .default_text = "0",
	  .max = 1e6 },
	{ FIELD(REAL, image_price, file_pixel_ms), .default_text = "0",
	  .max = 1e6 },
	{ .key = NULL },
};

static const struct field stage_fields[] = {
	{ FIELD(INT, image_stage, workers), .required = true, .min = 1 },
	{ FIELD(SECTION, image_stage, price), .required = true,
	  .fields = image_price_fields },
	{ FIELD(REAL, image_stage, request_ms), .default_text = "0",
	  .max = 1e9 },
	{ FIELD(INT, image_stage, small_patches), .default_text = "0" },
	{ FIELD(REAL, image_stage, small_factor), .default_text = "0",
	  .max = 1e9 },
	{ FIELD(BOOL, image_stage, by_image) },
	{ FIELD(BOOL, image_stage, cached) },
	{ FIELD(BOOL, image_stage, on_loop) },
	{ .key = NULL },
};

const struct field preprocessing_fields[] = {
	{ FIELD(LIST, preprocessing, stages), .required = true, .min = 1,
	  .max = IMAGE_STAGES_MAX, .size = sizeof(struct image_stage),
	  .item = &(const struct field){ .type = FIELD_SECTION,
					 .fields = stage_fields } },
	{ FIELD(INT, preprocessing, api_servers), .required = true, .min = 1,
	  .max = API_SERVERS_MAX },
	{ FIELD(INT, preprocessing, cache_patches), .default_text = "0",
	  .max = 1e15 },
	{ .key = NULL },
};

int64_t image_stage_threads(const struct image_stage *stage, double total_ms,
			    double longest_ms)
{
	if (!stage->by_image || longest_ms <= 0)
		return 1;

	/* The margin keeps rounding from taking a thread off equal images. */
	double threads = total_ms / longest_ms + 1e-6;

	return (int64_t)clamp(threads, 1, (double)stage->workers);
}

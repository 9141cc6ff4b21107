/*
 * This header describes, in a spec, how a server preprocesses images: what it
 * does to them between the HTTP request and its scheduler. The work is a list
 * of stages, each a pool of threads with a price. Replay and the estimate both
 * apply these prices, and compile/role/lower_frontend.h makes them.
 *
 * A spec is the file of plain numbers that aisim-compile writes. A source pixel
 * is a pixel of an image as it was sent. A patch is a square of the resized
 * image that is one input token of the vision tower.
 */
#ifndef RECORD_IMAGES_IMAGE_STAGE_H
#define RECORD_IMAGES_IMAGE_STAGE_H

#include "settings/field.h"

/* The most processes of one replica that take in requests. */
#define API_SERVERS_MAX 256

enum {
	IMAGE_STAGES_MAX = 3
};

/* One thread's time for each source pixel, and for each patch. */
struct image_price {
	double pixel_ms, patch_ms;

	/*
	 * In place of pixel_ms, a video clip pays for each pixel of the frames
	 * that are sampled, and for each pixel of all the frames in its file.
	 */
	double sampled_pixel_ms, file_pixel_ms;
};

/* One pool of threads, which only requests with images have to cross. */
struct image_stage {
	int64_t workers; /* the threads, over all of a replica's API servers */
	struct image_price price;
	double request_ms; /* added for each request that has images */

	/*
	 * A request that brings the stage at most small_patches works in memory
	 * that earlier ones freed, and pays the price times small_factor.
	 */
	int64_t small_patches;
	double small_factor;

	/* Each image is a task of its own, so a request uses several threads.
	 */
	bool by_image;

	/* An image that the processor cache has takes no time here. */
	bool cached;

	/* The thread is the event loop, which streams the replies too. */
	bool on_loop;
};

struct preprocessing {
	ARRAY(struct image_stage) stages; /* crossed in order */

	/*
	 * Each API server has a processor cache of its own, which keeps the
	 * most recent images up to this many patches in all. It is 0 for none.
	 */
	int64_t api_servers, cache_patches;
};

/* The keys of these two structs in a spec; see settings/field.h. */
extern const struct field image_price_fields[], preprocessing_fields[];

/* Returns one thread's time for images with these totals. */
static inline double image_price_ms(struct image_price price, double pixels,
				    double patches)
{
	return price.pixel_ms * pixels + price.patch_ms * patches;
}

/* Returns what the pixels of clips add to that. */
static inline double clip_price_ms(struct image_price price,
				   double sampled_pixels, double file_pixels)
{
	return price.sampled_pixel_ms * sampled_pixels +
	       price.file_pixel_ms * file_pixels;
}

/* Returns the price of doing both steps, one after the other. */
static inline struct image_price image_price_sum(struct image_price a,
						 struct image_price b)
{
	return (struct image_price){
		.pixel_ms = a.pixel_ms + b.pixel_ms,
		.patch_ms = a.patch_ms + b.patch_ms,
		.sampled_pixel_ms = a.sampled_pixel_ms + b.sampled_pixel_ms,
		.file_pixel_ms = a.file_pixel_ms + b.file_pixel_ms,
	};
}

/* Returns the factor on the price of a request that brings these patches. */
static inline double image_stage_factor(const struct image_stage *stage,
					double patches)
{
	if (stage->small_patches && patches <= (double)stage->small_patches)
		return stage->small_factor;
	return 1;
}

/*
 * Returns how many of the stage's threads one request keeps busy, at least 1.
 * Its images take total_ms of one thread, and the slowest takes longest_ms.
 */
int64_t image_stage_threads(const struct image_stage *stage, double total_ms,
			    double longest_ms);

#endif

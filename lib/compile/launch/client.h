/*
 * This module converts between the command of a benchmark client, such as "vllm
 * bench serve", and the traffic section of aisim's configuration. It does the
 * part that all clients share, and leaves the rest to the engine's struct
 * client_rules. deployment.c reads a client with it, and plan.c writes one.
 *
 * A knob is one setting of a program, under a name that is the same for every
 * engine. The parameter client is always the invocation of the benchmark
 * client: its program and the values of its knobs.
 */
#ifndef COMPILE_LAUNCH_CLIENT_H
#define COMPILE_LAUNCH_CLIENT_H

#include "compile/launch/invocation.h"
#include "compile/model/model.h"

/*
 * The range of lengths that a client draws from, given a length L and a
 * --random-range-ratio R. The low end is always rounded down.
 */
enum length_draw {
	DRAW_BELOW,	     /* from L * R to L */
	DRAW_AROUND,	     /* from L * (1 - R) to L * (1 + R), rounded down */
	DRAW_AROUND_OUTWARD, /* as DRAW_AROUND, with the top rounded up */
};

/* What one engine's benchmark client does differently from the others'. */
struct client_rules {
	enum length_draw draw;

	/* The client's defaults, for flags that a command leaves out. */
	int64_t output_tokens, warmup_requests;

	/*
	 * The default cap on the images in one request, for a client that has a
	 * flag for KNOB_IMAGE_LIMIT.
	 */
	int64_t image_limit;

	bool random_by_default; /* its default dataset is random text */
	bool ignores_eos; /* replies to random prompts reach their length */

	/* The values of --backend for requests without and with images. */
	const char *text_protocol, *image_protocol;

	/* The value of --burstiness that spaces requests evenly. */
	double even_burstiness;

	/* The client can draw each image's size from a weighted list. */
	bool mixes_image_sizes;

	/*
	 * Returns a new value for traffic.source.images, with the sizes that
	 * the flags give and count images in each request. It returns NULL,
	 * with the error set, if the sizes are malformed.
	 */
	json_t *(*read_image_sizes)(struct invocation *client, int64_t count,
				    struct error *error);

	/*
	 * Sets the knobs for the image sizes in the array kinds, which has
	 * count items. The count is 1 unless mixes_image_sizes is set.
	 */
	void (*write_image_sizes)(struct invocation *client,
				  const struct image_kind *kinds, size_t count);
};

/*
 * Adds to the JSON object keys the traffic and the latency bounds that a
 * client's flags and defaults decide, each named by its dotted path in the
 * configuration. Only random datasets give a traffic.source. The function fails
 * if a flag's value is malformed.
 *
 * A prompt with images is longer than its flag says, by a chat template and by
 * markers that depend on the model, which may be NULL if it is not known.
 */
bool client_read(json_t *keys, struct invocation *client,
		 const struct model *model, struct error *error);

/*
 * Sets the knobs that make a client send a configuration's traffic, and appends
 * a sentence to the JSON array caveats for each thing that will differ. It
 * returns false, with a caveat, if the client cannot send that traffic at all.
 * The model is as for client_read().
 */
bool client_write(struct invocation *client, const struct config *config,
		  const struct model *model, json_t *caveats);

/* Returns a new JSON object that describes count images of one size. */
json_t *client_image_kind(int64_t width, int64_t height, int64_t count);

/*
 * Matches the start of text against a pattern in which # stands for a number
 * from 0 to INT32_MAX, and any other character for itself. White space in the
 * text is skipped. The function stores the numbers in order in the array
 * numbers, which needs room for one for each #, and returns the rest of the
 * text, or NULL if there is no match.
 */
const char *client_scan(const char *text, const char *pattern, double *numbers);

/*
 * Sets the error "expected EXPECTED, got 'VALUE'" for the flag of a knob that
 * the command gives, and returns false.
 */
bool client_refuse(const struct invocation *client, enum knob knob,
		   const char *expected, struct error *error);

#endif

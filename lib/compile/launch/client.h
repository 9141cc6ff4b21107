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
#include "compile/launch/spread.h"
#include "compile/model/model.h"

enum {
	CLIENT_ENCODING = ENCODING_JPEG /* of images, unless a flag says */
};

/* How --goodput starts its bounds on TTFT, TPOT and the whole reply. */
extern const char *const client_goodput_names[3];

/* A size of image or clip that a client draws. The size's count is unused. */
struct image_bucket {
	struct image_size size;
	double weight; /* how often it is drawn, against the others */
};

/* What one engine's benchmark client does differently from the others'. */
struct client_rules {
	enum length_draw draw;

	/* The client's defaults, for flags that a command leaves out. */
	int64_t output_tokens, warmup_requests;

	bool random_by_default; /* its default dataset is random text */
	bool ignores_eos; /* replies to random prompts reach their length */

	/* The values of --backend for whole prompts, and for chat messages. */
	const char *text_protocol, *chat_protocol;

	/* The value of --burstiness that spaces requests evenly. */
	double even_burstiness;

	enum image_position image_position; /* in its prompts */

	/* It can draw each image's size from a weighted list, and send clips.
	 */
	bool mixes_image_sizes, sends_clips;

	/*
	 * Appends to the JSON array mix each kind of request that the flags
	 * give, as an entry of traffic.source.images.mix. It fails if the sizes
	 * are malformed.
	 */
	bool (*read_images)(json_t *mix, struct invocation *client,
			    struct error *error);

	/*
	 * Sets the knobs for the sizes in the array buckets, which has count
	 * items. The count is 1 unless mixes_image_sizes is set. KNOB_IMAGES is
	 * already set.
	 */
	void (*write_images)(struct invocation *client,
			     const struct image_bucket *buckets, size_t count);
};

/* Returns the rules of the engine that a client belongs to. */
const struct client_rules *client_rules_of(const struct invocation *client);

/*
 * Adds to the JSON object keys the traffic and the latency bounds that a
 * client's flags and defaults decide, each named by its dotted path in the
 * configuration. Only random datasets give a traffic.source. The function fails
 * if a flag's value is malformed.
 */
bool client_read(json_t *keys, struct invocation *client, struct error *error);

/*
 * Sets the knobs that make a client send a configuration's traffic, and appends
 * a sentence to the JSON array caveats for each thing that will differ. It
 * returns false, with a caveat, if the client cannot send that traffic at all.
 * The client adds the chat template of the model, which may be NULL if unknown.
 */
bool client_write(struct invocation *client, const struct config *config,
		  const struct model *model, json_t *caveats);

/* Makes a client send chat messages, and not whole prompts. */
void client_use_chat(struct invocation *client);

/* Returns a new JSON object that describes count images of one size. */
json_t *client_image_size(int64_t width, int64_t height, int64_t count);

/* Appends a kind of request to a mix with a weight, and takes the kind over. */
void client_add_kind(json_t *mix, json_t *kind, double weight);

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

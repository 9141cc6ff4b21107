/*
 * This module limits the images that the vLLM scheduler (vllm.c) may encode, as
 * vLLM's encoder budget and EncoderCacheManager do. The budget bounds what one
 * forward pass encodes, and the cache holds the resulting embeddings. Both are
 * vision_spec.budget_outputs large, in the encoder's output tokens.
 *
 * A request holds an image in the cache from the prefill chunk that reaches it.
 * It lets go when the results of one of its passes are read, if its chunks have
 * covered the whole image by then. An image that nobody holds stays cached
 * until its room is needed.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. A
 * chunk is the part of a prompt that one pass computes. An output is one
 * embedding that the encoder yields. Names that start with an underscore are
 * vLLM's own functions.
 */
#ifndef REPLAY_SCHEDULER_VLLM_IMAGES_H
#define REPLAY_SCHEDULER_VLLM_IMAGES_H

#include "replay/cache/embeddings.h"
#include "replay/rank/rank.h"

/* The encoder's budget and cache on one rank. It must not move. */
struct vllm_images {
	struct rank *rank;
	struct embeddings cache;
	/*
	 * The outputs that the pass being planned may still encode. The
	 * scheduler resets it for each pass.
	 */
	int64_t budget;
	struct link holders; /* the requests that may hold an image */
};

/* Sets up an empty cache. Free it with embeddings_release(&images->cache). */
void vllm_images_init(struct vllm_images *images, struct rank *rank);

/*
 * Returns false if the rank would have to encode an image of the prompt that is
 * larger than the whole cache. Such a request could never run.
 */
bool vllm_images_fit(const struct vllm_images *images,
		     const struct prompt *prompt);

/*
 * Returns whether a chunk from this position would get no tokens, because it
 * starts in an image that is not cached and that there is no room to encode.
 */
bool vllm_images_stall(const struct vllm_images *images,
		       const struct prompt *prompt, int64_t position);

/*
 * Makes the request hold the images that overlap the chunk at the prompt's
 * positions [from, from + tokens), and encodes those that are not cached, as
 * _try_schedule_encoder_inputs() does. Returns the chunk's length, cut before
 * the first image for which the budget or the cache has no room, perhaps to 0.
 */
int64_t vllm_images_take(struct vllm_images *images, struct request *request,
			 int64_t from, int64_t tokens);

/* Lets go of the request's images that end at or before this token position. */
void vllm_images_drop(struct vllm_images *images, struct request *request,
		      int64_t position);

/*
 * Has each request in the pass whose results were just read let go of the
 * images that its chunks have covered, as _free_encoder_inputs() does.
 */
void vllm_images_drop_passed(struct vllm_images *images);

/* Recounts the holds on the cache, and aborts on a mismatch. */
void vllm_images_check(const struct vllm_images *images);

#endif

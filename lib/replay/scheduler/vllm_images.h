/*
 * vLLM's encoder budget and cache. Both hold vision_spec.budget_outputs. A
 * request keeps an image in the cache from the chunk that reaches it until a
 * pass of its own is observed after its last token has been scheduled.
 */
#ifndef REPLAY_SCHEDULER_VLLM_IMAGES_H
#define REPLAY_SCHEDULER_VLLM_IMAGES_H

#include "replay/cache/embeddings.h"
#include "replay/rank/rank.h"

struct vllm_images {
	struct rank *rank;
	struct embeddings cache;
	int64_t budget; /* left in the pass that is being planned */
	struct link holders;
};

void vllm_images_init(struct vllm_images *images, struct rank *rank);

/* False if an image is larger than the whole cache. */
bool vllm_images_fit(const struct vllm_images *images,
		     const struct prompt *prompt);

/*
 * Finds or encodes the images in a chunk. Returns its tokens, cut at the first
 * image that does not fit, perhaps to 0.
 */
int64_t vllm_images_take(struct vllm_images *images, struct request *request,
			 int64_t from, int64_t tokens);

/* Lets go of the request's images that end at or before this position. */
void vllm_images_drop(struct vllm_images *images, struct request *request,
		      int64_t position);

/*
 * The same for the requests of the observed pass, as far as they are scheduled.
 */
void vllm_images_drop_passed(struct vllm_images *images);

void vllm_images_check(const struct vllm_images *images);

#endif

/*
 * This module batches images for a model's vision encoder (its vision tower). A
 * scheduler or an encoder server adds the images that the next forward pass
 * needs, and the encoder turns them into the sums from which
 * pricing/step_cost.h prices that pass. An image is always encoded whole, and
 * all the images of a pass are encoded in one call.
 */
#ifndef REPLAY_RANK_ENCODER_H
#define REPLAY_RANK_ENCODER_H

#include "record/engine_spec.h"
#include "replay/cache/prompt.h"

struct encoder;

/* Returns an encoder with an empty batch. The spec must outlive it. */
struct encoder *encoder_new(const struct vision_spec *spec);

/* Frees the encoder, which may be NULL. */
void encoder_free(struct encoder *encoder);

/* Adds an image to the batch that the next encoder_run() will encode. */
void encoder_add(struct encoder *encoder, struct image_work image);

/*
 * Sets the step's images, patches (the encoder's input tokens) and patch_pairs
 * from the batch, adds the batch's embeddings to step->image_outputs, and
 * empties the batch. If several GPUs each have a copy of the tower, they share
 * out the images, and the step gets the patches of the busiest. An empty batch
 * leaves the step alone.
 */
void encoder_run(struct encoder *encoder, struct step *step);

#endif

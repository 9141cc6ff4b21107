/* A vision tower: it takes the images of one pass whole, in one call. */
#ifndef REPLAY_RANK_ENCODER_H
#define REPLAY_RANK_ENCODER_H

#include "record/engine_spec.h"
#include "replay/cache/prompt.h"

struct encoder;

/* The spec is borrowed. */
struct encoder *encoder_new(const struct vision_spec *spec);
void encoder_free(struct encoder *encoder); /* accepts NULL */

void encoder_add(struct encoder *encoder, struct image_work image);

/* Puts the images that were added into the step, and starts a new batch. */
void encoder_run(struct encoder *encoder, struct step *step);

#endif

/*
 * A rank's vision tower and its cache of embeddings: least recently used first,
 * bounded in bytes, without locks. The images of one pass are all looked up
 * before any is stored, and the misses are encoded whole, in one call.
 */
#ifndef ENGINE_ENCODER_H
#define ENGINE_ENCODER_H

#include "engine/prompt.h"
#include "record/engine.h"

struct encoder;

/* The spec is borrowed. */
struct encoder *encoder_new(const struct vision_spec *spec);
void encoder_free(struct encoder *encoder); /* accepts NULL */

/* Looks up the images that overlap a chunk. Returns how many were cached. */
int64_t encoder_look_up(struct encoder *encoder, const struct prompt *prompt,
			int64_t from, int64_t to);

/* Ends the pass: adds its misses to the step, and stores them. */
void encoder_run(struct encoder *encoder, struct step *step);

void encoder_check(const struct encoder *encoder);

#endif

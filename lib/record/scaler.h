/*
 * A scaler applies the factors of traffic.scale to requests, one at a time and
 * in their order, whether they were generated or recorded. It changes lengths,
 * images and reuse, but no times: traffic_rate() and traffic_speedup() have the
 * factor on the rate.
 *
 * Longer prompts keep their reuse: the blocks that hash ids name and the cached
 * tokens grow with them. The factor on reuse then stretches or shrinks those
 * again, within the same prompt. Below 1 it also makes some turns of sessions
 * send their conversation as new text, which no cache has.
 */
#ifndef RECORD_SCALER_H
#define RECORD_SCALER_H

#include "base/alloc.h"
#include "record/request.h"
#include "record/traffic.h"

/* Set the factors, and zero the other members, which are private. */
struct scaler {
	struct scale_factors factors;

	/* The latest result, and the memory that it points to. */
	struct request_record request;
	VECTOR(uint64_t) hash_ids;
	VECTOR(struct image_record) images;

	/*
	 * The prompt and reply of the latest turn, which the next may extend.
	 */
	int64_t history_tokens;
	VECTOR(struct image_record) history_images;

	/* What rounding has left over, to be made up by later requests. */
	double images_owed, history_owed;
};

/*
 * Returns the next request with the factors applied. The result points into the
 * scaler and into the request, and is valid until the next call. Lengths are
 * rounded to whole tokens, and kept within the limits of a request.
 */
const struct request_record *scaler_apply(struct scaler *scaler,
					  const struct request_record *request);

/* Frees the scaler's memory, but not the struct. */
void scaler_release(struct scaler *scaler);

#endif

/*
 * This module plays recorded requests several times, end to end, so that a run
 * lasts long enough for a backlog to show. Each time is a lap. The first lap is
 * the recording itself. A later one has the same sizes, gaps and request ids,
 * but its text, images, sessions and plays are new, so it finds nothing of an
 * earlier lap in a cache. Only what the warm-up sent stays the same, as that is
 * meant to be cached already.
 */
#ifndef RECORD_LAPS_LAPS_H
#define RECORD_LAPS_LAPS_H

#include "base/buffer.h"
#include "record/laps/recording.h"

/* Set a closed recording, and zero the other members, which are private. */
struct lapper {
	const struct recording *recording;

	/* The latest result, and the memory that it points to. */
	struct request_record request;
	VECTOR(uint64_t) hash_ids;
	VECTOR(struct image_record) images;
	struct buffer session_id, play_id;
};

/*
 * Returns the request with this index in the recording, as it is in a lap,
 * which counts from 0. The result points into the lapper and into the request,
 * and is valid until the next call. Returns NULL for a warm-up request after
 * the first lap, as it is not sent again.
 */
const struct request_record *lapper_apply(struct lapper *lapper,
					  const struct request_record *request,
					  size_t index, int64_t lap);

/* Frees the lapper's memory, but not the struct. */
void lapper_release(struct lapper *lapper);

#endif

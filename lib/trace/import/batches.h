/*
 * This module divides a large log into batches: spans of time with about equal
 * numbers of requests, which can be sorted and written one after another. It
 * keeps the range of times in each block (a few thousand adjacent requests), so
 * that a batch of a log that is nearly in order reads little but its own rows.
 */
#ifndef TRACE_IMPORT_BATCHES_H
#define TRACE_IMPORT_BATCHES_H

#include "trace/import/window.h"

/* All zeros has no requests. The members are private. */
struct batches {
	VECTOR(struct block) blocks;
	VECTOR(int64_t) samples; /* the first time of each block */
	size_t requests;
	size_t next_sample; /* that with which the next batch starts */
};

/* Adds the next request of the log, whose row lies between two offsets. */
void batches_add(struct batches *batches, int64_t arrival_ns, size_t start,
		 size_t end);

/*
 * Sets the bounds of *window to those of the next batch, which may be empty.
 * Returns false if there is none. No request may be added afterwards.
 */
bool batches_next(struct batches *batches, struct window *window);

/*
 * Finds the offsets of a block that may have requests in the window, from the
 * index *block on, and moves that index past it. Returns false if none is left.
 */
bool batches_find_block(const struct batches *batches,
			const struct window *window, size_t *block,
			size_t *start, size_t *end);

/* Frees the memory of the batches. */
void batches_release(struct batches *batches);

#endif

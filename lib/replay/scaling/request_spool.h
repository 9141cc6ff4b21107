/*
 * This module puts requests aside in a spool (io/spool.h), so that a run can be
 * replayed again although its input is a pipe. They are stored in binary, so
 * reading them back needs no parsing.
 */
#ifndef REPLAY_SCALING_REQUEST_SPOOL_H
#define REPLAY_SCALING_REQUEST_SPOOL_H

#include "io/spool.h"
#include "record/request_source.h"

/* A struct request_record, as the words that it lies in. */
struct request_words {
	uint64_t words[sizeof(struct request_record) / sizeof(uint64_t)];
};

/* All zeros is an empty one. spool_release() of its bytes frees it. */
struct request_spool {
	struct spool bytes;
	struct request_words last; /* private */
};

/* Appends a request. A failure shows when the spool is read. */
void request_spool_add(struct request_spool *spool,
		       const struct request_record *request);

/* One reading of a spool's requests. Its members are private. */
struct spool_pass {
	struct spool_cursor cursor;
	struct request_words last;
	struct request_record request;
	struct arena arena; /* what the request points to */
};

/*
 * Starts a pass, which must not move, and returns the source of its requests.
 * The spool is borrowed, and takes no more requests afterwards.
 */
struct request_source spool_pass_open(struct spool_pass *pass,
				      struct request_spool *spool);

/* Ends a pass, whether or not all its requests were read. */
void spool_pass_close(struct spool_pass *pass);

#endif

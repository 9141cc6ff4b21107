/* A capacity load's requests, kept for a trial at one speed after another. */
#ifndef REPLAY_CAPACITY_TRIAL_H
#define REPLAY_CAPACITY_TRIAL_H

#include "io/output.h"
#include "replay/capacity.h"

enum {
	FIRST_FIFTH,
	MIDDLE_FIFTH = 2,
	LAST_FIFTH = 4,
	FIFTHS
};

/* The start of the spool. */
struct extent {
	int64_t lines, requests; /* the second leaves out the warm-up */
	int64_t timed;		 /* those that have an arrival of their own */
	int64_t first_arrival_ns, last_arrival_ns;
	int64_t fifths_ns[FIFTHS]; /* when each begins to arrive */
};

struct spool {
	const struct capacity_question *question;
	struct output *file;
	struct extent whole;
	struct extent preview; /* all zeros in a short run */

	/* Not made up as the traffic says: a trace, or bare request lines. */
	bool recorded;
};

/* Reads the source to its end. Release the spool even after a failure. */
bool spool_fill(struct spool *spool, const struct capacity_question *question,
		struct request_source source, struct error *error);
void spool_release(struct spool *spool);

/* Sets the fifths of one of its extents, which a trial of that needs. */
bool spool_find_fifths(const struct spool *spool, struct extent *extent,
		       struct error *error);

/* Sets *limit to what fails at this speed, or to LIMIT_NONE. */
bool capacity_trial_judge(const struct spool *spool,
			  const struct extent *extent, double speed, int *limit,
			  struct error *error);

/* Replays all the requests for the sink, and for the question's timeline. */
bool capacity_trial_show(const struct spool *spool, double speed,
			 struct result_sink sink, struct error *error);

#endif

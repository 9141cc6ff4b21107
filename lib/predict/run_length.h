/*
 * This module chooses how long the runs are by which judge.c reaches a steady
 * verdict. A length is a count of requests or sessions, as traffic_count()
 * gives it. docs/steady.md explains the choices.
 */
#ifndef PREDICT_RUN_LENGTH_H
#define PREDICT_RUN_LENGTH_H

#include "predict/predict.h"
#include "score/ranking/limits.h"

/* A run that is in doubt is repeated at this many times its length. */
enum {
	RUN_GROWTH = 4
};

/*
 * Returns whether a run's length is chosen here: its traffic is generated, is
 * no capacity load, and is judged by more than plain throughput.
 */
bool run_can_grow(const struct traffic *traffic,
		  const struct standard *standard);

/* Returns the first length of a run that can grow: enough for a clear miss. */
int64_t run_length_first(const struct prediction *prediction);

/*
 * Returns the length to try after a run of count, under an open load, that has
 * not clearly missed. Returns UNSET if that run is steady and long enough, or
 * is the longest.
 */
int64_t run_length_next(const struct prediction *prediction,
			const struct standard *standard, int64_t count,
			const json_t *metrics, bool steady);

#endif

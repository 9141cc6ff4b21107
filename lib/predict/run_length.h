/*
 * This module chooses how long the runs are by which judge.c reaches a steady
 * verdict. A length is a count of requests or sessions, as traffic_count()
 * gives it. docs/internals/screening.md explains the choices.
 */
#ifndef PREDICT_RUN_LENGTH_H
#define PREDICT_RUN_LENGTH_H

#include "predict/predict.h"
#include "score/ranking/limits.h"

/* A run that is in doubt is repeated at this many times its length. */
enum {
	RUN_GROWTH = 4
};

struct run_lengths {
	int64_t first; /* enough to show a clear miss */

	/*
	 * The least at which a deployment may qualify. Most candidates of one
	 * search end at this length, so their scores are of the same requests.
	 */
	int64_t to_qualify;
	int64_t longest;

	/* The rest is private. */
	double per_second; /* the traffic's rate; UNSET for a closed load */
	double miss_share; /* of the requests, that the limits allow */
	double ttft_ms;	   /* the SLA's bound, or UNSET */
};

/*
 * Returns whether a run's length is chosen here: its traffic is stationary,
 * is no capacity load, and is judged by more than plain throughput.
 */
bool run_can_grow(const struct traffic *traffic,
		  const struct standard *standard);

/*
 * Returns the seconds for which requests must arrive to show what the engine's
 * faults do, and how it recovers. It is 0 without faults.
 */
double run_seconds_for_faults(const struct engine_spec *engine);

/*
 * Returns a round length, no less than the traffic's own, that lasts this long
 * at this many requests or sessions a second, as far as the limit allows.
 */
int64_t run_length_lasting(const struct traffic *traffic, double seconds,
			   double per_second);

/*
 * Returns the lengths for a prediction whose run can grow. Under an open load,
 * even the first covers the faults.
 */
struct run_lengths run_lengths_of(const struct prediction *prediction,
				  const struct standard *standard);

/*
 * Returns the length to try after a run of count, under an open load, that has
 * not clearly missed. Returns UNSET if that run is steady and long enough, or
 * is the longest.
 */
int64_t run_length_next(const struct run_lengths *lengths, int64_t count,
			const json_t *metrics, bool steady);

#endif

/*
 * Queue length and KV use over a run of any length, in a fixed number of
 * samples: when they run out, every other one goes and the interval doubles.
 */
#ifndef REPLAY_SAMPLER_H
#define REPLAY_SAMPLER_H

#include "replay/cluster/deployment.h"

enum {
	SAMPLES_MAX = 128
};

/* All zeros is ready for a sample at time 0. */
struct sampler {
	int doublings;
	size_t count;
	int64_t next_ns;
	int64_t queued[SAMPLES_MAX], running[SAMPLES_MAX], kv_used[SAMPLES_MAX];
};

/* Takes the samples that are due by then, before that instant's events. */
void sampler_take(struct sampler *sampler, struct deployment *deployment,
		  int64_t until_ns);

/* The series points into the sampler. */
struct series sampler_series(struct sampler *sampler);

#endif

/*
 * This module simulates benchmarks that the user could run next, so that
 * doubts.h can tell which would teach a calibration the most. Each is called a
 * probe: one of the measured deployments, under a fixed number of clients that
 * send prompts and ask for replies of fixed lengths.
 *
 * A calibration tunes constants, such as pass_ms, that correct predicted
 * timings. A study (study.h) holds its runs, which are real benchmarks, and
 * their slopes: how much each constant moves each figure, such as the mean
 * TTFT. To replay a run or a probe is to simulate it.
 */
#ifndef COLLECT_CALIBRATE_PROBES_H
#define COLLECT_CALIBRATE_PROBES_H

#include "collect/calibrate/study.h"

/* A probe ends once each client has sent this many requests. */
enum {
	REQUESTS_PER_CLIENT = 3
};

struct probes {
	/* One run for each probe, whose simulated figures pose as measured. */
	struct runs runs;
	struct study study; /* has the slopes of those runs */

	/*
	 * The probe that keeps the deployment full with the lengths of the
	 * busiest measured run, so that its throughput stands for the capacity.
	 * If that run's requests are generated with images, it sends those.
	 * It is an index into the runs, or SIZE_MAX if it cannot be replayed.
	 */
	size_t full_load;

	/*
	 * If the whole server slows so that the full load's throughput falls by
	 * 1%, the highest rate at which the busiest run meets its latency
	 * limits (its SLA) falls by this many percent. It is at least 1, or NAN
	 * if that run has no such rate.
	 */
	double sla_gain;
};

/*
 * Makes and replays the probes of the deployment that served the most tokens a
 * second for each GPU. fit holds the tuned values, and each run's figures under
 * them. Returns false, with the error set, if a replay fails for a reason other
 * than the probe's load. A probe that the deployment cannot serve is left out.
 * Release the probes even after a failure, and do not move them.
 */
bool probes_replay(struct probes *probes, struct study *study,
		   const struct fit_point *fit, struct error *error);

void probes_release(struct probes *probes);

#endif

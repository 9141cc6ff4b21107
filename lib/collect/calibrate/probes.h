/*
 * A probe is a benchmark that the user could run next: one of the measured
 * deployments, under a fixed number of clients that send prompts and ask for
 * replies of fixed lengths. This module makes a few that differ widely, and
 * replays them under a finished fit to learn their slopes (study.h), from which
 * doubts.h tells what measuring each would add.
 */
#ifndef COLLECT_CALIBRATE_PROBES_H
#define COLLECT_CALIBRATE_PROBES_H

#include "collect/calibrate/study.h"

/* The length of a probe. */
enum {
	REQUESTS_PER_CLIENT = 3
};

struct probes {
	/* Each has its replay's figures as if they had been measured. */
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
	 * How many times further that run's capacity under its own SLA moves
	 * than the throughput at full load does, as logarithms, when the whole
	 * server slows. It is at least 1, or NAN if there is no such capacity.
	 */
	double sla_gain;
};

/*
 * Makes and replays the probes of the deployment that served the most tokens a
 * second for each GPU. fit is a replayed point of the study. A probe that the
 * deployment cannot serve is left out. Release the probes even after a failure,
 * and do not move them.
 */
bool probes_replay(struct probes *probes, struct study *study,
		   const struct fit_point *fit, struct error *error);

void probes_release(struct probes *probes);

#endif

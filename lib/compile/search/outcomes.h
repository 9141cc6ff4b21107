/*
 * This module finds the scenario runs that a search writes after each of its
 * candidates. A scenario is a named set of changes (scenario/scenario.h).
 *
 * Every candidate that qualifies as it is gets a run for each scenario that it
 * must survive. The leaders, which are the best few distinct fleets, get one
 * for every scenario. The best of all also gets a fleet sized anew for each
 * (resize.h). Each run is replayed in memory first, to find its length and
 * where its faults do the most harm.
 *
 * Candidates come in batches, and each batch is written before the next is
 * known. So a candidate leads if it is among the best so far.
 */
#ifndef COMPILE_SEARCH_OUTCOMES_H
#define COMPILE_SEARCH_OUTCOMES_H

#include "compile/search/resize.h"

/* Set bench, and leave the rest zero. */
struct outcomes {
	struct bench bench;

	/* Copies of the leaders' trials, best first. */
	struct trial leaders[LEADERS_RESIZED];
	size_t leader_count;

	/* A copy of the best that misses only a scenario, once it is done. */
	struct trial fallen;
};

/*
 * Fills in runs[i], which begins empty, for each finished trial i of a batch.
 * The bar orders the trials. Fails for a mistake in a scenario, or as lab_run()
 * does. The caller releases the runs, even then.
 */
bool outcomes_find(struct outcomes *outcomes, const struct bar *bar,
		   const struct trial_batch *batch, struct scenario_runs *runs,
		   struct error *error);

/*
 * Does the same for a deployment that is no candidate, such as today's fleet.
 * It gets a run for every scenario.
 */
bool outcomes_of_deployment(const struct bench *bench, const json_t *config,
			    struct scenario_runs *runs, struct error *error);

/*
 * Appends to `advice` what a user could change, if the trials so far show that
 * no candidate survives, or that the best loses requests for want of retries.
 */
void outcomes_advise(const struct outcomes *outcomes, struct buffer *advice);

#endif

/*
 * Fits a study's constants: Gauss-Newton on logarithms, with Huber's loss and a
 * ridge towards where they started. Values have three significant digits
 * throughout, so that what was replayed is what a file will say.
 */
#ifndef MEASURE_DESCENT_H
#define MEASURE_DESCENT_H

#include "measure/study.h"

/* Moves a replayed trial to the best that it finds and replays. */
bool descend(struct study *study, struct trial *best, size_t rounds,
	     struct error *error);

/* From the fit to all the runs to one without a group. Only its values count.
 */
bool descend_without(struct study *study, const struct trial *whole,
		     size_t group, size_t rounds, struct trial *fold,
		     struct error *error);

/*
 * Marks the few names that the slopes can tell apart. The measured values have
 * no say, so the choice gives away nothing of a run that is left out.
 */
void choose_names(struct study *study, bool chosen[CONSTANTS]);

#endif

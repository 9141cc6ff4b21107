/*
 * Fits a study's constants: Gauss-Newton on logarithms, with Huber's loss and a
 * ridge towards where they started. Values have three significant digits
 * throughout, so that what was replayed is what a file will say.
 */
#ifndef COLLECT_CALIBRATE_GAUSS_NEWTON_H
#define COLLECT_CALIBRATE_GAUSS_NEWTON_H

#include "collect/calibrate/study.h"

/*
 * Moves a replayed trial to the best that it finds and replays. Here and below,
 * what was measured of the group left out has no say.
 */
bool gauss_newton_run(struct study *study, struct trial *best, size_t left_out,
		      size_t rounds, struct error *error);

/*
 * A short cut to the same values, from the fit to all the runs and with its
 * slopes. The fold may come without readings.
 */
bool gauss_newton_from_whole(struct study *study, const struct trial *whole,
			     size_t left_out, size_t rounds, struct trial *fold,
			     struct error *error);

/* The few names that promise most, by the slopes of all of them at a trial. */
void gauss_newton_choose_names(struct study *study, const struct trial *from,
			       size_t left_out, bool chosen[CONSTANTS]);

#endif

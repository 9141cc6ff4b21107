/*
 * This module chooses which constants to fit when the user names none, and fits
 * them. It looks for the few that explain the measured runs best, among the
 * sets whose members the runs can tell from each other (information.h).
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. study.h defines points, slopes and groups, and
 * gauss_newton.h the loss.
 */
#ifndef COLLECT_CALIBRATE_CHOICE_H
#define COLLECT_CALIBRATE_CHOICE_H

#include "collect/calibrate/study.h"

/*
 * Sets *best to a new, replayed point, whose memory belongs to the study. It
 * fits from one to six constants, and at most one for every two measured
 * figures, rounded up. The measurements of the group left_out, which may be
 * NO_GROUP, have no say. rounds is the most steps of one fit.
 *
 * start must have been replayed, and the study must have every entry's slopes
 * there. The study's scatter is left as the last choice took it. Returns false,
 * with the error set, only if a replay fails.
 */
bool choose_and_fit(struct study *study, const struct fit_point *start,
		    size_t left_out, size_t rounds, struct fit_point *best,
		    struct error *error);

#endif

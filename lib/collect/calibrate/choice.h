/*
 * This module chooses which constants to fit when the user names none, and fits
 * them. It looks for the few that explain the measured runs best, among the
 * sets whose members the runs can tell from each other (information.h).
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. To fit constants is to tune them until replays
 * (simulations) of the runs, which are real benchmarks, match the measured
 * figures. The study (study.h) holds the runs, in groups, and their slopes: how
 * much each constant moves each figure. A point is a value for each constant,
 * and is replayed once it also holds every run's figures under those values.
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
 * start must have been replayed, and the study must have every constant's
 * slopes there. This sets study->scatter to the size of error that the fit
 * assumed. Returns false, with the error set, only if a replay fails.
 */
bool choose_and_fit(struct study *study, const struct fit_point *start,
		    size_t left_out, size_t rounds, struct fit_point *best,
		    struct error *error);

#endif

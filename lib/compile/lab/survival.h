/*
 * This module judges a trial (trial.h) by all the runs that it must pass: as it
 * is, and under each scenario that optimization.constraints.survive names. A
 * run with faults is made once for each place where they might fall
 * (placement.h). Most trials have neither, and so are a single run.
 *
 * Under an open load, the run as it is becomes as long as any with faults. So
 * the saved candidate is long enough to try those faults on it again.
 */
#ifndef COMPILE_LAB_SURVIVAL_H
#define COMPILE_LAB_SURVIVAL_H

#include "compile/lab/station.h"

/*
 * Sets the trial's outcome. Its figures are those of the run as it is, and its
 * distance from passing is that of its worst run. scenarios may be NULL. A
 * candidate that would not start under one of them misses. This fails if the
 * candidate cannot be compiled or replayed as it is, or if the faults that it
 * must survive come after its last request.
 */
bool survival_judge(struct station *station, struct trial *trial,
		    const struct scenarios *scenarios, struct error *error);

#endif

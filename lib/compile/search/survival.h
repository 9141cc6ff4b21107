/*
 * This module judges a trial (trial.h) by all the runs that it must pass: as it
 * is, and under each scenario that optimization.constraints.survive names. A
 * run with faults is made once for each place where they might fall
 * (placement.h). Most trials have neither, and so are a single run.
 *
 * Under an open load all these runs have one length, the greatest that any of
 * them needs. So the saved candidate gives the same verdicts again, under any
 * of those scenarios.
 */
#ifndef COMPILE_SEARCH_SURVIVAL_H
#define COMPILE_SEARCH_SURVIVAL_H

#include "compile/search/station.h"

/*
 * Sets the trial's outcome. Its figures are those of the run as it is, and its
 * distance from passing is that of its worst run. scenarios may be NULL. A
 * candidate that would not start under one of them misses. This fails only if
 * the candidate cannot be compiled or replayed as it is.
 */
bool survival_judge(struct station *station, struct trial *trial,
		    const struct scenarios *scenarios, struct error *error);

#endif

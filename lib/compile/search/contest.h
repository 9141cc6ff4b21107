/*
 * A contest is one screened search (screen.h) among families that compete with
 * each other. Most searches have one, and one for each pixel budget if they
 * vary that. This module holds the contests, and fills the places that
 * optimizer.max_trials allows: with the finalists, and with the answers to side
 * questions, each of which takes a search of its own. Those are the robust
 * candidate, the best without `survive`, and the cheapest on each other GPU.
 */
#ifndef COMPILE_SEARCH_CONTEST_H
#define COMPILE_SEARCH_CONTEST_H

#include "compile/search/run.h"

/*
 * Searches the run's families, which must be arranged, writes what it chooses,
 * and counts in the tally what it replayed and ruled out. Returns false, with
 * the run's error set, if a candidate cannot be compiled, replayed or written.
 */
bool contests_hold(struct run *run);

#endif

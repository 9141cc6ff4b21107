/*
 * This module sizes a fleet anew under each scenario, a named set of changes
 * such as twice the rate (scenario/scenario.h). It keeps a deployment's
 * hardware, engine and layouts, and searches its counts of workers again. A
 * report can then say how many GPUs a risk would take, or a lever would save.
 */
#ifndef COMPILE_SEARCH_RESIZE_H
#define COMPILE_SEARCH_RESIZE_H

#include "compile/scenario/runs.h"
#include "compile/search/bar.h"

/* So many fleets lead a search's scenarios. Each takes a space of its own. */
enum {
	LEADERS_RESIZED = 3
};

/* A bench is what the later steps of a search work with. All is borrowed. */
struct bench {
	const struct search_file *search;
	const struct scenarios *scenarios;
	struct compile_cache *cache;
	struct lab *lab;
	struct progress *progress;
};

/*
 * Takes up to LEADERS_RESIZED leading trials of a search for the fewest GPUs or
 * the lowest cost, best first, and the scenario runs of the best. For each of
 * those scenarios that need not be survived, it appends the cheapest fleet of
 * the leaders' kinds that qualifies under it, or says that it found none. Fails
 * as scenario_runs_plan() does.
 */
bool resize_leaders(const struct bench *bench, const struct trial *leaders,
		    size_t count, struct scenario_runs *runs,
		    struct error *error);

/*
 * Does the same for a prediction and its scenario runs, by the fewest GPUs, and
 * first for the prediction as it is. It also puts the prediction's headroom in
 * findings, an object. It does nothing unless the prediction has an SLA, an
 * open load and a fixed fleet.
 */
bool resize_prediction(struct scenario_runs *runs, const json_t *config,
		       json_t *findings, size_t threads,
		       struct compile_cache *cache, struct error *error);

#endif

/*
 * This module lists the runs that scenarios add to one deployment, which is
 * their base. A scenario is a named set of changes (scenario.h). The list is
 * made here, a search may then amend it, and emit.h writes it after the base.
 */
#ifndef COMPILE_SCENARIO_RUNS_H
#define COMPILE_SCENARIO_RUNS_H

#include "compile/forward/compile_cache.h"
#include "compile/scenario/scenario.h"

struct scenario_run {
	/* It is zeroed for a fleet sized anew for the configuration as it is.
	 */
	struct scenario scenario;

	/*
	 * The whole configuration to run, which the list owns. It is NULL if
	 * there is nothing to run, and `left_out` then says why in a phrase,
	 * such as that the server would not start.
	 */
	json_t *config;
	const char *left_out;

	/* The fleet is not the base's, but sized anew to meet the SLA. */
	bool resized;

	/*
	 * Members to add to the "search" of this run's spec, which the list
	 * owns, or NULL.
	 */
	json_t *findings;
};

/* All zeros is an empty list. */
struct scenario_runs {
	struct scenario_run *items;
	size_t count;

	/*
	 * The usual levers and risks that do not apply: a mapping from each
	 * name to a phrase that says why, or NULL.
	 */
	json_t *inapplicable;

	json_t *kept; /* private: what the levers, risks and reasons point to */
};

/* Returns whether a deployment starts. If not, the error says why. */
bool scenario_runs_check_base(const json_t *config, struct compile_cache *cache,
			      struct error *error);

/*
 * Appends a run of a deployment for each of the user's scenarios, and then for
 * each usual lever and risk that applies to it, if those were asked for. config
 * must be a deployment that starts. A run whose server would not start is
 * listed as left out.
 *
 * With `strict`, as for a prediction, it fails if one of the user's scenarios
 * gives a configuration that is not valid, and the error names the scenario.
 * Without it, as for a search's candidate, such a run is left out too. It also
 * fails if a recorded trace cannot be read.
 */
bool scenario_runs_plan(struct scenario_runs *runs,
			const struct scenarios *scenarios, const json_t *config,
			bool strict, struct compile_cache *cache,
			struct error *error);

/*
 * Appends a run. It takes over the config and the findings, and copies the text
 * of left_out. Pointers to earlier items become invalid.
 */
void scenario_runs_add(struct scenario_runs *runs, struct scenario_run run);

/* Frees the runs, and leaves an empty list. */
void scenario_runs_release(struct scenario_runs *runs);

#endif

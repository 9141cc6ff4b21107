/*
 * This module writes a deployment together with the runs that its scenarios
 * add. A scenario is a named set of changes to a configuration, and the
 * deployment as it is, is the base of those runs. Each spec gets the members
 * that tie it to its base (record/what_if.h).
 */
#ifndef COMPILE_EMIT_SCENARIOS_H
#define COMPILE_EMIT_SCENARIOS_H

#include "compile/emit.h"
#include "compile/scenario/runs.h"
#include "compile/search/search.h"

/* A base and its runs. All are borrowed. */
struct base_runs {
	const json_t *config;
	const char *label; /* as for emit_prediction() */

	/* Members to add to the "search" of the base's spec, or NULL. */
	json_t *findings;

	const struct scenario_runs *runs; /* NULL if there are none */
};

/* Returns a new string: the token that ties the runs to their base. */
json_t *base_token(const struct base_runs *base);

/*
 * Writes the base, and then each run that was not left out. A shard writes only
 * its share of them, in which the base counts as the first run. Runs that were
 * sized anew are all written, as each shard sizes only its own.
 *
 * An error in a scenario's run names the scenario.
 */
bool emit_with_scenarios(struct emitter *emitter, const struct base_runs *base,
			 struct shard shard, struct error *error);

/* Returns whether --emit writes anything for a scenario. */
static inline bool emit_covers_scenarios(enum emit emit)
{
	return emit == EMIT_SPEC || emit == EMIT_CONFIG ||
	       emit == EMIT_ESTIMATE;
}

#endif

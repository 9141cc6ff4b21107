/*
 * This module says how a spec or a report is tied to the other runs of one
 * what-if question. A scenario is a named set of changes to a configuration,
 * such as longer prompts or a lost node. A base is the run of a deployment as
 * it is, and each scenario gives that deployment one more run.
 *
 * Two members of a spec hold the tie, and its report copies both. "scenario" is
 * the scenario's name. "what_if" has the rest, and docs/reference/stream.md
 * lists its keys. A run with no scenarios around it has neither member.
 */
#ifndef RECORD_WHAT_IF_H
#define RECORD_WHAT_IF_H

#include "io/json.h"

enum scenario_kind {
	SCENARIO_NONE,	/* the configuration as it is */
	SCENARIO_OWN,	/* from the user's scenarios section */
	SCENARIO_LEVER, /* from --what-if: a change that the user could make */
	SCENARIO_RISK,	/* from --what-if: a change that could befall them */
};

/* The word for each enum scenario_kind in what_if.kind, and then NULL. */
extern const char *const scenario_kind_names[];

/* A run's tie. The texts are borrowed from the line that it was read from. */
struct what_if {
	const char *scenario; /* the name, or NULL under SCENARIO_NONE */
	enum scenario_kind kind;

	/*
	 * A token that a base shares with all the runs that derive from it, or
	 * "" if the run has no tie. It is not the base's id, which changes on
	 * the way down the pipeline.
	 */
	const char *base;

	/*
	 * The run is not of the base's fleet, but of one that was sized anew to
	 * meet the SLA under the scenario. Under SCENARIO_NONE it was sized for
	 * the configuration as it is, which shows what a lever saves.
	 */
	bool resized;
};

/* Returns the tie of a spec or a report. Any line has one, if only empty. */
struct what_if what_if_of(const json_t *line);

/* Returns whether a run derives from a base, and so is never a candidate. */
static inline bool what_if_is_derived(struct what_if tie)
{
	return tie.scenario || tie.resized;
}

/* Gives a report the "scenario" and "what_if" members that its spec has. */
void what_if_copy(json_t *report, const json_t *spec);

/*
 * Replaces the base token of a spec, if it has one, with a hash of that token
 * and of a change. Call it when the same change is made to a base and to its
 * scenarios, so that they stay apart from copies that were changed otherwise.
 */
void what_if_rebase(json_t *spec, const json_t *change);

#endif

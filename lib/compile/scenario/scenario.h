/*
 * This module reads the scenarios section of a configuration, and applies a
 * scenario to a deployment. A scenario is a named set of changes, such as
 * longer prompts or a lost node: the same file with some keys set otherwise.
 * docs/guides/what-if.md describes them for users.
 *
 * A configuration here is parsed YAML, before any default is filled in, so
 * that whatever follows from a changed key is derived anew.
 */
#ifndef COMPILE_SCENARIO_SCENARIO_H
#define COMPILE_SCENARIO_SCENARIO_H

#include "compile/forward/compile_cache.h"
#include "record/goal.h"
#include "record/what_if.h"

/* All that a scenario points to is borrowed. */
struct scenario {
	const char *name; /* the user's text, in any characters */
	enum scenario_kind kind;

	/* A mapping of the keys to set: dotted paths, or nested mappings. */
	const json_t *changes;

	/* A sentence on what the change costs beside speed, or NULL. */
	const char *caveat;

	bool must_survive; /* optimization.constraints.survive names it */
};

/* What a user asks about a configuration. */
struct scenarios {
	struct scenario own[SCENARIOS_MAX]; /* in the file's order */
	size_t count;
	bool usual; /* --what-if: add the usual levers and risks that apply */
};

/*
 * Reads the scenarios of a parsed file, which must outlive them, and checks
 * that constraints.survive names only those. It leaves `usual` false. Keys in
 * errors are paths from the root.
 */
bool scenarios_read(struct scenarios *scenarios, const json_t *root,
		    struct error *error);

/* Returns the place of a name in `own`, or `count` if it is not there. */
size_t scenarios_index(const struct scenarios *scenarios, const char *name);

/* Returns whether there is any scenario to run. */
static inline bool scenarios_asked(const struct scenarios *scenarios)
{
	return scenarios->count || scenarios->usual;
}

/*
 * Returns a new configuration: that of one deployment, with the scenario's keys
 * set as changes.h describes, and `repeat` on a trace that leaves it out. The
 * result shares nothing with the arguments, and has not been validated. Any
 * thread may call this.
 */
json_t *scenario_apply(const struct scenario *scenario, const json_t *config);

/*
 * Returns a new copy of a scenario's changes. An autoscaler's default targets
 * follow the traffic, but nobody retunes them for a forecast that turns out
 * wrong. So if only the traffic changes, the copy also sets each target that
 * config leaves out, from `settled`, which is config with its defaults.
 */
json_t *scenario_keeping_targets(const struct scenario *scenario,
				 const json_t *config, const json_t *settled);

/*
 * Returns false, with an error that names the scenario, if one of the user's
 * scenarios has a key or a value that no deployment could take. config is any
 * deployment of the file. If its own keys are faulty, that is not reported
 * here.
 */
bool scenarios_check_keys(const struct scenarios *scenarios,
			  const json_t *config, struct compile_cache *cache,
			  struct error *error);

/*
 * Takes an error in a configuration that scenario_apply() returned, and makes
 * it name the scenario, so that document_locate() finds the line in the
 * scenarios section. Returns false.
 */
bool scenario_blame(const struct scenario *scenario, struct error *error);

#endif

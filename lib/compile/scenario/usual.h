/*
 * This module has the scenarios that aisim-compile --what-if adds, and decides
 * which of them apply to a deployment. A lever is a change that the user could
 * make to get more from their GPUs, and a risk is one that could befall them.
 * docs/guides/what-if.md lists both.
 */
#ifndef COMPILE_SCENARIO_USUAL_H
#define COMPILE_SCENARIO_USUAL_H

#include "compile/estimate/demand.h"
#include "compile/role/role_set.h"
#include "compile/scenario/scenario.h"

/* A deployment as it is, and what is known of its traffic. */
struct subject {
	const json_t *root; /* its parsed YAML */
	const struct role_set *set;
	struct demand_means means;
	double peak_seconds; /* from peak_time(); UNSET if it has no peak */
};

/* What one lever or risk would do to a subject. */
struct suggested {
	json_t *changes;  /* an empty mapping, which gets the keys to set */
	char caveat[200]; /* what it costs beside speed; may stay empty */
};

struct usual_scenario {
	const char *name;
	enum scenario_kind kind;

	/*
	 * Fills in *suggested and returns NULL, or returns a phrase that says
	 * why the scenario does not apply. It does not check that the changed
	 * deployment starts.
	 */
	const char *(*suggest)(const struct subject *subject,
			       struct suggested *suggested);
};

/* The levers, then the risks, and then a row whose name is NULL. */
extern const struct usual_scenario usual_scenarios[];

#endif

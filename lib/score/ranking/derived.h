/*
 * This module files the reports of runs under scenarios, so that each can be
 * found from its base. A scenario is a named change to a run, such as a lost
 * node, and a base is the run as it is (record/what_if.h). A derived run is of
 * the base's own fleet, or else is resized: of a fleet that was sized anew.
 *
 * Throughout, derived is a JSON object, empty at first, that only these
 * functions look into. The order in which reports were added does not matter.
 */
#ifndef SCORE_RANKING_DERIVED_H
#define SCORE_RANKING_DERIVED_H

#include "io/json.h"

/* Returns whether a report is of a derived run, and so is no candidate. */
bool report_is_derived(const json_t *report);

/* Returns whether a report is of a fleet that was sized anew. */
bool report_is_resized(const json_t *report);

/* Returns whether two reports have one base, which either may be. */
bool reports_share_base(const json_t *a, const json_t *b);

/* Returns whether a derived run is of this base's own fleet. */
bool run_is_of(const json_t *run, const json_t *base);

/* Returns whether a base's goal has the scenario under constraints.survive. */
bool report_must_survive(const json_t *base, const char *scenario);

/*
 * Returns whether a run has faults that all come after its end, so that it
 * shows nothing about them.
 */
bool report_ends_before_faults(const json_t *report);

/* Returns why compile gave a base no run under a scenario, or else NULL. */
const char *report_left_out(const json_t *base, const char *scenario);

/* Files a new reference to a derived run's report. */
void derived_add(json_t *derived, json_t *report);

/* Returns the borrowed run of a base's own fleet under a scenario, or NULL. */
json_t *derived_find(const json_t *derived, const json_t *base,
		     const char *scenario);

/* Returns whether every run that a base announces has been added. */
bool derived_is_whole(const json_t *derived, const json_t *base);

/* Drops the runs of a base's own fleet. Those that are resized stay. */
void derived_drop(json_t *derived, const json_t *base);

/*
 * Returns a new array of all the reports. The runs of each of the bases come
 * first, in the order of its scenarios. Then come the resized runs, and those
 * whose base is absent, by their scenario's name.
 */
json_t *derived_list(const json_t *derived, const json_t *bases);

#endif

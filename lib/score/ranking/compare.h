/*
 * This module sets ranked reports side by side, as when a prediction is checked
 * against a benchmark. It puts runs with the same load, or the same value of a
 * chosen setting, in a group. It then states each run's metrics relative to the
 * group's baseline run.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A run's load is how its requests are sent, such as
 * a rate or a concurrency.
 */
#ifndef SCORE_RANKING_COMPARE_H
#define SCORE_RANKING_COMPARE_H

#include "io/json.h"

/* A comparison holds the options of aisim-score that shape the groups. */
struct comparison {
	/*
	 * A dotted key of the configuration, or its last parts, such as
	 * "tensor" for the tensor-parallel size. NULL groups the runs by their
	 * load.
	 */
	const char *group_by;

	/*
	 * The label of each group's baseline. With NULL, a group's baseline is
	 * its measured run, if it has exactly one, and other runs besides.
	 */
	const char *baseline;

	/*
	 * How many of each group to keep, or 0 for all. A baseline always
	 * stays, as does a run of optimization.compare.
	 */
	size_t top;
};

/*
 * Returns whether the reports are to be compared: that is, whether group_by or
 * baseline is given, or any report is of a measured run.
 */
bool comparison_applies(const struct comparison *comparison,
			const json_t *reports);

/*
 * Returns a new array that shares the reports, group by group. Groups are
 * sorted by name, with numbers by value, and each keeps its reports' order.
 * Sets each report's "group" and "label", and either "baseline" or "versus",
 * the relative change of each metric, where the group has a baseline.
 *
 * Returns NULL with an error if group_by or baseline is unknown or ambiguous.
 */
json_t *comparison_make(const struct comparison *comparison,
			const json_t *reports, struct error *error);

/* Removes the "group", "baseline" and "versus" of an earlier comparison. */
void comparison_forget(json_t *report);

#endif

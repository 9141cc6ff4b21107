/*
 * This module names what caps the load of a simulated run, such as
 * memory_bandwidth or kv_cache, as docs/internals/judging.md describes.
 * The name is of the resource that would save the most time if it were doubled.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked.
 */
#ifndef SCORE_METRICS_BOTTLENECK_H
#define SCORE_METRICS_BOTTLENECK_H

#include "io/json.h"
#include "pricing/profile.h"

/*
 * Sets "bottleneck" and "bottleneck_detail" in a report that has its config and
 * metrics. Both are null if no request completed. The profile is the run's.
 */
void bottleneck_put(json_t *report, const struct profile *profile);

/*
 * Returns a new reference to the bottleneck's one-word name, or JSON null for a
 * report without one, as of a measured or a failed run.
 */
json_t *bottleneck_name(const json_t *report);

/*
 * Appends "NAME: EVIDENCE; try SETTING" for a person to read, or as much of
 * that as the report has.
 */
void bottleneck_explain(struct buffer *out, const json_t *report);

#endif

/*
 * This module names the part of a deployment that limits a simulated run, such
 * as kv_cache or prefill, by the rule that docs/reports.md states. It reads
 * only the finished report, so it works on stored reports too.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked.
 */
#ifndef SCORE_METRICS_BOTTLENECK_H
#define SCORE_METRICS_BOTTLENECK_H

#include "io/json.h"

/*
 * Returns a new JSON string with the bottleneck's one-word name. Returns JSON
 * null if the report does not divide its time to first token (TTFT) into
 * stages, as is so for a measured or a failed run.
 */
json_t *bottleneck_name(const json_t *report);

/*
 * Appends "NAME: EVIDENCE" for a person to read. Appends nothing for a report
 * that has no bottleneck.
 */
void bottleneck_explain(struct buffer *out, const json_t *report);

#endif

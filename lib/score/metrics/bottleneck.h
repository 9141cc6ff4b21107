/* What limits a simulated run, by the rule that docs/reports.md states. */
#ifndef SCORE_METRICS_BOTTLENECK_H
#define SCORE_METRICS_BOTTLENECK_H

#include "io/json.h"

/* One word. Null for a report without TTFT stages: a measured or failed one. */
json_t *bottleneck_name(const json_t *report);

/* Appends that word and the evidence for it, or nothing. */
void bottleneck_explain(struct buffer *out, const json_t *report);

#endif

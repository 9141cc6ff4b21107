/* What a reader must know about how a simulated run went. */
#ifndef SCORE_METRICS_WARNINGS_H
#define SCORE_METRICS_WARNINGS_H

#include "score/metrics/summary.h"

/* Appends a sentence for each thing. docs/metrics.md lists them. */
void warn_of_run(json_t *warnings, const json_t *spec,
		 const struct summary *summary, const struct totals *totals);

/* Whether an open load came faster than it was served. */
bool load_saturates(const struct summary *summary, const struct totals *totals);

#endif

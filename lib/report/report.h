/* A report line: one run's figures, with where they came from and what to
 * doubt. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/summary.h"

/* The end is replay's line, or NULL for a run cut short. Rank and label come
 * later. */
json_t *report_new(const json_t *spec, struct summary *summary,
		   const json_t *end, struct error *error);

/* Refuses a stored report that cannot be ranked and shown. */
bool report_check(const json_t *report, struct error *error);

/* Whether any of its requests completed; and whether it also qualifies. */
bool report_completed(const json_t *report);
bool report_is_feasible(const json_t *report);

/* Whether a client measured it on a real server. */
bool report_is_measured(const json_t *report);

/* Whether an open load came faster than it was served. */
bool load_saturates(const struct summary *summary, const struct totals *totals);

/* Appends what a reader must know about how the run went. */
void report_warn(json_t *warnings, const json_t *spec,
		 const struct summary *summary, const struct totals *totals);

#endif

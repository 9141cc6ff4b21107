/*
 * This module writes the metrics of a run whose load or fleet changes on the
 * way: its minutes outside the SLA (the bounds on latency), and what the loss
 * of workers did to it. record/course/ finds them, and
 * docs/reference/metrics.md defines them.
 */
#ifndef SCORE_METRICS_COURSE_H
#define SCORE_METRICS_COURSE_H

#include "record/course/outages.h"
#include "score/metrics/summary.h"

/*
 * Sets minutes_outside_sla, which is null without an SLA. If a worker was lost,
 * also sets retried_requests and time_to_recover_seconds, and outage if
 * requests arrived while the loss was known.
 */
void course_put(json_t *metrics, const struct summary *summary,
		const struct outages *outages);

/* Returns whether course_put() was called on these metrics. */
bool course_is_known(const json_t *metrics);

#endif

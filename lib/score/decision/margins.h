/*
 * This module says how one run stands to its SLA (its bounds on latency), and
 * how far a real server may differ from its prediction. A report is the JSON
 * object with the configuration and metrics of one run, and it must have been
 * judged. "Slower" means that all of a server's work takes that much longer.
 */
#ifndef SCORE_DECISION_MARGINS_H
#define SCORE_DECISION_MARGINS_H

#include "io/json.h"
#include "record/evaluation.h"

/* Returns a report's SLA. Every member is UNSET if it has none. */
struct sla report_sla(const json_t *report);

/* Returns whether the run's goal, or an attainment, makes its SLA a limit. */
bool report_is_held_to_sla(const json_t *report);

/*
 * Returns a new array of the limits that a run misses, as in a report's
 * "misses". A prediction need set no limit, and would then never miss one. So
 * it must also keep up with its load, and without an attainment its mean
 * latencies must meet the SLA.
 */
json_t *report_shortfalls(const json_t *report);

/* Returns whether a run completed without shortfalls. False for NULL. */
bool report_holds(const json_t *report);

/*
 * Returns the highest ratio of a latency to its bound in the SLA, or NAN if
 * there is no bound. The latency is the percentile nearest the attainment, or
 * else the mean. Queues make latency change faster than the server's speed, so
 * a server that is this many times as fast is at least at the bound.
 */
double report_latency_ratio(const json_t *report);

/*
 * These return the share by which a real server is slower, or faster, at that
 * end of the run's error range: 0.2 for 20%. They return NAN without a range.
 */
double report_slow_end(const json_t *report);
double report_fast_end(const json_t *report);

/* Returns whether a run's configuration loses workers. False for NULL. */
bool report_has_faults(const json_t *report);

/* Returns whether some kernel's time is not from a fit to that very GPU. */
bool report_borrows_timings(const json_t *report);

/* Returns the drafts' acceptance length if it was assumed, or else NAN. */
double report_assumed_acceptance(const json_t *report);

#endif

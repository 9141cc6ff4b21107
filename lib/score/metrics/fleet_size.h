/*
 * This module reads from a run's end line how large its fleet was, when an
 * autoscaler may have changed that on the way. A role is one kind of worker,
 * such as prefill or decode. A worker that is lost is still paid for.
 */
#ifndef SCORE_METRICS_FLEET_SIZE_H
#define SCORE_METRICS_FLEET_SIZE_H

#include "record/totals.h"
#include "record/upkeep/role_kind.h"

/* Returns the end line's part for a role, or NULL if the run has no such role.
 */
const struct usage *fleet_usage(const struct totals *totals,
				enum role_kind role);

/* Returns whether the line shows an autoscaler: its acts, or a fixed fleet. */
bool fleet_is_scaled(const struct totals *totals);

/*
 * Returns the mean number of one role's workers that were paid for, or NAN if
 * the line does not say. usage is that role's part of the totals.
 */
double fleet_mean_workers(const struct totals *totals,
			  const struct usage *usage);

/* Returns the most GPUs that were paid for at one time. */
double fleet_peak_gpus(const struct totals *totals);

/* Returns a role's workers in totals->fixed_fleet. The run must have both. */
int64_t fleet_fixed_workers(const struct totals *totals, enum role_kind role);

/* Sets the metric fixed_fleet, but for its costs, from totals->fixed_fleet. */
void fleet_put_fixed(json_t *metrics, const struct totals *totals);

#endif

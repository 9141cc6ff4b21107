/*
 * This module applies aisim-score's --target and --sla. Each run carries its
 * own goal (what its search optimises) and its own SLA (its bounds on latency).
 * The options take the place of those, so that runs can be ranked anew without
 * being simulated again.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A spec is the JSON line in which aisim-compile
 * describes a run for aisim-replay to simulate. A target is the quantity to
 * rank by, such as throughput for each GPU. Goodput is the throughput of the
 * requests that met the SLA. A strict goal disqualifies a run that misses the
 * SLA. A capacity search looks for the highest request rate that meets the SLA.
 */
#ifndef SCORE_RANKING_OVERRIDES_H
#define SCORE_RANKING_OVERRIDES_H

#include "record/goal.h"
#include "settings/cli.h"

struct overrides {
	int target;  /* an enum target, or UNSET to keep the runs' own */
	json_t *sla; /* an object with the given keys of evaluation.sla */
	int strict;  /* 1 or 0 from --sla strict=..., or UNSET if not given */
};

/*
 * Fills in the overrides from the target and the KEY=VALUE arguments of --sla.
 * Call overrides_release() afterwards, even if this fails.
 */
bool overrides_read(struct overrides *overrides, int target,
		    const struct settings *sla, struct error *error);
void overrides_release(struct overrides *overrides);

/*
 * Sets *target to the one to rank by: that of --target, or else the one that
 * the reports name, or else UNSET. Fails if the reports must decide, and
 * disagree.
 */
bool overrides_target(int *target, const struct overrides *overrides,
		      const json_t *reports, struct error *error);

/*
 * Reads a report's goal, and puts the target from overrides_target() in place
 * of its own; UNSET stands for throughput. Bounds from --sla make the goal
 * strict, unless strict or attainment is among them, or the target is a
 * goodput. The goal's strings belong to the arena.
 */
bool overrides_goal(struct goal *goal, const struct overrides *overrides,
		    int target, const json_t *report, struct arena *arena,
		    struct error *error);

/*
 * Reads the evaluation section of a spec or a report, and puts the bounds from
 * --sla over its own. What the evaluation points to belongs to the arena.
 */
bool overrides_evaluation(struct evaluation *evaluation,
			  const struct overrides *overrides,
			  const json_t *record, struct arena *arena,
			  struct error *error);

/*
 * Writes the SLA from overrides_evaluation() into a spec, and renews the spec's
 * id, so that its report has the bounds by which goodput was counted. Does
 * nothing without bounds from --sla. Fails if that would change the SLA of a
 * capacity search, whose rate was found under the old one.
 */
bool overrides_amend_spec(const struct overrides *overrides,
			  const struct sla *sla, json_t *spec,
			  struct error *error);

#endif

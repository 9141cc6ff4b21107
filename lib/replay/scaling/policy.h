/*
 * This is the interface between the autoscaler (autoscaler.h) and its policies.
 * A policy is told what the deployment looks like, and answers how many workers
 * each role should have. It sees no worker and no request, and moves no time.
 *
 * A worker is one replica of the engine, and its role is what it does for a
 * request: prefill, decode, or both (aggregated). A new policy is one file, a
 * value of enum autoscaler_policy, and a row in the list in autoscaler.c.
 */
#ifndef REPLAY_SCALING_POLICY_H
#define REPLAY_SCALING_POLICY_H

#include "record/engine_spec.h"

/* One role's workers at one instant. Those that drain are left out. */
struct role_reading {
	int64_t replicas; /* that serve, are starting, or are down */
	int64_t serving;  /* the only ones that report metrics */

	/* Each enum scaling_metric, summed over the serving workers. */
	double total[SCALING_METRICS];

	/* Its extremes among them; 0 for the two that are rates. */
	double least[SCALING_METRICS], most[SCALING_METRICS];
};

/* The requests of a whole deployment over some time. */
struct traffic_counts {
	int64_t arrived, completed;

	/* These are summed over the completed requests. */
	double prompt_tokens, reused_tokens, output_tokens;
};

/* All that a policy knows when it decides. */
struct reading {
	int64_t now_ns;
	struct role_reading roles[LANGUAGE_ROLES]; /* by enum role_kind */
	struct traffic_counts traffic;		   /* since time 0 */
};

struct autoscaler_ops {
	/* engine is borrowed, and must have an autoscaler of this policy. */
	void *(*create)(const struct engine_spec *engine);
	void (*destroy)(void *state);

	/* Returns the time of the next decision. Each moves it later. */
	int64_t (*due_ns)(const void *state);

	/*
	 * Is called at that time. wanted[] comes with each role's present
	 * replicas. The policy may change those of the roles that scale, to a
	 * number within their bounds.
	 */
	void (*decide)(void *state, const struct reading *reading,
		       int64_t wanted[static LANGUAGE_ROLES]);
};

/* Kubernetes's Horizontal Pod Autoscaler (HPA), and Dynamo's planner. */
extern const struct autoscaler_ops hpa_ops, planner_ops;

/*
 * Returns the workers, not rounded, among which a role's present load would put
 * all of an HPA's metrics at or under their targets.
 */
double hpa_need(const struct scaling_spec *spec,
		const struct role_reading *role);

/* Rounds a number of workers up, forgiving the error of a division. */
static inline int64_t whole_workers(double workers)
{
	return (int64_t)ceil(clamp(workers - 1e-9, 0, REPLICAS_MAX));
}

/* Returns the number of workers within a role's bounds that is nearest. */
static inline int64_t bounded_workers(const struct scaling_spec *spec,
				      int64_t workers)
{
	return min64(max64(workers, spec->min_replicas), spec->max_replicas);
}

#endif

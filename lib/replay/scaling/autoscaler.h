/*
 * The autoscaler adds workers to a deployment and removes them during a run.
 * Whenever its policy (policy.h) is due, it reads the workers' metrics, asks
 * the policy, and has the roster (cluster/roster.h) start or drain workers. It
 * acts after all the other events of that instant.
 *
 * A worker is one replica of the engine, and its role is what it does for a
 * request: prefill, decode, or both (aggregated).
 */
#ifndef REPLAY_SCALING_AUTOSCALER_H
#define REPLAY_SCALING_AUTOSCALER_H

#include "replay/cluster/deployment.h"
#include "replay/scaling/policy.h"

enum {
	DECISIONS_MAX = 1000000 /* in one run */
};

/*
 * A gauge measures how many workers an HPA's targets call for, whatever its
 * bounds and pace allow. Set the two times, and zero the rest.
 */
struct demand_gauge {
	int64_t from_ns, to_ns;

	/*
	 * It counts the decisions between those times that follow an arrival,
	 * and sums each role's hpa_need() over them.
	 */
	int64_t readings;
	double need[LANGUAGE_ROLES];
};

/* The counters of a role's workers that only grow, summed. */
struct role_counters {
	int64_t submitted, busy_ns;
};

/* A zeroed autoscaler only counts requests. The members are private. */
struct autoscaler {
	struct deployment *deployment;
	const struct autoscaler_ops *ops;
	void *policy;
	struct demand_gauge *gauge;
	struct timer timer;
	int64_t decisions;
	struct traffic_counts traffic;

	/* These are as they were at the last decision. */
	int64_t decided_ns, arrived;
	struct role_counters counters[LANGUAGE_ROLES];
};

/*
 * Starts to scale a deployment whose engine has an autoscaler, at time 0 after
 * any warm-up. It sets a TIMER_SCALE, so the struct must not move. Both
 * pointers are borrowed, and gauge may be NULL.
 */
void autoscaler_start(struct autoscaler *autoscaler,
		      struct deployment *deployment,
		      struct demand_gauge *gauge);

/* Frees what an autoscaler holds. It accepts a zeroed struct. */
void autoscaler_release(struct autoscaler *autoscaler);

/*
 * Makes a decision when its TIMER_SCALE fires, and sets that for the next. Past
 * DECISIONS_MAX, it sets the error and returns false.
 */
bool autoscaler_decide(struct autoscaler *autoscaler, struct error *error);

/* Counts a request that a client has sent. */
static inline void autoscaler_note_arrival(struct autoscaler *autoscaler)
{
	autoscaler->traffic.arrived++;
}

/* Counts a request that has ended. */
static inline void autoscaler_note_result(struct autoscaler *autoscaler,
					  const struct result_record *result)
{
	struct traffic_counts *traffic = &autoscaler->traffic;

	if (!autoscaler->policy || result->status != TERMINAL_COMPLETED)
		return;
	traffic->completed++;
	traffic->prompt_tokens += (double)result->input_length;
	traffic->reused_tokens += (double)max64(0, result->first_reused_tokens);
	traffic->output_tokens += (double)result->output_length;
}

#endif

/*
 * This header describes the part of an engine spec (record/engine_spec.h) that
 * says how workers are added and removed during a run. A worker is one replica
 * of a role, and a role starts the run with its worker_spec's replicas, all
 * ready. docs/internals/autoscalers.md gives the rules of both policies:
 * Kubernetes's Horizontal Pod Autoscaler (HPA), and Dynamo's planner.
 */
#ifndef RECORD_UPKEEP_AUTOSCALER_SPEC_H
#define RECORD_UPKEEP_AUTOSCALER_SPEC_H

#include "record/upkeep/fault_spec.h"

enum autoscaler_policy {
	AUTOSCALER_HPA,
	AUTOSCALER_PLANNER
};

/* What an HPA measures of each worker. */
enum scaling_metric {
	SCALE_ON_QUEUED,     /* requests that wait to be scheduled */
	SCALE_ON_RUNNING,    /* requests in the batch */
	SCALE_ON_CONCURRENT, /* the sum of those two */
	SCALE_ON_KV_USAGE,   /* the share of the KV cache in use, from 0 to 1 */
	SCALE_ON_RATE,	     /* requests that arrive, each second */
	SCALE_ON_GPU_USAGE,  /* the share of time in a pass, from 0 to 1 */
	SCALING_METRICS
};

/* How the planner forecasts the next interval's traffic. */
enum load_predictor {
	PREDICTOR_CONSTANT, /* it is as the last one's */
	PREDICTOR_KALMAN    /* a Kalman filter follows its level and trend */
};

/* Users' names for the values of those enums. Each list ends with NULL. */
extern const char *const autoscaler_policy_names[];
extern const char *const scaling_metric_names[];
extern const char *const load_predictor_names[];

/* An HPA keeps the mean of a metric over a role's workers near the target. */
struct metric_target {
	int metric; /* an enum scaling_metric */
	double target;
};

/*
 * How fast an HPA may move in one direction. It follows the most cautious of
 * its answers in the last window_seconds. Within any period_seconds, it adds or
 * removes at most the larger of `pods` workers and `percent` of those that it
 * had, or the smaller if takes_least is set. One of the two that is UNSET does
 * not count; if both are, it never moves in this direction.
 */
struct scaling_pace {
	double window_seconds, period_seconds;
	int64_t pods;
	double percent;
	bool takes_least;
};

/* An HPA's `behavior`. */
struct scaling_behavior {
	struct scaling_pace scale_up, scale_down;
};

/* How one role scales. */
struct scaling_spec {
	/* The role's replicas are within these, and the first is at least 1. */
	int64_t min_replicas, max_replicas;

	/* From when a worker is added, and paid for, until it serves. */
	double startup_seconds;

	/* An HPA has at least one, and follows the largest of their answers. */
	ARRAY(struct metric_target) metrics;

	/*
	 * NULL for an HPA without `behavior`, which grows to at most twice its
	 * workers or 4, and shrinks by its answers of the last 300 s.
	 */
	struct scaling_behavior *behavior;

	/*
	 * The tokens that the planner believes one worker to compute and to
	 * write each second. If UNSET, it prices them by the worker's cost
	 * model, at the lengths that it observes.
	 */
	double prefill_tokens_per_second, decode_tokens_per_second;
};

struct autoscaler_spec {
	int policy;		 /* an enum autoscaler_policy */
	double interval_seconds; /* between two decisions */

	/* A worker that is removed drains, and is killed after this long. */
	double grace_seconds;

	/* The run is repeated on a fixed fleet that is sized for its peak. */
	bool compare;

	/* An HPA does nothing while metric / target is this close to 1. */
	double tolerance;

	/* The rest, but for `roles`, is the planner's. First come its targets.
	 */
	double ttft_ms, itl_ms;
	int predictor; /* an enum load_predictor */

	/* The most GPUs of all language roles together, or UNSET. */
	int64_t max_gpus;

	/*
	 * With throughput_scaling, it sizes each role for the last interval's
	 * traffic. With load_scaling, it adds or removes one worker by their
	 * present load, every load_interval_seconds. At least one is set.
	 */
	bool throughput_scaling, load_scaling;
	double load_interval_seconds;

	/* By enum role_kind. NULL for a role that is absent or stays fixed. */
	struct scaling_spec *roles[LANGUAGE_ROLES];
};

/* The keys of a struct scaling_behavior, in a spec and in the user's YAML. */
extern const struct field scaling_behavior_fields[];

/* The keys of a struct autoscaler_spec. */
extern const struct field autoscaler_spec_fields[];

/*
 * Checks the struct autoscaler_spec at section, once it has been read. It sets
 * the error and returns false if a role lacks what the policy needs. given, the
 * JSON that the struct was read from, is not used.
 */
bool autoscaler_spec_check(void *section, const json_t *given,
			   struct error *error);

#endif

/*
 * What a search is after: its optimization section, sent with each candidate.
 */
#ifndef RECORD_GOAL_H
#define RECORD_GOAL_H

#include "record/evaluation.h"

enum target {
	TARGET_THROUGHPUT,
	TARGET_THROUGHPUT_PER_GPU,
	TARGET_GOODPUT,
	TARGET_GOODPUT_PER_GPU,
	TARGET_THROUGHPUT_PER_USER,
	TARGET_TTFT,
	TARGET_E2E_LATENCY,
	TARGET_MIN_GPUS,
	TARGET_PARETO,
	TARGET_COST,
	TARGET_COST_PER_TOKEN,
};

struct constraints {
	int64_t max_candidate_gpus, min_candidate_gpus;
	double min_goodput_rps;
};

struct goal {
	int target;
	bool strict_sla;
	const char *hardware;
	struct constraints constraints;
};

/* Of a run or of an estimate. One that is not known is NAN. */
struct figures {
	double tokens_per_second, good_tokens_per_second, tokens_per_user;
	double ttft_ms, e2e_ms;
	double gpus;
	double paid_gpus; /* GPU time over the run's duration */
	double cost_per_hour;
};

extern const char *const target_names[];
extern const struct field goal_fields[];

/* Higher is better. NAN if a figure that it needs is not known. */
double target_score(enum target target, const struct figures *figures);

/*
 * Whether it counts good requests; and whether it seeks the least that meets
 * the SLA.
 */
bool target_is_goodput(enum target target);
bool target_is_thrift(enum target target);

/*
 * Refuses a goal that lacks the SLA or the prices that it needs. Keys start
 * inside the goal.
 */
bool goal_check(const struct goal *goal, const struct evaluation *evaluation,
		struct error *error);

#endif

/*
 * A goal is what a search over deployments optimises, and within what limits:
 * the optimization section of a configuration. aisim-compile uses it to choose
 * among the candidate deployments, and sends it with each one's spec (the JSON
 * line that describes its prediction), so that aisim-score can rank their
 * results by it. The SLA is the set of latency bounds that a request should
 * meet.
 */
#ifndef RECORD_GOAL_H
#define RECORD_GOAL_H

#include "record/evaluation.h"

/*
 * What candidates are ranked by. Throughput is in output tokens a second, and
 * goodput counts only the output tokens of requests that meet the SLA.
 */
enum target {
	TARGET_THROUGHPUT,
	TARGET_THROUGHPUT_PER_GPU,
	TARGET_GOODPUT,
	TARGET_GOODPUT_PER_GPU,
	TARGET_THROUGHPUT_PER_USER,
	TARGET_TTFT,
	TARGET_E2E_LATENCY,
	TARGET_MIN_GPUS, /* the fewest GPUs that meet the SLA */
	/*
	 * The trade-off between throughput for each GPU and throughput for each
	 * user.
	 */
	TARGET_PARETO,
	TARGET_COST, /* the lowest price for an hour that meets the SLA */
	TARGET_COST_PER_TOKEN,
	TARGET_ENERGY_PER_TOKEN,
};

enum {
	SCENARIOS_MAX = 64 /* in one file */
};

/*
 * Limits on the candidates that qualify. A minimum is UNSET (-1) if there is
 * none. The GPU counts are totals over all of a candidate's workers.
 */
struct constraints {
	int64_t max_candidate_gpus, min_candidate_gpus;
	double min_goodput_rps; /* requests a second that meet the SLA */

	/* A candidate's GPUs and cost are rounded up to whole nodes. */
	bool whole_nodes;

	/* The names of the scenarios under which a candidate must qualify. */
	ARRAY(const char *) survive;
};

struct goal {
	int target;	 /* an enum target */
	bool strict_sla; /* a candidate's mean latencies must meet the SLA */
	/*
	 * The name of the hardware to use where the configuration says
	 * "engine.hardware: auto", or NULL.
	 */
	const char *hardware;
	struct constraints constraints;

	/*
	 * The paths of YAML files that each describe one deployment, such as
	 * today's fleet. Each is run under the search's traffic in place of its
	 * own, and is shown beside the candidates. A spec's copy of the goal
	 * has none.
	 */
	ARRAY(const char *) compare;
};

/*
 * The numbers that a candidate is scored from. They come from a run's report or
 * from an analytical estimate. One that is not known is NAN.
 */
struct figures {
	double tokens_per_second;      /* output tokens, of all requests */
	double good_tokens_per_second; /* of the requests that meet the SLA */
	double tokens_per_user; /* the mean tokens a second of one request */
	double ttft_ms, e2e_ms; /* means */
	double gpus;		/* in the whole deployment */
	/*
	 * The mean number of GPUs paid for: GPU time divided by the run's
	 * duration. The targets "per GPU" divide by this.
	 */
	double paid_gpus;
	double cost_per_hour;
	double joules_per_token; /* of all the GPUs, for an output token */
};

/* The users' name for each enum target, and then NULL. */
extern const char *const target_names[];

/* The keys of a struct goal; see settings/field.h. */
extern const struct field goal_fields[];

/*
 * Returns a candidate's score under a target. Higher is better, so times, GPUs,
 * costs and energy are negated. TARGET_PARETO scores throughput for each GPU,
 * and TARGET_COST_PER_TOKEN the cost of a million output tokens. Returns NAN if
 * a figure that it needs is not known.
 */
double target_score(enum target target, const struct figures *figures);

/* Returns whether a target is TARGET_GOODPUT or TARGET_GOODPUT_PER_GPU. */
bool target_is_goodput(enum target target);

/* Returns whether a target seeks the least GPUs or cost that meet the SLA. */
bool target_seeks_least(enum target target);

/* Returns whether a target's score rises with the output tokens a second. */
bool target_follows_throughput(enum target target);

/*
 * Returns false, with the error set, if the goal needs an SLA or prices that
 * the evaluation lacks, or if its GPU limits are out of order. The error's key
 * is relative to the goal's section.
 */
bool goal_check(const struct goal *goal, const struct evaluation *evaluation,
		struct error *error);

#endif

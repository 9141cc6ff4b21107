/*
 * A goal is what a search over deployments optimises, and within what limits:
 * the optimization section of a configuration. Compile uses it to shortlist the
 * candidate deployments, and sends it with each one's spec, so that score can
 * rank their results by it.
 */
#ifndef RECORD_GOAL_H
#define RECORD_GOAL_H

#include "record/evaluation.h"

/*
 * What candidates are ranked by. Throughput is in output tokens a second, and
 * goodput counts only those of requests that meet the SLA.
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
	TARGET_PARETO, /* throughput for each GPU against that for each user */
	TARGET_COST,   /* the lowest price for an hour that meets the SLA */
	TARGET_COST_PER_TOKEN,
};

/* Limits on the candidates that qualify. The minimums may be UNSET. */
struct constraints {
	int64_t max_candidate_gpus,
		min_candidate_gpus; /* over all its workers */
	double min_goodput_rps;	    /* requests a second that meet the SLA */
};

struct goal {
	int target;	 /* an enum target */
	bool strict_sla; /* a candidate's mean latencies must meet the SLA */
	const char *hardware; /* what "hardware: auto" stands for, or NULL */
	struct constraints constraints;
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
	double paid_gpus;	/* GPU time divided by the run's duration */
	double cost_per_hour;
};

/* The users' name for each enum target, and then NULL. */
extern const char *const target_names[];

/* The keys of a struct goal; see settings/field.h. */
extern const struct field goal_fields[];

/*
 * Returns a candidate's score under a target. Higher is better, so times, GPUs
 * and costs are negated. TARGET_PARETO scores throughput for each GPU. Returns
 * NAN if a figure that it needs is not known.
 */
double target_score(enum target target, const struct figures *figures);

/* Returns whether a target counts only the requests that meet the SLA. */
bool target_is_goodput(enum target target);

/* Returns whether a target seeks the least GPUs or cost that meet the SLA. */
bool target_seeks_least(enum target target);

/*
 * Returns false, with the error set, if the goal needs an SLA or prices that
 * the evaluation lacks, or if its GPU limits are out of order. The error's key
 * is relative to the goal's section.
 */
bool goal_check(const struct goal *goal, const struct evaluation *evaluation,
		struct error *error);

#endif

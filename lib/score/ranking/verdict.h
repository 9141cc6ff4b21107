/*
 * This module judges one report on its own: whether its run keeps to every
 * limit, and what it scores on the target. ranking.c then sorts the verdicts.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A target is the quantity to rank by, such as
 * throughput for each GPU. A goal is a target together with limits, such as an
 * SLA. A search simulates many candidate deployments to find the best. Goodput
 * is the throughput of the requests that met the SLA. The front is the Pareto
 * front.
 */
#ifndef SCORE_RANKING_VERDICT_H
#define SCORE_RANKING_VERDICT_H

#include "record/engine_spec.h"
#include "score/ranking/limits.h"
#include "score/ranking/overrides.h"

/*
 * From this many requests on, a search's candidate under a closed load does not
 * qualify while chance could put it on either side of a limit.
 */
enum {
	LONG_CLOSED_RUN = 4000
};

/* A ranking sorts by standing first, in this order. */
enum standing {
	STANDING_QUALIFIES,
	STANDING_DOMINATED, /* qualifies, but ranking finds it off the front */
	STANDING_UNRANKED,  /* measured, but lacks what the target needs */
	STANDING_MISSES,    /* misses a limit, such as a bound of the SLA */
	STANDING_FAILED	    /* no request completed */
};

struct verdict {
	enum target target;
	enum standing standing;
	double score; /* higher is better; NAN if it cannot be computed */
	double miss;  /* the worst ratio to a limit that it misses, or else 0 */
	enum cause cause;   /* of the first limit that it misses */
	bool steady;	    /* a longer run, or another seed, should agree */
	bool clear_miss;    /* it misses by more than a longer run could undo */
	double goodput_rps; /* as sustained_goodput_rps() gives it */
	struct figures figures;
};

/*
 * Returns the verdict on a search's candidate from its metrics alone, as
 * predict() gives them. verdict_reach() applies the same rule to a report. A
 * candidate under an open, generated load misses unless its verdict is steady.
 */
struct verdict verdict_of(const json_t *metrics,
			  const struct standard *standard);

/*
 * Returns a score or a goodput as it counts in the order of a search's
 * candidates. A launch script only approximates ROUTER_KV, so a candidate with
 * that router must lead by 0.3%. A Pareto front takes no such account.
 */
double discount_for_router(double figure, enum router_policy router,
			   enum target target);

/* The criteria are what every report of one ranking is judged by. */
struct criteria {
	const struct overrides *overrides;
	int target; /* as overrides_target() gives it */

	/* A candidate misses if its share_served_whole() is below this. */
	double least_whole_share;

	/* The runs under scenarios (derived.h), for constraints.survive. */
	const json_t *derived;
};

/*
 * Fills in the verdict, and sets the report's "misses" (the limits missed) and
 * "steady", with a warning if a limit is in doubt. A run that is not steady
 * misses only if a search chose its length, as "search.grown" says.
 *
 * The arena is scratch space. Fails if the report's goal or SLA is malformed,
 * if the goal lacks an SLA or prices that it needs, or if it needs goodput that
 * was counted under another SLA.
 */
bool verdict_reach(struct verdict *verdict, json_t *report,
		   const struct criteria *criteria, struct arena *arena,
		   struct error *error);

/*
 * Returns the share of its requests that a search's candidate neither rejects
 * nor shortens. Returns NAN for a report that is not from a search.
 */
double share_served_whole(const json_t *report);

#endif

/*
 * This module judges a list of reports and sorts it, best first. ranking.c
 * writes the outcome into the reports, and prune.c uses the same order to drop
 * those that can no longer be among the first.
 *
 * A report is the JSON object with the configuration and metrics of one run.
 * Its verdict (verdict.h) says whether it keeps to every limit, and what it
 * scores. One limit depends on the other reports: a search's candidate must
 * serve about as many requests whole as any does. The front is the Pareto
 * front, and a fleet (record/fleet.h) is a candidate apart from its settings.
 */
#ifndef SCORE_RANKING_ORDER_H
#define SCORE_RANKING_ORDER_H

#include "score/metrics/features.h"
#include "score/ranking/verdict.h"

/* How far a candidate's share_served_whole() may fall below the highest. */
#define WHOLE_SHARE_SLACK 0.01

struct contender {
	json_t *report;	  /* a reference of its own */
	bool is_proposed; /* report_is_proposed() */
	struct verdict verdict;
	/* The verdict's miss, without the limit that depends on the others. */
	double own_miss;
	/* It would qualify, if it had no scenario to survive. */
	bool only_fails_scenario;
	/* That a search chose, or else round robin. Simpler ones win ties. */
	enum router_policy router;
	double offload_size; /* features_offload_size(); less wins ties */
	struct pixel_budget pixels; /* more win ties */
	double cpu_cores;	    /* features_cpu_cores(); fewer win ties */
	bool leads_pixels;   /* the best of its pixel budget, as last sorted */
	struct buffer fleet; /* candidate_fleet_key(); "" outside a search */
	struct buffer *config; /* as sorted JSON; empty until it breaks a tie */
	size_t position;       /* in the input, to break the ties that remain */
};

/* Orders two figures for qsort(). NAN, which is unknown, comes last. */
int higher_first(double a, double b);

struct contenders {
	struct contender *items;
	size_t count;
};

/*
 * Fills in a contender for each report of an array, in the array's order, and
 * renews each report's "misses". A candidate misses unless it also qualifies
 * under each scenario of constraints.survive. Fails as verdict_reach() does.
 * Release the contenders even then.
 */
bool contenders_judge(struct contenders *contenders, const json_t *reports,
		      const struct criteria *criteria, struct error *error);
void contenders_release(struct contenders *contenders);

/*
 * Sorts best first. Under the target pareto, the front comes first, from slow
 * users to fast, and the others that qualify become STANDING_DOMINATED. Fewer
 * pixels are always faster, so within each standing the best candidate of each
 * pixel budget comes before the rest.
 */
void contenders_sort(struct contenders contenders);

/*
 * Sorts as contenders_sort() does, but gives no precedence to the front, or to
 * those that it marks with leads_pixels.
 */
void contenders_sort_by_score(struct contenders contenders);

/*
 * Returns whether a contender is on the front, and offers another trade-off
 * than the last one of its fleet there. Call it for contenders in the order of
 * contenders_sort(). seen is a JSON object, empty at first, that it keeps notes
 * in.
 */
bool contender_extends_front(const struct contender *contender, json_t *seen);

/*
 * Returns the contender that would be first without constraints.survive, if
 * that is one which fails such a scenario. Otherwise returns NULL.
 */
const struct contender *contenders_unprotected(struct contenders contenders);

/* Sets the "status" and the "score" of a contender's report. */
void contender_write_verdict(const struct contender *contender);

/* Returns the "status" that its verdict gives a report, such as "feasible". */
const char *contender_status(const struct contender *contender);

/* Returns the highest share_served_whole() that a search proposed, or 0. */
double most_whole_share(const json_t *reports);

#endif

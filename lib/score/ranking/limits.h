/*
 * This module holds one run's metrics to the limits of a standard: its SLA (the
 * bounds on latency), its goal's constraints, and keeping up with the load. It
 * also tells whether a longer run would find the same. verdict.c turns the
 * findings into a verdict. docs/reference/steady.md gives the rules.
 *
 * If workers are lost, the limits also hold for the time that they are down.
 */
#ifndef SCORE_RANKING_LIMITS_H
#define SCORE_RANKING_LIMITS_H

#include "io/json.h"
#include "record/goal.h"

/* A standard is what one run is held to. The pointers are borrowed. */
struct standard {
	const struct goal *goal;
	const struct sla *sla;

	/* What the deployment is billed for; 0 to go by the run's metrics. */
	double gpus, cost_per_hour;

	/* The least share of requests neither rejected nor shortened, or 0. */
	double least_whole_share;
};

/* The kind of limit that a run misses. */
enum cause {
	CAUSE_NONE,
	CAUSE_FIRST_TOKEN, /* ttft_ms */
	CAUSE_TOKEN_GAPS,  /* itl_ms or max_itl_ms */
	CAUSE_LATENCY,	   /* e2e_ms */
	CAUSE_BACKLOG,	   /* the workers or the encoder pool fall behind */
	CAUSE_UNSERVED,	   /* requests are rejected or shortened */
	CAUSE_DOUBT,	   /* it misses nothing, but is not steady */
	CAUSE_OTHER,
};

/* What holding a run to its limits finds. It owns its two JSON values. */
struct findings {
	json_t *misses;	  /* a list, as in a report's "misses"; may be empty */
	double miss;	  /* the worst ratio to a limit missed, or else 0 */
	enum cause cause; /* of the first limit missed */
	bool clear_miss;  /* a limit is missed by more than chance explains */

	/*
	 * A string that names a limit which a longer run might meet or miss.
	 * It is NULL if there is none, or if there is a clear miss.
	 */
	json_t *doubt;
};

/* Returns the findings on a run in which requests completed. */
struct findings limits_check(const json_t *metrics,
			     const struct standard *standard);

/* Adds a miss that has no figure. The reason, for people, may be NULL. */
void findings_add(struct findings *findings, const char *name,
		  const char *reason, double ratio, enum cause cause);

/* Frees the findings' JSON values, but not the struct itself. */
void findings_release(struct findings *findings);

/* Returns whether the standard holds a run's mean latencies to the SLA. */
bool standard_is_strict(const struct standard *standard);

/* Returns whether it sets any limit on latencies, attainment or goodput. */
bool standard_has_limits(const struct standard *standard);

/*
 * Returns whether a run must keep up with an open load. Only the target
 * "throughput", without any limit or scenario to survive, is served as well by
 * an overload.
 */
bool standard_needs_keeping_up(const struct standard *standard);

/*
 * Returns the share of requests that must meet the SLA, by its attainment and
 * by min_goodput_rps, or 0 for none. offered_rps is NAN if it is not known.
 */
double standard_least_share(const struct standard *standard,
			    double offered_rps);

/*
 * Returns the good requests a second that a run would keep up. Under an open
 * load that it keeps up with, that is its attainment times the offered rate,
 * which is free of the sample's luck and of the drain at the end. Otherwise it
 * is the run's own goodput.
 */
double sustained_goodput_rps(const json_t *metrics);

/* Returns the share of requests that were neither rejected nor shortened. */
double metrics_whole_share(const json_t *metrics);

/* Returns the cause for missing a bound, or CAUSE_UNSERVED for BOUNDS. */
enum cause cause_of_bound(enum bound bound);

#endif

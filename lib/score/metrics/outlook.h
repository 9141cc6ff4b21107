/*
 * This module writes and reads the metric "outlook", in which a simulated run
 * says what to expect of a far longer one: whether its backlog grows, and how
 * far chance could move its attainment (the share of requests that meet the
 * SLA) and its mean latencies. record/steadiness.h does the statistics, and
 * docs/reference/steady.md gives the rules.
 */
#ifndef SCORE_METRICS_OUTLOOK_H
#define SCORE_METRICS_OUTLOOK_H

#include "record/traffic.h"
#include "score/metrics/summary.h"

/* What a run's metrics say of its load. */
struct load_outlook {
	/* False for a measured run, or a stored report that has no outlook. */
	bool known;
	bool generated; /* the requests were drawn at random, not recorded */
	enum backlog backlog;
	double backlog_growth; /* seconds of wait gained in a second, or NAN */

	/* An analytical encoder pool is the part that cannot keep up. */
	bool pool_saturated;
	double offered_rps;	  /* NAN unless the load is open */
	double arrival_shortfall; /* the share of it that chance did not send */

	/*
	 * The bound that most misses are of, or BOUNDS for unserved requests.
	 */
	enum bound most_missed;
};

/*
 * Sets the outlook among a run's otherwise finished metrics. The traffic is
 * what the run's spec names, or NULL if that is not known. A run at a capacity
 * was judged by the search for it, and its outlook only repeats that. If the
 * load or the fleet changes in the run, this also sets the metrics of course.h.
 */
void outlook_put(json_t *metrics, const struct summary *summary,
		 const struct totals *totals, const struct traffic *traffic);

/* Returns what a run's metrics say of its load. */
struct load_outlook outlook_of_load(const json_t *metrics);

/* Returns the metric for the mean of what a bound of the SLA limits. */
enum metric metric_of_bound(enum bound bound);

/*
 * Returns the range of "sla_attainment" or of a mean's key in a far longer run.
 * Both ends are the figure given if the outlook has no such range, as for a
 * recorded trace.
 */
struct interval outlook_range(const json_t *metrics, const char *key,
			      double figure);

/* Returns whether a client's limit on concurrency delayed its arrivals. */
bool client_is_held_back(const struct client_counts *client);

#endif

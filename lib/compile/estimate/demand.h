/*
 * This module reduces a configuration's traffic to the few means that the
 * closed-form estimate needs: what an average request looks like, and how hard
 * the clients push. The estimate treats every request as that average one.
 */
#ifndef COMPILE_ESTIMATE_DEMAND_H
#define COMPILE_ESTIMATE_DEMAND_H

#include "compile/estimate/recurrence.h"
#include "compile/forward/compile_cache.h"
#include "record/traffic.h"

/* The mean request of a workload. */
struct demand_means {
	double text_tokens; /* of its prompt, with a session's earlier turns */
	double output_tokens;
	double requests;     /* in a trace; 0 for generated traffic */
	double think_ms;     /* a client's pause between its requests */
	double recorded_rps; /* a trace's own rate, before any speedup */
	double opening_rps;  /* the same, in its first minute */
	double turns;	     /* in a generated session; otherwise 1 */

	/* The variance of a prompt's text, in tokens squared. */
	double text_variance;
	bool replies_differ; /* in their lengths */

	/*
	 * What a prefix cache could supply. shared_text is the tokens, and
	 * shared_images the images, with which other prompts start too. history
	 * is the tokens of a session's earlier turns.
	 */
	struct recurrence shared_text, shared_images, history;

	/*
	 * The generated sessions that are under way at once, whose histories
	 * compete for the caches. It is 0 if that is not known.
	 */
	double open_sessions;

	/* What a log says was cached, which is a hit on any worker. */
	double cached_tokens;

	/*
	 * A kind of request is a count and a size of images, and its weight is
	 * how often it occurs relative to the other kinds. A trace's images are
	 * averaged into three kinds: the first has images of the mean size, the
	 * second has mean clips, and the third has neither. Use
	 * demand_image_kinds() to read them.
	 */
	struct image_kind images[3];
};

/* The load that the clients offer. The type says which members apply. */
struct offered_load {
	int type; /* one of the LOAD_ constants of record/traffic.h */

	/*
	 * How many clients a LOAD_CONCURRENCY has. Each waits for its reply
	 * before it sends again.
	 */
	double clients;

	/*
	 * The requests per second of an open load, which is one whose arrivals
	 * follow a clock and do not wait for replies.
	 */
	double rps;

	/*
	 * The share of the KV cache that the clients of a LOAD_KV_FRACTION
	 * fill.
	 */
	double kv_fraction;

	/*
	 * The run's requests: in all, or for each client if requests_per_client
	 * is set.
	 */
	double requests;
	bool requests_per_client;

	/* The most requests that an open load has in flight, or INFINITY. */
	double clients_max;
};

/*
 * Sets *means to the traffic's mean request. A recorded trace is read once, and
 * its means are kept in the cache. The function fails only if the trace cannot
 * be imported.
 */
bool demand_of(struct demand_means *means, const struct traffic *traffic,
	       struct compile_cache *cache, struct error *error);

/*
 * Returns the weighted kinds of request, by their images, and sets *count to
 * their number, which is 0 for text. The array belongs to means if it came from
 * a trace with images, and otherwise to traffic.
 */
const struct image_kind *demand_image_kinds(const struct demand_means *means,
					    const struct traffic *traffic,
					    size_t *count);

/* Returns the sum of the weights of some kinds of request. */
double image_kinds_weight(const struct image_kind *kinds, size_t count);

/*
 * Returns the traffic's load. The means must come from demand_of() for the same
 * traffic. The load's rate and count are in requests, even if the traffic
 * counts sessions.
 */
struct offered_load offered_load_of(const struct traffic *traffic,
				    const struct demand_means *means);

/*
 * Returns the requests a second that the traffic offers in its first minute, or
 * UNSET if they do not arrive at times of their own. The means must come from
 * demand_of() for the same traffic.
 */
double demand_opening_rps(const struct traffic *traffic,
			  const struct demand_means *means);

/*
 * Returns how many clients fill this fraction of a cache of kv_tokens, when
 * each holds a prompt and half of a reply. The result is at least 1.
 */
int64_t kv_fraction_clients(double fraction, double kv_tokens,
			    double prompt_tokens, double output_tokens);

#endif

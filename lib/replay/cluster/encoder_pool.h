/*
 * Servers that encode images ahead of the workers. A request's images are dealt
 * out as one part for each server. A free server takes a batch of the parts in
 * its queue; each then travels to the workers without holding the server.
 *
 * An analytical pool delays nothing. It only adds up the images, to say in the
 * end what a mean batch would have cost.
 */
#ifndef REPLAY_CLUSTER_ENCODER_POOL_H
#define REPLAY_CLUSTER_ENCODER_POOL_H

#include "base/list.h"
#include "record/totals.h"
#include "replay/cluster/clock.h"
#include "replay/rank/encoder.h"

/* A request's stay in the pool. All zeros is one that is not there. */
struct encoding {
	const struct prompt *prompt;
	struct part *parts;
	size_t count, queued, left;
	int64_t position;
};

/* Since the start, or the end of the warm-up. */
struct encoder_tally {
	int64_t busy_ns;
	int64_t requests, image_requests;
	struct step work; /* all that was encoded, as if in one batch */
};

struct encoder_pool {
	int64_t serving; /* requests in it that have no part in a queue */
	struct encoder_tally tally;
	struct timeline *timeline; /* may be NULL */

	/* The rest is the pool's own. */
	const struct encoder_spec *spec;
	struct clock *clock;
	struct encoder *encoder;
	struct server *servers;
	size_t next_server;
};

/* The pointers are borrowed. */
void encoder_pool_init(struct encoder_pool *pool,
		       const struct encoder_spec *spec, struct clock *clock);

/* Every request must have left or been withdrawn. */
void encoder_pool_release(struct encoder_pool *pool);

/* False if the request need not wait. Positions order those of an instant. */
bool encoder_pool_enter(struct encoder_pool *pool, struct encoding *encoding,
			const struct prompt *prompt, int64_t position);

/* A batch that has begun is charged in full. Accepts one that is not there. */
void encoder_pool_withdraw(struct encoder_pool *pool,
			   struct encoding *encoding);

/*
 * Handles a TIMER_ENCODE, TIMER_ENCODED or TIMER_EMBEDDING. Returns the request
 * whose last part that delivered, or NULL.
 */
struct encoding *encoder_pool_fire(struct encoder_pool *pool,
				   struct timer *timer);

/* What an analytical pool does to the requests that it has tallied. */
struct overlay encoder_pool_overlay(const struct encoder_pool *pool);

#endif

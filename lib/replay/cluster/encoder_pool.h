/*
 * An encoder pool simulates the servers that encode images before a request
 * goes to a worker that runs the language model. The deployment passes a
 * request with images to encoder_pool_enter(), and sends it on when its
 * embeddings have arrived.
 *
 * The spec makes a pool native (simulated) or analytical (estimated). In a
 * native pool, a request's images are split into parts, at most one for each
 * server. A free server takes a batch of the parts in its queue. Its encoded
 * parts then travel to the workers (see sends_in_turn), while it encodes more.
 *
 * An analytical pool delays nothing. It only adds up the images, so that it can
 * say at the end what a mean batch would have cost.
 */
#ifndef REPLAY_CLUSTER_ENCODER_POOL_H
#define REPLAY_CLUSTER_ENCODER_POOL_H

#include "base/list.h"
#include "record/engine_rules.h"
#include "record/totals.h"
#include "replay/cluster/clock.h"
#include "replay/rank/encoder.h"

/* One request's state in the pool. It is all zeros while it is not there. */
struct encoding {
	const struct prompt *prompt;
	struct part *parts;
	size_t count;	  /* of the parts */
	size_t queued;	  /* the parts that no server has started */
	size_t left;	  /* the parts that have not reached the workers */
	int64_t position; /* of the request in the workload */
};

/* What the pool has done since the run began, or since the warm-up ended. */
struct encoder_tally {
	int64_t busy_ns; /* summed over the servers of a native pool */
	int64_t requests, image_requests; /* all, and those with images */
	struct step work; /* all that was encoded, as if in one batch */
	struct image_totals totals; /* of an analytical pool's images */
};

struct encoder_pool {
	int64_t serving; /* requests in the pool that have no part queued */
	struct encoder_tally tally;
	struct timeline *timeline; /* draws each batch; may be NULL */

	/* The other members are private. */
	const struct encoder_spec *spec;
	struct clock *clock;
	struct encoder *encoder;
	struct server *servers;
	size_t available_servers;
	size_t next_server; /* gets the next request's first part */
};

/* Builds an idle pool. The spec and the clock are borrowed. */
void encoder_pool_init(struct encoder_pool *pool,
		       const struct encoder_spec *spec, struct clock *clock);

/* Frees a pool, or a zeroed struct. No request may still be in it. */
void encoder_pool_release(struct encoder_pool *pool);

/* Lets new requests use the server with this index, or stops them. */
void encoder_pool_set_available(struct encoder_pool *pool, size_t server,
				bool available);

/* Returns a request that has a part on a server or leaving it, or NULL. */
struct encoding *encoder_pool_any_on(const struct encoder_pool *pool,
				     size_t server);

/* Makes a server that has no parts idle. The batch that it began is lost. */
void encoder_pool_reset(struct encoder_pool *pool, size_t server);

/* Returns the index of the server that has one of a request's parts. */
size_t encoding_server(const struct encoding *encoding, size_t part);

/* Returns whether a prompt has images that the pool's servers must encode. */
static inline bool encoder_pool_takes(const struct encoder_pool *pool,
				      const struct prompt *prompt)
{
	return prompt->images && pool->spec &&
	       pool->spec->mode == ENCODER_NATIVE;
}

/* Counts a new request, and in an analytical pool, its images. */
void encoder_pool_count(struct encoder_pool *pool, const struct prompt *prompt);

/*
 * Queues the images of a request that the pool takes, on the available servers,
 * of which there must be one. The encoding and the prompt are borrowed until
 * encoder_pool_deliver() hands the encoding back. Requests that are ready at
 * one instant leave in order of position, their index in the workload.
 */
void encoder_pool_enter(struct encoder_pool *pool, struct encoding *encoding,
			const struct prompt *prompt, int64_t position);

/*
 * Takes a request out of the pool, if it is there. A batch that has begun still
 * takes its full time, and so does the sending of a part that is encoded.
 */
void encoder_pool_withdraw(struct encoder_pool *pool,
			   struct encoding *encoding);

/*
 * Handles a TIMER_EMBEDDING, whose callback is the caller's. If that delivers a
 * request's last part, the request leaves the pool and its encoding is
 * returned. Otherwise the result is NULL.
 */
struct encoding *encoder_pool_deliver(struct encoder_pool *pool,
				      struct timer *timer);

/*
 * Returns the mean latency that an analytical pool adds to the requests that it
 * has counted, in milliseconds, and the most requests a second that it can
 * serve. aisim-score applies both to the run's metrics.
 */
struct overlay encoder_pool_overlay(const struct encoder_pool *pool);

#endif

/*
 * A visit is one request's stay at one worker. It wraps the struct request that
 * the scheduler sees with what the router and the worker need to know. A job
 * (job.h) has one visit, or two if prefill and decode are split.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. The
 * frontend is the worker's CPU stages, such as the tokenizer. kv_router is the
 * routing policy that weighs cached prefixes against load.
 */
#ifndef REPLAY_CLUSTER_VISIT_H
#define REPLAY_CLUSTER_VISIT_H

#include "replay/cluster/clock.h"
#include "replay/rank/request.h"

/* Where in its worker a visit is. It passes these places in order. */
enum visit_location {
	NOT_THERE,   /* not yet submitted, or withdrawn */
	IN_FRONTEND, /* in a CPU stage, such as the tokenizer */
	AT_GATE,     /* waiting for a decode rank to reserve its KV */
	IN_INBOX,    /* waiting for the scheduler's loop to receive it */
	IN_RANK	     /* with the scheduler */
};

struct visit {
	struct request request;
	struct job *job; /* that it is part of */
	enum visit_location where;

	/*
	 * A gated visit crosses the frontend, but then waits until
	 * worker_open_gate() is called. It is a prefill that may not start
	 * before the decode rank has room for its KV.
	 */
	bool gated;

	/* The router sets this group when it places the visit. */
	struct worker *worker; /* NULL until then */
	struct destination *target;
	struct rank *rank;

	/*
	 * The prompt tokens that the router expected the rank to have cached,
	 * or UNSET if its policy does not look at caches.
	 */
	int64_t overlap;

	/*
	 * What kv_router has added to the target's counts, to take back later.
	 */
	int64_t pending_tokens, active_blocks;

	/* The worker and its frontend keep this group. */
	struct link in_worker;
	struct link queued; /* in a stage's list, or in the inbox */
	size_t stage;	    /* the index of the CPU stage that it is in */

	/*
	 * A stage keeps a running count of the nanoseconds of service that it
	 * has given each request. The visit is done when that count reaches
	 * this value, which is UNSET while the visit waits to be served.
	 */
	double due_work_ns;
	int64_t served_ns; /* when the stage began to serve it */

	/* reply.h keeps this group. */
	int64_t first_sent_ns; /* no token reaches the client before this */
	bool end_held;	       /* it ended while the event loop was busy */
	struct timer reply_timer;
};

/* Returns the visit whose "queued" member this link is. */
static inline struct visit *visit_queued(const struct link *link)
{
	return CONTAINER_OF(link, struct visit, queued);
}

#endif

/*
 * The network simulates KV transfers from prefill ranks (the senders) to decode
 * ranks (the receivers). Each rank has one link, and all links have one speed.
 *
 * A transfer, called a flow, crosses its sender's link and its receiver's. The
 * flows under way share the links max-min fairly: none can go faster without
 * slowing one that is no faster. When a flow starts or ends, only those whose
 * rates it changes are repriced, so the cost does not depend on the size of the
 * fleet. A link's fair share is kept to within 0.1%.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention.
 */
#ifndef REPLAY_CLUSTER_NETWORK_H
#define REPLAY_CLUSTER_NETWORK_H

#include "base/heap.h"
#include "base/list.h"
#include "base/pool.h"
#include "replay/cluster/clock.h"

/* One transfer, which the caller embeds in its own struct, zeroed at first. */
struct flow {
	struct route *route; /* NULL unless the flow is under way */
	struct heap_node due;
};

struct network {
	struct clock *clock;
	struct timer timer;   /* a TIMER_TRANSFER, for the next flow to end */
	int64_t flows;	      /* under way */
	int64_t busy_senders; /* that have at least one flow */

	/* The other members are private. */
	struct port *ports; /* the senders' links, then the receivers' */
	size_t senders;
	struct heap routes; /* the pairs of ports with flows, by the next end */
	struct link stale_ports, stale_routes; /* empty between calls */
	struct pool spare_routes;
	int64_t flows_sent; /* orders the flows that end at one instant */
};

/*
 * Builds an idle network, which must not move. senders and receivers are the
 * numbers of prefill and of decode ranks. The clock is borrowed.
 */
void network_init(struct network *network, size_t senders, size_t receivers,
		  struct clock *clock);

/* Frees the network's own memory, but not the struct. */
void network_release(struct network *network);

/*
 * Starts a flow now, between a sender and a receiver that are each numbered
 * from 0. alone_ns is how long the transfer would take with both links to
 * itself. The flow is borrowed until it finishes or is withdrawn.
 */
void network_send(struct network *network, struct flow *flow, size_t sender,
		  size_t receiver, int64_t alone_ns);

/* Abandons a flow. It does nothing to one that is not under way. */
void network_withdraw(struct network *network, struct flow *flow);

/*
 * Takes out and returns a flow that has ended. Call it when the network's timer
 * fires. If several end at one instant, the timer fires for each, in the order
 * in which they were sent.
 */
struct flow *network_finish(struct network *network);

#endif

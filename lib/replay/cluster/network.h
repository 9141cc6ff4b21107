/*
 * Transfers over links of one speed. Each crosses its sender's link and its
 * receiver's, and those under way share the links max-min fairly. A change
 * reprices only what is left.
 */
#ifndef REPLAY_CLUSTER_NETWORK_H
#define REPLAY_CLUSTER_NETWORK_H

#include "base/list.h"
#include "base/pool.h"
#include "replay/cluster/clock.h"

/* All zeros is one that is not under way. */
struct flow {
	struct route *route;
	struct heap_node due;
};

struct network {
	struct clock *clock;
	struct timer timer; /* a TIMER_TRANSFER, for when a flow is done */
	int64_t flows;	    /* under way */
	int64_t busy_senders;

	/* The rest is the network's own. */
	struct port *ports; /* the senders', then the receivers' */
	struct port **open; /* room for all of them */
	size_t senders;
	struct link routes; /* that have flows */
	struct pool spare_routes;
	int64_t updated_ns, tickets;
};

/* The network must not move. */
void network_init(struct network *network, size_t senders, size_t receivers,
		  struct clock *clock);
void network_release(struct network *network);

/* The flow would take alone_ns with both links to itself. */
void network_send(struct network *network, struct flow *flow, size_t sender,
		  size_t receiver, int64_t alone_ns);

/* Accepts a flow that is not under way. */
void network_withdraw(struct network *network, struct flow *flow);

/* Takes out the flow that the timer fired for: of several, the first sent. */
struct flow *network_finish(struct network *network);

#endif

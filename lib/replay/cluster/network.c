#include "replay/cluster/network.h"

#include "base/invariant.h"

/*
 * A change of rates fades as it spreads from link to link, but in a busy fleet
 * it never quite ends. A link's level is corrected only once the changes
 * around it could have moved it by this share.
 */
static const double level_tolerance = 1e-3;

/*
 * The link of one sender or receiver. Its level is the most that it gives any
 * flow, as a share of its speed, and is infinite if it has speed to spare. A
 * flow runs at the lower level of its two ports. The rates are max-min fair
 * when each port's level is right, given those of its neighbours.
 */
struct port {
	struct link routes; /* of struct end */
	int64_t flows;
	double level;
	/* How much its flows' rates may yet change in all, at this level. */
	double allowance;
	bool is_stale; /* its level may be wrong, and it is in that list */
	struct link in_stale;
};

/* One end of a route, as an entry in its port's list. */
struct end {
	struct port *port, *far_port;
	struct route *route;
	struct link link;
};

/*
 * The flows between one sender and one receiver. They all have one rate, so one
 * counter of work done stands in for a counter each. Work is measured in
 * nanoseconds at a link's full speed.
 */
struct route {
	struct end ends[2]; /* the sender's, and the receiver's */
	struct heap flows;  /* by the work_ns at which each ends */
	double work_ns, rate;
	int64_t updated_ns;   /* the time up to which work_ns is counted */
	struct heap_node due; /* when its first flow ends */
	bool is_stale; /* its due time may be wrong, and it is in that list */
	struct link in_stale;
};

static struct end *end_of(const struct link *link)
{
	return CONTAINER_OF(link, struct end, link);
}

void network_init(struct network *network, size_t senders, size_t receivers,
		  struct clock *clock)
{
	*network = (struct network){
		.clock = clock,
		.ports = xcalloc(senders + receivers, sizeof(struct port)),
		.senders = senders,
	};
	list_init(&network->stale_ports);
	list_init(&network->stale_routes);
	for (size_t i = 0; i < senders + receivers; i++) {
		list_init(&network->ports[i].routes);
		network->ports[i].level = INFINITY;
	}
}

void network_release(struct network *network)
{
	for (struct heap_node *node; (node = heap_pop(&network->routes));)
		free(CONTAINER_OF(node, struct route, due));
	pool_release(&network->spare_routes);
	free(network->ports);
}

/* Counts a route's work up to now. Call it before its flows or rate change. */
static void catch_up(struct route *route, int64_t now_ns)
{
	if (now_ns == route->updated_ns)
		return;
	if (now_ns == route->due.key) /* exact, despite rounding */
		route->work_ns = (double)route->flows.first->key;
	else
		route->work_ns +=
			route->rate * (double)(now_ns - route->updated_ns);
	route->updated_ns = now_ns;
}

/*
 * Returns the level that fills a port, and sets *left to the share of its speed
 * that far ports do not decide. Flows that those hold below an equal share
 * leave more for the rest, which may put others below it in turn.
 */
static double fair_level(const struct port *port, double *left)
{
	int64_t sharers = port->flows;

	*left = 1;
	while (sharers) {
		double level = *left / (double)sharers;
		int64_t earlier_sharers = sharers;
		double taken = 0;

		sharers = port->flows;
		list_for_each(link, &port->routes) {
			const struct end *end = end_of(link);
			int64_t flows = (int64_t)end->route->flows.count;

			if (end->far_port->level < level) {
				taken += end->far_port->level * (double)flows;
				sharers -= flows;
			}
		}
		if (sharers >= earlier_sharers)
			return level;
		*left = 1 - taken;
	}
	return INFINITY;
}

static void mark_port_stale(struct network *network, struct port *port)
{
	if (!port->is_stale)
		list_append(&network->stale_ports, &port->in_stale);
	port->is_stale = true;
}

static void mark_route_stale(struct network *network, struct route *route)
{
	if (!route->is_stale)
		list_append(&network->stale_routes, &route->in_stale);
	route->is_stale = true;
}

/* Corrects a port's level, and marks the routes and ports that this upsets. */
static void correct_level(struct network *network, struct port *port)
{
	double left;
	double level = fair_level(port, &left);
	double low = min_real(level, port->level);
	double high = max_real(level, port->level);

	port->level = level;
	port->allowance = level == INFINITY ? left : left * level_tolerance;
	if (low == high)
		return;
	list_for_each(link, &port->routes) {
		struct end *end = end_of(link);
		struct port *far = end->far_port;

		if (far->level <= low)
			continue;
		mark_route_stale(network, end->route);
		far->allowance -= (min_real(far->level, high) - low) *
				  (double)end->route->flows.count;
		if (far->allowance < 0)
			mark_port_stale(network, far);
	}
}

/*
 * Corrects levels until none is stale. This ends: the tightest of the ports
 * that are still changing depends on none of the others, so it stops changing.
 */
static void settle_levels(struct network *network)
{
	for (struct link *link; (link = list_shift(&network->stale_ports));) {
		struct port *port = CONTAINER_OF(link, struct port, in_stale);

		port->is_stale = false;
		correct_level(network, port);
	}
}

/* Rounds a duration. One that is too long stays just past the limit. */
static int64_t whole_ns(double ns)
{
	if (ns < 0)
		return 0;
	if (ns > (double)TIME_MAX_NS)
		return TIME_MAX_NS + 1;
	return (int64_t)(ns + 0.5);
}

/* Gives a route the rate that its ports allow, and times its first flow. */
static void retime(struct network *network, struct route *route)
{
	const struct heap_node *first = route->flows.first;
	int64_t now_ns = network->clock->now_ns;

	catch_up(route, now_ns);
	route->rate = min_real(route->ends[0].port->level,
			       route->ends[1].port->level);
	route->is_stale = false;

	double left_ns = ((double)first->key - route->work_ns) / route->rate;

	heap_set(&network->routes, &route->due, now_ns + whole_ns(left_ns),
		 first->tie);
}

/* Shares the links anew, after a change in the flows between these ports. */
static void reshare(struct network *network, struct port *sender,
		    struct port *receiver)
{
	correct_level(network, sender);
	correct_level(network, receiver);
	settle_levels(network);
	for (struct link *link; (link = list_shift(&network->stale_routes));)
		retime(network, CONTAINER_OF(link, struct route, in_stale));
	if (network->flows)
		clock_set(network->clock, &network->timer,
			  network->routes.first->key, TIMER_TRANSFER, 0);
	else
		clock_unset(network->clock, &network->timer);
}

/* Returns the route between two ports, and opens it if it has no flows yet. */
static struct route *route_between(struct network *network, struct port *sender,
				   struct port *receiver)
{
	list_for_each(link, &sender->routes)
		if (end_of(link)->far_port == receiver)
			return end_of(link)->route;

	struct route *route = pool_take(&network->spare_routes, sizeof(*route));

	*route = (struct route){
		.ends[0] = { .port = sender,
			     .far_port = receiver,
			     .route = route },
		.ends[1] = { .port = receiver,
			     .far_port = sender,
			     .route = route },
		.updated_ns = network->clock->now_ns,
	};
	if (list_empty(&sender->routes))
		network->busy_senders++;
	list_append(&sender->routes, &route->ends[0].link);
	list_append(&receiver->routes, &route->ends[1].link);
	return route;
}

static void close_route(struct network *network, struct route *route)
{
	heap_remove(&network->routes, &route->due);
	list_remove(&route->ends[0].link);
	list_remove(&route->ends[1].link);
	if (list_empty(&route->ends[0].port->routes))
		network->busy_senders--;
	pool_give(&network->spare_routes, route);
}

/* Follows up a change of 1 or -1 in the number of a route's flows. */
static void flows_changed(struct network *network, struct route *route,
			  int64_t change)
{
	struct port *sender = route->ends[0].port;
	struct port *receiver = route->ends[1].port;

	network->flows += change;
	sender->flows += change;
	receiver->flows += change;
	if (route->flows.count)
		mark_route_stale(network, route);
	else
		close_route(network, route);
	reshare(network, sender, receiver);
}

void network_send(struct network *network, struct flow *flow, size_t sender,
		  size_t receiver, int64_t alone_ns)
{
	struct route *route =
		route_between(network, &network->ports[sender],
			      &network->ports[network->senders + receiver]);

	catch_up(route, network->clock->now_ns);
	flow->route = route;
	heap_set(&route->flows, &flow->due, llround(route->work_ns) + alone_ns,
		 network->flows_sent++);
	flows_changed(network, route, 1);
}

void network_withdraw(struct network *network, struct flow *flow)
{
	struct route *route = flow->route;

	if (!route)
		return;
	catch_up(route, network->clock->now_ns);
	heap_remove(&route->flows, &flow->due);
	flow->route = NULL;
	flows_changed(network, route, -1);
}

struct flow *network_finish(struct network *network)
{
	struct heap_node *due = network->routes.first;

	INVARIANT(due && due->key == network->clock->now_ns);

	struct route *route = CONTAINER_OF(due, struct route, due);
	struct flow *flow = CONTAINER_OF(route->flows.first, struct flow, due);

	network_withdraw(network, flow);
	return flow;
}

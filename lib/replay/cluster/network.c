#include "replay/cluster/network.h"

#include "base/invariant.h"

/* The link of one sender or receiver. */
struct port {
	struct link routes; /* of struct end */

	/* These two are used only while share_out() runs. */
	double left;   /* the share of its speed that is not given out */
	int64_t flows; /* that have no rate yet */
};

/* One end of a route, as an entry in its port's list. */
struct end {
	struct port *port;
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
	int64_t next_ns;
	struct link link;
};

static struct route *route_of(const struct link *link)
{
	return CONTAINER_OF(link, struct route, link);
}

void network_init(struct network *network, size_t senders, size_t receivers,
		  struct clock *clock)
{
	*network = (struct network){
		.clock = clock,
		.ports = xcalloc(senders + receivers, sizeof(struct port)),
		.unfilled = xcalloc(senders + receivers, sizeof(struct port *)),
		.senders = senders,
	};
	list_init(&network->routes);
	for (size_t i = 0; i < senders + receivers; i++)
		list_init(&network->ports[i].routes);
}

void network_release(struct network *network)
{
	for (struct link *link; (link = list_shift(&network->routes));)
		free(route_of(link));
	pool_release(&network->spare_routes);
	free(network->unfilled);
	free(network->ports);
}

/* Counts each route's work up to now. Call it before the flows change. */
static void catch_up(struct network *network)
{
	int64_t now_ns = network->clock->now_ns;

	list_for_each(link, &network->routes) {
		struct route *route = route_of(link);

		if (now_ns == route->next_ns) /* exact, despite rounding */
			route->work_ns = (double)route->flows.first->key;
		else
			route->work_ns +=
				route->rate *
				(double)(now_ns - network->updated_ns);
	}
	network->updated_ns = now_ns;
}

/* Shares what the port has left equally among its flows without a rate. */
static void fill(struct port *port)
{
	double share = port->left / (double)port->flows;

	list_for_each(link, &port->routes) {
		struct route *route =
			CONTAINER_OF(link, struct end, link)->route;

		if (route->rate > 0)
			continue;
		route->rate = share;
		for (struct end *end = route->ends; end < route->ends + 2;
		     end++) {
			end->port->left -= share * (double)route->flows.count;
			end->port->flows -= (int64_t)route->flows.count;
		}
	}
}

/* Returns whether port a has less speed left for each flow than port b. */
static bool is_tighter(const struct port *a, const struct port *b)
{
	return a->left * (double)b->flows < b->left * (double)a->flows;
}

/*
 * Gives every route its max-min fair rate, by filling the tightest port first.
 */
static void share_out(struct network *network)
{
	struct port **unfilled = network->unfilled;
	size_t count = 0;

	list_for_each(link, &network->routes) {
		struct route *route = route_of(link);

		route->rate = 0;
		for (struct end *end = route->ends; end < route->ends + 2;
		     end++) {
			if (!end->port->flows)
				unfilled[count++] = end->port;
			end->port->left = 1;
			end->port->flows += (int64_t)route->flows.count;
		}
	}
	while (count) {
		struct port *tightest = NULL;
		size_t kept = 0;

		for (size_t i = 0; i < count; i++) {
			if (!unfilled[i]->flows)
				continue;
			unfilled[kept++] = unfilled[i];
			if (!tightest || is_tighter(unfilled[i], tightest))
				tightest = unfilled[i];
		}
		if (tightest)
			fill(tightest);
		count = kept;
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

/* Sets the rates, and times the next flow's end. Call it after any change. */
static void resume(struct network *network)
{
	int64_t next_ns = INT64_MAX;

	share_out(network);
	list_for_each(link, &network->routes) {
		struct route *route = route_of(link);
		double left_ns =
			((double)route->flows.first->key - route->work_ns) /
			route->rate;

		route->next_ns = network->updated_ns + whole_ns(left_ns);
		next_ns = min64(next_ns, route->next_ns);
	}
	if (network->flows)
		clock_set(network->clock, &network->timer, next_ns,
			  TIMER_TRANSFER, 0);
	else
		clock_unset(network->clock, &network->timer);
}

/* Returns the route between two ports, and opens it if it has no flows yet. */
static struct route *route_between(struct network *network, struct port *sender,
				   struct port *receiver)
{
	list_for_each(link, &sender->routes) {
		struct route *route =
			CONTAINER_OF(link, struct end, link)->route;

		if (route->ends[1].port == receiver)
			return route;
	}

	struct route *route = pool_take(&network->spare_routes, sizeof(*route));

	*route = (struct route){
		.ends[0] = { .port = sender, .route = route },
		.ends[1] = { .port = receiver, .route = route },
	};
	if (list_empty(&sender->routes))
		network->busy_senders++;
	list_append(&sender->routes, &route->ends[0].link);
	list_append(&receiver->routes, &route->ends[1].link);
	list_append(&network->routes, &route->link);
	return route;
}

static void close_route(struct network *network, struct route *route)
{
	list_remove(&route->link);
	list_remove(&route->ends[0].link);
	list_remove(&route->ends[1].link);
	if (list_empty(&route->ends[0].port->routes))
		network->busy_senders--;
	pool_give(&network->spare_routes, route);
}

void network_send(struct network *network, struct flow *flow, size_t sender,
		  size_t receiver, int64_t alone_ns)
{
	catch_up(network);
	flow->route =
		route_between(network, &network->ports[sender],
			      &network->ports[network->senders + receiver]);
	heap_set(&flow->route->flows, &flow->due,
		 llround(flow->route->work_ns) + alone_ns,
		 network->flows_sent++);
	network->flows++;
	resume(network);
}

void network_withdraw(struct network *network, struct flow *flow)
{
	struct route *route = flow->route;

	if (!route)
		return;
	catch_up(network);
	heap_remove(&route->flows, &flow->due);
	flow->route = NULL;
	network->flows--;
	if (!route->flows.count)
		close_route(network, route);
	resume(network);
}

struct flow *network_finish(struct network *network)
{
	struct heap_node *first = NULL;

	list_for_each(link, &network->routes) {
		const struct route *route = route_of(link);

		if (route->next_ns == network->clock->now_ns &&
		    (!first || route->flows.first->tie < first->tie))
			first = route->flows.first;
	}
	INVARIANT(first);

	struct flow *flow = CONTAINER_OF(first, struct flow, due);

	network_withdraw(network, flow);
	return flow;
}

#include "cluster/network.h"

#include "base/invariant.h"

/* One link, while its speed is being shared out. */
struct port {
	double left;   /* of 1 */
	int64_t flows; /* that have no rate yet */
};

/*
 * The flows between two ports all have one rate, so one counter of the work
 * done for each stands in for their own.
 */
struct route {
	struct port *ends[2];
	struct heap flows; /* by their due work */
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
	*network = (struct network){ clock,
				     .ports = xcalloc(senders + receivers,
						      sizeof(struct port)),
				     .senders = senders };
	list_init(&network->routes);
}

void network_release(struct network *network)
{
	for (struct link *link; (link = list_shift(&network->routes));)
		free(route_of(link));
	pool_release(&network->spare_routes);
	free(network->ports);
}

/* Comes before any change to the flows. */
static void catch_up(struct network *network)
{
	int64_t now_ns = network->clock->now_ns;

	list_for_each(link, &network->routes) {
		struct route *route = route_of(link);

		if (now_ns == route->next_ns) /* exactly, so that rounding
						 leaves no sliver */
			route->work_ns = (double)route->flows.first->key;
		else
			route->work_ns +=
				route->rate *
				(double)(now_ns - network->updated_ns);
	}
	network->updated_ns = now_ns;
}

static double fair_share(const struct route *route)
{
	return fmin(route->ends[0]->left / (double)route->ends[0]->flows,
		    route->ends[1]->left / (double)route->ends[1]->flows);
}

/* Gives their rates to the routes through the tightest link. False if all have
 * one. */
static bool fill_tightest(struct network *network)
{
	double least = INFINITY;

	list_for_each(link, &network->routes)
		if (route_of(link)->rate == 0)
			least = fmin(least, fair_share(route_of(link)));
	list_for_each(link, &network->routes) {
		struct route *route = route_of(link);

		if (route->rate > 0 || fair_share(route) > least * (1 + 1e-9))
			continue;
		route->rate = least;
		for (size_t end = 0; end < COUNT_OF(route->ends); end++) {
			route->ends[end]->left -=
				least * (double)route->flows.count;
			route->ends[end]->flows -= (int64_t)route->flows.count;
		}
	}
	return least < INFINITY;
}

static void share_out(struct network *network)
{
	list_for_each(link, &network->routes) {
		struct route *route = route_of(link);

		route->rate = 0;
		for (size_t end = 0; end < COUNT_OF(route->ends); end++) {
			route->ends[end]->left = 1;
			route->ends[end]->flows += (int64_t)route->flows.count;
		}
	}
	while (fill_tightest(network))
		;
}

/* Comes after any change: sets the rates, and times the next flow to be done.
 */
static void resume(struct network *network)
{
	int64_t next_ns = INT64_MAX;

	share_out(network);
	list_for_each(link, &network->routes) {
		struct route *route = route_of(link);
		double left_ns =
			((double)route->flows.first->key - route->work_ns) /
			route->rate;

		route->next_ns =
			network->updated_ns +
			llround(fmax(0,
				     fmin(left_ns, 1.1 * (double)TIME_MAX_NS)));
		next_ns = min64(next_ns, route->next_ns);
	}
	if (network->flows)
		clock_set(network->clock, &network->timer, next_ns,
			  TIMER_TRANSFER, 0);
	else
		clock_unset(network->clock, &network->timer);
}

static struct route *route_between(struct network *network, struct port *sender,
				   struct port *receiver)
{
	list_for_each(link, &network->routes)
		if (route_of(link)->ends[0] == sender &&
		    route_of(link)->ends[1] == receiver)
			return route_of(link);

	struct route *route = pool_take(&network->spare_routes, sizeof(*route));

	*route = (struct route){ { sender, receiver } };
	list_append(&network->routes, &route->link);
	return route;
}

void network_send(struct network *network, struct flow *flow, size_t sender,
		  size_t receiver, int64_t alone_ns)
{
	catch_up(network);
	flow->route =
		route_between(network, &network->ports[sender],
			      &network->ports[network->senders + receiver]);
	heap_set(&flow->route->flows, &flow->due,
		 llround(flow->route->work_ns) + alone_ns, network->tickets++);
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
	if (!route->flows.count) {
		list_remove(&route->link);
		pool_give(&network->spare_routes, route);
	}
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

/*
 * The round_robin policy takes the workers in turn, and moves on to their next
 * rank after each full round. A server that balances its own ranks takes the
 * one with the fewest unfinished requests instead, and of several the first
 * from the rank whose turn it is. A prefill server may draw one at random.
 * Like a Kubernetes Service, it has no breaker.
 */
#include "replay/cluster/router_policy.h"

static struct destination *choose_rank(struct router *router,
				       struct destination *ranks)
{
	struct destination *least = &ranks[router->next_rank];

	if (router->spec->rank_policy == RANKS_RANDOM_PREFILL &&
	    ranks->rank->role == ROLE_PREFILL)
		return &ranks[random_between(&router->random, 0,
					     (int64_t)router->ranks - 1)];
	if (router->spec->rank_policy != RANKS_LEAST_LOADED)
		return least;
	for (size_t i = 1; i < router->ranks; i++) {
		struct destination *other =
			&ranks[(router->next_rank + i) % router->ranks];

		if (other->load < least->load)
			least = other;
	}
	return least;
}

/* Gives the turn to the worker with this index, or starts the next round. */
static void pass_turn(struct router *router, size_t worker)
{
	router->next_worker = worker;
	if (worker < router->workers)
		return;
	router->next_worker = 0;
	if (++router->next_rank == router->ranks)
		router->next_rank = 0;
}

static struct destination *in_turn(struct router *router,
				   const struct prompt *prompt)
{
	(void)prompt;
	while (!router_is_available(router, router->next_worker))
		pass_turn(router, tournament_next(&router->absences,
						  router->next_worker, 0));

	struct destination *target = choose_rank(
		router, &router->targets[router->next_worker * router->ranks]);

	target->load++;
	pass_turn(router, router->next_worker + 1);
	return target;
}

static void left(struct visit *visit)
{
	visit->target->load--;
}

const struct router_ops round_robin_ops = { .choose = in_turn, .left = left };

/*
 * The round_robin policy takes the workers in turn, and moves on to their next
 * rank after each full round.
 */
#include "replay/cluster/router_policy.h"

static struct destination *in_turn(struct router *router,
				   const struct prompt *prompt)
{
	struct destination *target =
		&router->targets[router->next_worker * router->ranks +
				 router->next_rank];

	(void)prompt;
	if (++router->next_worker < router->workers)
		return target;
	router->next_worker = 0;
	if (++router->next_rank == router->ranks)
		router->next_rank = 0;
	return target;
}

const struct router_ops round_robin_ops = { .choose = in_turn };

/*
 * The least_loaded policy chooses the worker with the fewest unfinished
 * requests, and then the rank of that worker with the fewest.
 */
#include "replay/cluster/router_policy.h"

static void init(struct router *router)
{
	tournament_init(&router->worker_loads, router->workers);
}

static struct destination *least_loaded(struct router *router,
					const struct prompt *prompt)
{
	struct destination *first =
		router->targets +
		router->ranks * tournament_winner(&router->worker_loads);
	struct destination *least = first;

	(void)prompt;
	for (size_t i = 1; i < router->ranks; i++)
		if (first[i].load < least->load)
			least = &first[i];
	return least;
}

static void add_to_worker(const struct destination *target, double change)
{
	struct tournament *loads = &target->router->worker_loads;
	size_t worker = (size_t)target->worker->index;

	tournament_set(loads, worker, tournament_key(loads, worker) + change);
}

static void add_load(struct destination *target, int change)
{
	target->load += change;
	add_to_worker(target, change);
}

static void availability_changed(struct destination *target)
{
	if (target->rank == target->worker->ranks)
		add_to_worker(target, target->available ? -UNAVAILABLE_LOAD
							: UNAVAILABLE_LOAD);
}

static void placed(struct visit *visit, bool will_be_extended)
{
	(void)will_be_extended;
	add_load(visit->target, 1);
}

static void left(struct visit *visit)
{
	add_load(visit->target, -1);
}

const struct router_ops least_loaded_ops = {
	.init = init,
	.choose = least_loaded,
	.placed = placed,
	.left = left,
	.availability_changed = availability_changed,
	.breaker = MODEL_GATEWAY_BREAKER,
};

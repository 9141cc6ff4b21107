#include "replay/cluster/router_policy.h"
#include "replay/rank/offload_state.h"

static const struct router_ops *const policies[] = {
	[ROUTER_ROUND_ROBIN] = &round_robin_ops,
	[ROUTER_LEAST_LOADED] = &least_loaded_ops,
	[ROUTER_CACHE_AWARE] = &cache_aware_ops,
	[ROUTER_KV] = &kv_router_ops,
};

/* With so few targets, asking each cache costs less than keeping an index. */
enum {
	FEW_TARGETS = 8
};

/* Has the cache that the policy looks at report to the router's index. */
static void track_cache(struct destination *target)
{
	struct prefix_index *holders = target->router->holders;
	struct radix_cache *cache = target->sent_prompts ? target->sent_prompts
							 : &target->rank->cache;

	cache->holders = holders;
	cache->number = target_index(target);
	if (!target->sent_prompts && target->rank->offload)
		offload_report_to(target->rank, holders, cache->number);
}

void router_track_caches(struct router *router)
{
	if (router->count <= FEW_TARGETS || router->check)
		return;
	router->holders = xmalloc(sizeof(*router->holders));
	prefix_index_init(router->holders, router->count);
	for_each_target(target, router)
		track_cache(target);
}

void router_init(struct router *router, const struct router_spec *spec,
		 struct worker *workers, size_t count)
{
	size_t ranks = workers->rank_count;

	*router = (struct router){
		.spec = spec,
		.ops = policies[spec->policy],
		.targets = xcalloc(count * ranks, sizeof(struct destination)),
		.count = count * ranks,
		.workers = count,
		.ranks = ranks,
		.available_workers = count,
		.random = random_stream(0, (uint64_t)workers->ranks->role),
		.check = workers->context->check,
	};
	for (size_t i = 0; i < router->count; i++) {
		struct destination *target = &router->targets[i];

		target->router = router;
		target->worker = &workers[i / ranks];
		target->rank = &target->worker->ranks[i % ranks];
		target->available = true;
		target->overlap = UNSET;
	}
	tournament_init(&router->absences, count);
	if (router->ops->init)
		router->ops->init(router);
}

void router_release(struct router *router)
{
	for (size_t i = 0; i < router->count && router->targets[i].sent_prompts;
	     i++) {
		radix_release(router->targets[i].sent_prompts);
		free(router->targets[i].sent_prompts);
	}
	if (router->holders)
		prefix_index_release(router->holders);
	free(router->holders);
	tournament_release(&router->base_costs);
	tournament_release(&router->negated_loads);
	tournament_release(&router->loads);
	tournament_release(&router->worker_loads);
	tournament_release(&router->absences);
	free(router->targets);
}

void router_set_available(struct router *router, size_t worker, bool available)
{
	struct destination *ranks = &router->targets[worker * router->ranks];

	if (ranks->available == available)
		return;
	if (available)
		router->available_workers++;
	else
		router->available_workers--;
	tournament_set(&router->absences, worker, !available);
	for (size_t i = 0; i < router->ranks; i++) {
		ranks[i].available = available;
		if (router->ops->availability_changed)
			router->ops->availability_changed(&ranks[i]);
	}
}

struct breaker router_breaker(const struct router *router)
{
	return router->ops->breaker;
}

void router_note_reset(struct router *router, size_t worker)
{
	struct destination *ranks = &router->targets[worker * router->ranks];

	for (size_t i = 0; i < router->ranks; i++) {
		if (ranks[i].sent_prompts)
			radix_empty(ranks[i].sent_prompts);
		if (router->holders)
			track_cache(&ranks[i]);
	}
}

void router_place(struct router *router, struct visit *visit,
		  bool will_be_extended)
{
	struct destination *target =
		router->ops->choose(router, visit->request.prompt);

	visit->target = target;
	visit->worker = target->worker;
	visit->rank = target->rank;
	visit->overlap = target->overlap;
	if (router->ops->placed)
		router->ops->placed(visit, will_be_extended);
}

void router_note_prefill(struct visit *visit)
{
	const struct router_ops *ops = visit->target->router->ops;

	if (ops->prefilled)
		ops->prefilled(visit);
}

void router_note_exit(struct visit *visit)
{
	const struct router_ops *ops = visit->target->router->ops;

	if (ops->left)
		ops->left(visit);
}

#include "replay/cluster/tiers.h"

#include "base/invariant.h"
#include "replay/cluster/timeline.h"
#include "replay/rank/offload_state.h"

enum level {
	LEVEL_HOST,
	LEVEL_STORAGE,
	LEVELS
};

/* All the sites of one level. */
struct sites {
	VECTOR(struct site *) all;
	struct site *of_cluster; /* the one with SCOPE_CLUSTER, or NULL */
	struct tier_totals totals;
};

struct tiers {
	struct worker *workers;
	size_t worker_count;
	struct clock *clock;
	struct timer timer;
	struct lanes lanes;
	struct sites levels[LEVELS];
	VECTOR(struct way *) storage_ways;
	struct host_domain shared_host;
};

static struct tier_shape shape_of(const struct rank *rank,
				  const struct tier_spec *tier)
{
	const struct worker_spec *worker = rank->spec;
	const struct offload_spec *spec = worker->offload;
	bool has_checkpoints = rank->cache.needs_checkpoints;
	struct tier_shape shape = {
		.capacity_bytes = tier->bytes,
		.chunk = offload_chunk(spec, worker->kv.block_size),
		.token_bytes = spec->bytes_per_token,
		.window_token_bytes = spec->window_bytes_per_token,
		.state_bytes = spec->state_bytes,
		.window = has_checkpoints ? worker->kv.window : 0,
		.needs_state = has_checkpoints && kv_has_state(&worker->kv),
		.needs_next_token = rank->cache.needs_next_token,
	};

	/* What one rank has on its GPU is nothing to the others. */
	if (tier == &spec->host && tier->scope == SCOPE_RANK)
		shape.duplicates = (enum duplicate_rule)spec->duplicates;
	return shape;
}

/*
 * Returns the site of a level for a rank. before is that of its worker's
 * previous rank, or NULL.
 */
static struct site *site_for(struct tiers *tiers, enum level level,
			     const struct rank *rank, struct site *before)
{
	const struct offload_spec *offload = rank->spec->offload;
	const struct tier_spec *spec =
		level == LEVEL_HOST ? &offload->host : offload->storage;
	struct sites *sites = &tiers->levels[level];

	if (spec->scope == SCOPE_CLUSTER && sites->of_cluster)
		return sites->of_cluster;
	if (spec->scope == SCOPE_WORKER && before)
		return before;

	struct site *site = xmalloc(sizeof(*site));

	site->totals = &sites->totals;
	tier_init(&site->tier, shape_of(rank, spec));
	channel_init(&site->reads, &tiers->lanes, spec->read, spec->latency_ms,
		     &sites->totals.read);
	channel_init(&site->writes, &tiers->lanes, spec->write,
		     spec->latency_ms, &sites->totals.write);
	VECTOR_PUSH(sites->all, site);
	if (spec->scope == SCOPE_CLUSTER)
		sites->of_cluster = site;
	return site;
}

/* Returns a rank's way to storage, likewise. */
static struct way *storage_way_for(struct tiers *tiers, const struct rank *rank,
				   struct way *before)
{
	if (before && rank->spec->offload->storage->scope != SCOPE_RANK)
		return before;

	struct way *way = xmalloc(sizeof(*way));

	way_init(way, site_for(tiers, LEVEL_STORAGE, rank, NULL));
	VECTOR_PUSH(tiers->storage_ways, way);
	return way;
}

static void attach_worker(struct tiers *tiers, struct worker *worker)
{
	struct site *host = NULL;
	struct way *storage = NULL;

	for (size_t i = 0; i < worker->rank_count; i++) {
		struct rank *rank = &worker->ranks[i];

		host = site_for(tiers, LEVEL_HOST, rank, host);
		if (worker->spec->offload->storage)
			storage = storage_way_for(tiers, rank, storage);
		offload_attach(rank, host, storage, &tiers->clock->now_ns,
			       worker->order);
	}
}

static void on_copy(void *tiers, struct timer *timer)
{
	(void)timer;
	tiers_catch_up(tiers);
}

struct tiers *tiers_new(struct worker *workers, size_t count)
{
	struct tiers *tiers = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!workers[i].spec->offload)
			continue;
		if (!tiers) {
			tiers = xcalloc(1, sizeof(*tiers));
			tiers->workers = workers;
			tiers->worker_count = count;
			tiers->clock = workers->context->clock;
			clock_on(tiers->clock, TIMER_COPY, on_copy, tiers);
		}
		attach_worker(tiers, &workers[i]);
	}
	return tiers;
}

/* Has every worker plan again that passed over a request for a store. */
static void wake_for_store(struct tiers *tiers)
{
	for (size_t i = 0; i < tiers->worker_count; i++) {
		struct worker *worker = &tiers->workers[i];

		for (size_t j = 0;
		     worker->spec->offload && j < worker->rank_count; j++) {
			struct offload *offload = worker->ranks[j].offload;

			if (offload->awaits_store)
				worker_wake(worker);
			offload->awaits_store = false;
		}
	}
}

void tiers_reset_worker(struct tiers *tiers, struct worker *worker,
			bool for_good)
{
	const struct offload_spec *spec = worker->spec->offload;
	struct offload **lost = xcalloc(worker->rank_count, sizeof(void *));

	for (size_t i = 0; i < worker->rank_count; i++) {
		lost[i] = worker->ranks[i].offload;
		offload_abandon(lost[i]);
	}
	worker_reset(worker);
	for (size_t i = 0; i < worker->rank_count; i++) {
		struct site *host = lost[i]->host.site;
		struct way *storage = lost[i]->storage;

		offload_free(lost[i]);
		if (spec->host.scope != SCOPE_CLUSTER)
			tier_empty(&host->tier);
		if (for_good && storage &&
		    spec->storage->scope != SCOPE_CLUSTER)
			tier_empty(&storage->site->tier);
		offload_attach(&worker->ranks[i], host, storage,
			       &tiers->clock->now_ns, worker->order);
	}
	free(lost);
	wake_for_store(tiers);
}

/* Handles a move that has ended, or whose request's patience has. */
static void handle(struct tiers *tiers, struct move *move)
{
	struct worker *worker = &tiers->workers[move->offload->worker];
	struct timeline *timeline = worker->context->timeline;

	if (move->request)
		worker_wake(worker);
	if (move->copy.lane)
		return;
	if (move->is_awaited)
		wake_for_store(tiers);
	if (timeline)
		timeline_copy(timeline, worker, move);
	offload_finish(move);
}

/* Ends the copies due by limit_ns. The clock shows each one's own time. */
static void run_until(struct tiers *tiers, int64_t limit_ns)
{
	int64_t now_ns = tiers->clock->now_ns;

	for (int64_t next_ns;
	     (next_ns = lanes_next_ns(&tiers->lanes)) != UNSET &&
	     next_ns <= limit_ns;) {
		tiers->clock->now_ns = next_ns;

		struct copy *copy = lanes_step(&tiers->lanes);

		if (copy)
			handle(tiers, CONTAINER_OF(copy, struct move, copy));
	}
	tiers->clock->now_ns = now_ns;
}

void tiers_catch_up(struct tiers *tiers)
{
	run_until(tiers, tiers->clock->now_ns);
}

void tiers_set_timer(struct tiers *tiers, bool has_jobs)
{
	int64_t next_ns = lanes_next_ns(&tiers->lanes);

	if (!has_jobs || next_ns == UNSET)
		clock_unset(tiers->clock, &tiers->timer);
	else
		clock_set(tiers->clock, &tiers->timer, next_ns, TIMER_COPY, 0);
}

void tiers_launch(struct worker *worker, struct flight *flight)
{
	struct pass_times times = {
		.gpu_free_ns = worker->context->clock->now_ns,
		.compute_ns = UNSET,
	};
	int64_t delay_ns = 0;

	if (worker->in_flight)
		times.gpu_free_ns =
			worker_flight(worker, worker->in_flight - 1)->end_ns;
	if (flight) {
		times.start_ns = flight->start_ns;
		times.compute_ns =
			flight->first_stage_end_ns - flight->start_ns;
	}
	for (size_t i = 0; i < worker->rank_count; i++)
		delay_ns =
			max64(delay_ns,
			      offload_launch(worker->ranks[i].offload, times));
	if (flight) {
		flight->first_stage_end_ns += delay_ns;
		flight->end_ns += delay_ns;
		worker->ranks->offload->host.site->totals->stall_ms +=
			ms_from_ns(delay_ns);
	}
	for (size_t i = 0; i < worker->rank_count; i++)
		offload_send_rest(worker->ranks[i].offload,
				  flight ? flight->end_ns : times.gpu_free_ns);
}

bool tiers_are_copying(const struct worker *worker)
{
	for (size_t i = 0; worker->spec->offload && i < worker->rank_count; i++)
		if (worker->ranks[i].offload->moves ||
		    worker->ranks[i].offload->awaits_store)
			return true;
	return false;
}

/* Ends every copy, sent or not, of a deployment that has no job. */
static void drain(struct tiers *tiers)
{
	for (size_t i = 0; i < tiers->worker_count; i++)
		if (tiers->workers[i].spec->offload)
			tiers_launch(&tiers->workers[i], NULL);
	run_until(tiers, INT64_MAX);
}

void tiers_restart(struct tiers *tiers)
{
	drain(tiers);
	for (size_t i = 0; i < tiers->worker_count; i++) {
		const struct worker *worker = &tiers->workers[i];

		for (size_t j = 0;
		     worker->spec->offload && j < worker->rank_count; j++)
			worker->ranks[j].offload->ready_ns = 0;
	}
	for (struct sites *sites = tiers->levels;
	     sites < tiers->levels + LEVELS; sites++) {
		sites->totals = (struct tier_totals){ 0 };
		for (size_t i = 0; i < sites->all.count; i++)
			sites->all.items[i]->tier.evicted_tokens = 0;
	}
}

/* Returns the blocks of a tier, in which windows and states count as tokens. */
static struct host_domain blocks_of(const struct tier *tier)
{
	const struct tier_shape *shape = &tier->shape;

	return (struct host_domain){
		.capacity_blocks = shape->capacity_bytes /
				   max64(1, shape->token_bytes) / shape->chunk,
		.resident_blocks = (tier->held_tokens - tier->arriving_tokens) /
				   shape->chunk,
		.used_blocks = tier->held_tokens / shape->chunk,
	};
}

/* Completes a level's totals, and returns them, or NULL if it has no site. */
static struct tier_totals *sum_sites(struct sites *sites)
{
	struct tier_totals *totals = &sites->totals;

	for (size_t i = 0; i < sites->all.count; i++) {
		const struct tier *tier = &sites->all.items[i]->tier;
		struct host_domain blocks = blocks_of(tier);

		totals->evictions += tier->evicted_tokens / tier->shape.chunk;
		totals->capacity_blocks +=
			min64(blocks.capacity_blocks,
			      INT64_MAX - totals->capacity_blocks);
		totals->resident_blocks += blocks.resident_blocks;
		totals->pending_blocks +=
			blocks.used_blocks - blocks.resident_blocks;
	}
	return sites->all.count ? totals : NULL;
}

void tiers_totals(struct tiers *tiers, struct totals *totals)
{
	const struct site *shared = tiers->levels[LEVEL_HOST].of_cluster;

	drain(tiers);
	totals->g2_offload = sum_sites(&tiers->levels[LEVEL_HOST]);
	totals->g3_offload = sum_sites(&tiers->levels[LEVEL_STORAGE]);
	if (!shared)
		return;
	tiers->shared_host = blocks_of(&shared->tier);
	totals->g2_domains =
		(struct host_domains){ .items = &tiers->shared_host,
				       .count = 1 };
}

static void release_sites(struct sites *sites)
{
	for (size_t i = 0; i < sites->all.count; i++) {
		struct site *site = sites->all.items[i];

		INVARIANT(!site->tier.pins && !site->tier.arriving_tokens);
		tier_release(&site->tier);
		free(site);
	}
	free(sites->all.items);
}

void tiers_free(struct tiers *tiers)
{
	drain(tiers);
	for (size_t i = 0; i < tiers->worker_count; i++) {
		const struct worker *worker = &tiers->workers[i];

		for (size_t j = 0;
		     worker->spec->offload && j < worker->rank_count; j++)
			offload_free(worker->ranks[j].offload);
	}
	release_sites(&tiers->levels[LEVEL_HOST]);
	release_sites(&tiers->levels[LEVEL_STORAGE]);
	for (size_t i = 0; i < tiers->storage_ways.count; i++)
		free(tiers->storage_ways.items[i]);
	free(tiers->storage_ways.items);
	free(tiers);
}

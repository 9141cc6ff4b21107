/* These are the copies of a rank's offload, and what they cost its passes. */
#include "base/invariant.h"
#include "replay/rank/kv.h"
#include "replay/rank/offload_state.h"

/* vLLM counts the uses of this many chunks for its store_threshold. */
enum {
	SEEN_CHUNKS = 64000
};

void way_init(struct way *way, struct site *site)
{
	way->site = site;
	lane_init(&way->reads, &site->reads);
	lane_init(&way->writes, &site->writes);
}

/*
 * A write-back ends a stretch, so pages are written a few at a time and not one
 * by one. The total is the same, and a batch is too small to show in a result:
 * at most a millisecond of copying, and 1/512 of the cache.
 */
static int64_t write_back_batch(const struct worker_spec *worker)
{
	const struct offload_spec *spec = worker->offload;
	double bytes = link_speed(spec->host.write, 1) * NS_PER_MS;
	double tokens = fmin(bytes / (double)max64(1, spec->bytes_per_token),
			     (double)worker->kv.tokens / 512);

	return round_down((int64_t)tokens, worker->kv.block_size);
}

void offload_attach(struct rank *rank, struct site *host, struct way *storage,
		    const int64_t *now_ns, int64_t worker)
{
	struct offload *offload = xmalloc(sizeof(*offload));
	int64_t chunk = host->tier.shape.chunk;

	*offload = (struct offload){ .spec = rank->spec->offload,
				     .rank = rank,
				     .now_ns = now_ns,
				     .worker = worker,
				     .storage = storage };
	way_init(&offload->host, host);
	tier_init(&offload->seen,
		  (struct tier_shape){ .capacity_bytes = SEEN_CHUNKS * chunk,
				       .chunk = chunk,
				       .token_bytes = 1 });
	list_init(&offload->unsent_stores);
	list_init(&offload->unsent_loads);
	list_init(&offload->loading);
	list_init(&offload->loaded);
	rank->offload = offload;
	rank->cache.evicting = offload_evicting;
	if (offload->spec->write_policy == WRITE_BACK)
		rank->cache.evicts_ahead = write_back_batch(rank->spec);
}

void offload_free(struct offload *offload)
{
	INVARIANT(!offload->moves && !offload->prefetching_bytes);
	INVARIANT(list_empty(&offload->loading) &&
		  list_empty(&offload->loaded));
	tier_release(&offload->seen);
	pool_release(&offload->spare_moves);
	free(offload);
}

struct offload_progress *offload_progress_of(struct request *request)
{
	if (!request->offload) {
		request->offload = xmalloc(sizeof(*request->offload));
		*request->offload =
			(struct offload_progress){ .request = request,
						   .passed_over_ns = UNSET };
	}
	return request->offload;
}

struct move *move_new(struct offload *offload, enum move_kind kind,
		      struct prompt *prompt, int64_t from, int64_t to)
{
	struct move *move = pool_take(&offload->spare_moves, sizeof(*move));

	*move = (struct move){ .kind = kind,
			       .offload = offload,
			       .prompt = prompt ? prompt_retain(prompt) : NULL,
			       .from = from,
			       .to = to };
	offload->moves++;
	return move;
}

void move_free(struct move *move)
{
	struct offload *offload = move->offload;

	if (move->on_host)
		tier_unpin(&offload->host.site->tier, move->on_host);
	if (move->in_storage)
		tier_unpin(&offload->storage->site->tier, move->in_storage);
	prompt_release(move->prompt);
	offload->moves--;
	pool_give(&offload->spare_moves, move);
}

void move_between_tiers(struct move *move)
{
	const struct offload *offload = move->offload;
	bool reads = move->kind == MOVE_PREFETCH;
	struct site *site = reads ? offload->host.site : offload->storage->site;
	const struct tier_node *source =
		reads ? move->in_storage : move->on_host;
	struct tier_node *below = reads ? move->on_host : move->in_storage;
	struct tier_gain gain = tier_fill(&site->tier, below, move->from, move,
					  offload->worker);

	move->copy.bytes = gain.bytes;
	for (; source->parent && source->end > move->from;
	     source = source->parent)
		if (source->window || source->state)
			move->copy.bytes +=
				tier_keep(&site->tier, &below,
					  (struct checkpoint_parts){
						  .from = source->parent->end,
						  .to = source->end,
						  .window = source->window,
						  .state = source->state });
	move->from = min64(gain.from, gain.to);
	move->to = gain.to;
}

void offload_finish(struct move *move)
{
	if (move->kind == MOVE_STORE)
		store_finish(move);
	else if (move->kind == MOVE_WRITE)
		tier_publish(&move->offload->storage->site->tier,
			     move->in_storage, move, INT64_MAX);
	else if (move->kind == MOVE_LOAD_ASIDE)
		load_aside_finish(move);
	else if (move->kind == MOVE_PREFETCH)
		prefetch_finish(move, 1);
	move_free(move);
}

static struct move *move_of(const struct link *link)
{
	return CONTAINER_OF(link, struct move, copy.link);
}

/* Frees a move that no request waits for, and the room that it was given. */
static void abandon(struct move *move)
{
	const struct offload *offload = move->offload;

	if (move->kind == MOVE_STORE)
		tier_publish(&offload->host.site->tier, move->on_host, move, 0);
	else if (move->kind == MOVE_WRITE)
		tier_publish(&offload->storage->site->tier, move->in_storage,
			     move, 0);
	move_free(move);
}

static void abandon_lane(struct lane *lane, int64_t now_ns)
{
	while (!list_empty(&lane->copies)) {
		struct move *move = move_of(lane->copies.previous);

		copy_cancel(&move->copy, now_ns);
		abandon(move);
	}
}

void offload_abandon(struct offload *offload)
{
	for (struct link *link; (link = list_shift(&offload->unsent_stores)) ||
				(link = list_shift(&offload->unsent_loads));)
		abandon(move_of(link));
	abandon_lane(&offload->host.reads, *offload->now_ns);
	abandon_lane(&offload->host.writes, *offload->now_ns);
	if (offload->storage)
		abandon_lane(&offload->storage->writes, *offload->now_ns);
}

static void send(struct lane *lane, struct move *move, int64_t not_before_ns)
{
	move->copy.not_before_ns = not_before_ns;
	lane_send(lane, &move->copy, *move->offload->now_ns);
}

/* Sends the stores of earlier passes, and any that the new one waits for. */
static void send_earlier_stores(struct offload *offload, int64_t gpu_free_ns)
{
	const struct rank *rank = offload->rank;

	while (!list_empty(&offload->unsent_stores)) {
		struct move *store = move_of(offload->unsent_stores.next);

		if (store->pass == rank->planned &&
		    store->number > offload->awaited_store)
			return;
		list_remove(&store->copy.link);
		send(&offload->host.writes, store,
		     store->pass > rank->observed ? gpu_free_ns : 0);
	}
}

/* Moves ready_ns to the end of the last awaited store that is unfinished. */
static void await_stores(struct offload *offload)
{
	const struct move *last = NULL;

	if (!offload->awaited_store)
		return;
	list_for_each(link, &offload->host.writes.copies) {
		if (move_of(link)->number > offload->awaited_store)
			break;
		if (move_of(link)->kind == MOVE_STORE)
			last = move_of(link);
	}
	if (last)
		offload->ready_ns =
			max64(offload->ready_ns,
			      copy_forecast_ns(&last->copy, *offload->now_ns));
	offload->awaited_store = 0;
}

/* Sends what the pass evicts or swaps out, and returns when that will end. */
static int64_t copy_out(struct offload *offload, int64_t begin_ns)
{
	if (!offload->out_bytes)
		return begin_ns;

	struct move *move = move_new(offload, MOVE_OUT, NULL, 0, 0);

	move->copy.bytes = offload->out_bytes;
	offload->out_bytes = 0;
	send(&offload->host.writes, move, begin_ns);
	return copy_forecast_ns(&move->copy, *offload->now_ns);
}

/*
 * Sends the unsent loads of one kind, and returns when the last will end, or
 * begin_ns if there is none.
 */
static int64_t send_loads(struct offload *offload, enum move_kind kind,
			  int64_t begin_ns)
{
	const struct link *loads = &offload->unsent_loads;
	const struct move *last = NULL;

	for (struct link *link = loads->next; link != loads;) {
		struct move *load = move_of(link);

		link = link->next;
		if (load->kind != kind)
			continue;
		list_remove(&load->copy.link);
		send(&offload->host.reads, load, begin_ns);
		last = load;
	}
	if (!last || kind == MOVE_LOAD_ASIDE)
		return begin_ns;
	return copy_forecast_ns(&last->copy, *offload->now_ns);
}

/*
 * Returns the delay of a pass. Its copies go out and then in, because a load
 * may fill the very pages that are being emptied. With LOAD_AHEAD and
 * LOAD_LAYERS they run beside the passes in flight. With the latter, the first
 * layer needs only its own share, and the last computes after the load ends.
 */
static int64_t copy_for_pass(struct offload *offload, struct pass_times times)
{
	const struct offload_spec *spec = offload->spec;
	bool layered = spec->load_wait == LOAD_LAYERS;
	bool at_once = layered || spec->load_wait == LOAD_AHEAD;
	int64_t begin_ns = at_once ? *offload->now_ns : times.start_ns;
	int64_t out_ns = max64(offload->ready_ns, copy_out(offload, begin_ns));
	int64_t in_ns = send_loads(offload, MOVE_IN, out_ns);
	int64_t start_ns = in_ns;

	offload->in_bytes = 0;
	if (layered && in_ns > out_ns)
		start_ns = max64(out_ns + (in_ns - out_ns) / spec->layers,
				 in_ns + times.compute_ns / spec->layers -
					 times.compute_ns);
	return max64(0, start_ns - times.start_ns);
}

int64_t offload_launch(struct offload *offload, struct pass_times times)
{
	int64_t delay_ns = 0;

	send_earlier_stores(offload, times.gpu_free_ns);
	await_stores(offload);
	if (times.compute_ns != UNSET) {
		delay_ns = copy_for_pass(offload, times);
	} else {
		offload->ready_ns = max64(offload->ready_ns,
					  copy_out(offload, *offload->now_ns));
		offload->ready_ns =
			send_loads(offload, MOVE_IN, offload->ready_ns);
		offload->in_bytes = 0;
	}
	return delay_ns;
}

void offload_send_rest(struct offload *offload, int64_t end_ns)
{
	for (struct link *link; (link = list_shift(&offload->unsent_stores));)
		send(&offload->host.writes, move_of(link), end_ns);
	send_loads(offload, MOVE_LOAD_ASIDE, max64(end_ns, offload->ready_ns));
}

void offload_await_stores(struct rank *rank)
{
	rank->offload->awaited_store = rank->offload->stores;
}

int64_t offload_quiet_steps(const struct rank *rank, int64_t steps)
{
	const struct offload *offload = rank->offload;
	const struct running *running = rank->running;
	/* SGLang evicts ahead, for a page more for each row. */
	int64_t spare = kv_free_tokens(rank);

	if (offload->spec->write_policy != WRITE_BACK && !offload->moves)
		return steps;
	if (rank->cache.eviction == EVICT_LEAVES)
		spare -= running->riders * kv_page(rank);
	while (steps && running_growth(running, steps) > spare)
		steps /= 2;
	return steps;
}

int64_t offload_audit(struct rank *rank, struct radix_node **held,
		      size_t *count)
{
	struct offload *offload = rank->offload;
	const struct link *lists[] = { &offload->loading, &offload->loaded };
	int64_t tokens = 0;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		list_for_each(link, lists[i]) {
			const struct offload_progress *progress = CONTAINER_OF(
				link, struct offload_progress, aside);

			INVARIANT(progress->request->phase == PHASE_WAITING);
			held[(*count)++] = progress->locked;
			if (progress->load)
				tokens += progress->load->to -
					  progress->load->from;
		}
	}
	tier_check(&offload->host.site->tier);
	if (offload->storage)
		tier_check(&offload->storage->site->tier);
	return tokens;
}

#include "replay/rank/checkpoints.h"

/* Returns the start of the page in which the window before position starts. */
static int64_t window_start(const struct kv_spec *kv, int64_t position)
{
	return round_down(max64(0, position - kv->window), kv->block_size);
}

/* Returns the start of the first whole page of the request's last window. */
static int64_t pin_start(const struct kv_spec *kv,
			 const struct request *request)
{
	return round_up(max64(0, request->longest - kv->window),
			kv->block_size);
}

struct radix_node *checkpoints_find(const struct rank *rank,
				    struct request *request,
				    struct radix_node *matched)
{
	const struct kv_spec *kv = &rank->cache.spec;
	struct radix_node *node = matched;
	struct radix_node *found = NULL;

	for (; node->parent; node = node->parent) {
		if (kv->window && !node->keeps->window.present)
			found = NULL;
		else if (!found &&
			 (node->keeps->state.present || !kv_has_state(kv)))
			found = node;
		if (found && found->end - node->parent->end >= kv->window)
			break;
	}
	request->checkpoints.junction =
		round_down(matched->end, kv_checkpoint_grain(kv));
	return found ? found : node;
}

int64_t checkpoints_shared(const struct rank *rank,
			   const struct request *request,
			   const struct radix_node *prefix)
{
	int64_t from = pin_start(&rank->cache.spec, request);
	int64_t tokens = 0;

	for (; prefix->end > from; prefix = prefix->parent)
		if (prefix->keeps->window.pins)
			tokens +=
				prefix->end - max64(from, prefix->parent->end);
	return radix_window_cost(&rank->cache, tokens);
}

/* Returns the request's private memory in the pool that windows take. */
static int64_t *private_window(const struct rank *rank, struct request *request)
{
	if (rank->cache.spec.window_pool_tokens)
		return &request->extra.window_tokens;
	return &request->extra.tokens;
}

/*
 * Makes a keep the newest, and first adds it if it is absent. It stays absent
 * if running requests leave no room for it.
 */
static void refresh(struct radix_cache *cache, struct keep_store *store,
		    struct keep *keep, int64_t cost)
{
	if (keep->present) {
		keep_touch(store, keep, ++cache->clock);
	} else if (cost <= room_available(store->room)) {
		radix_make_room(cache, store, cost);
		keep_add(store, keep, cost, ++cache->clock);
	}
}

/* Caches the recurrent state at the end of a locked node. */
static void keep_state(struct radix_cache *cache, struct radix_node *node)
{
	node->had_state = true;
	refresh(cache, &cache->states, &node->keeps->state,
		cache->spec.state_slots ? 1 : cache->spec.state_tokens);
}

/* Caches the window layers' KV for positions [from, to) of a locked path. */
static void keep_window(struct rank *rank, struct radix_node *below,
			int64_t from, int64_t to)
{
	struct radix_cache *cache = &rank->cache;

	radix_list_range(cache, below, from, to);
	for (size_t i = cache->path.count; i--;) {
		struct radix_node *node = cache->path.items[i];

		node->had_window = true;
		refresh(cache, &cache->windows, &node->keeps->window,
			radix_window_cost(cache, radix_own_tokens(node)));
	}
}

/*
 * Pins the request's last window up to a position, in place of as much private
 * memory. If that memory is allocated, it is freed, and so there is room for
 * any part of the window that is not yet cached.
 */
static void pin_window(struct rank *rank, struct request *request, int64_t to,
		       bool allocated)
{
	struct radix_cache *cache = &rank->cache;

	radix_list_range(cache, request->cached, request->checkpoints.pinned_to,
			 to);
	for (size_t i = cache->path.count; i--;) {
		struct radix_node *node = cache->path.items[i];
		int64_t cost = radix_window_cost(cache, radix_own_tokens(node));

		*private_window(rank, request) -= cost;
		if (allocated)
			cache->windows.room->free += cost;
		node->had_window = true;
		refresh(cache, &cache->windows, &node->keeps->window, cost);
		keep_pin(&cache->windows, &node->keeps->window);
		request->checkpoints.pinned_to = node->end;
	}
}

/*
 * Returns how much more than a window is saved. Where a checkpoint may be at a
 * prompt's very end, the same prompt has to resume a page earlier.
 */
static int64_t slack(const struct kv_spec *kv)
{
	if (kv->checkpoints == CHECKPOINTS_CHUNK_ENDS ||
	    kv->checkpoints == CHECKPOINTS_EACH_CHUNK)
		return kv->block_size;
	return 0;
}

/* Saves the window before a position, and the state at it. */
static void save_at(struct rank *rank, struct request *request,
		    int64_t position)
{
	struct radix_cache *cache = &rank->cache;
	const struct kv_spec *kv = &cache->spec;

	if (kv->window) {
		keep_window(rank, request->cached,
			    window_start(kv, position - slack(kv)),
			    min64(position, pin_start(kv, request)));
		pin_window(rank, request, position, true);
	}
	if (kv_has_state(kv)) {
		struct radix_node *node =
			radix_cut(cache, request->cached, position);

		if (!node->keeps->state.present)
			node->keeps->state_saved_by = request->chunk_pass;
		keep_state(cache, node);
	}
}

void checkpoints_resume(struct rank *rank, struct request *request)
{
	struct radix_cache *cache = &rank->cache;
	struct radix_node *prefix = request->cached;
	struct checkpoint_progress *progress = &request->checkpoints;

	progress->saved_to = prefix->end;
	progress->prefill_end = request_sequence(request);
	progress->pinned_to = pin_start(&cache->spec, request);
	if (cache->spec.window) {
		keep_window(rank, request->cached,
			    window_start(&cache->spec, prefix->end),
			    prefix->end);
		pin_window(rank, request, prefix->end, false);
	}
	if (prefix->keeps->state.present)
		keep_touch(&cache->states, &prefix->keeps->state,
			   ++cache->clock);
}

void checkpoints_restore(struct rank *rank, struct radix_node *loaded)
{
	const struct kv_spec *kv = &rank->cache.spec;

	if (kv->window)
		keep_window(rank, loaded, window_start(kv, loaded->end),
			    loaded->end);
	if (kv_has_state(kv))
		keep_state(&rank->cache, loaded);
}

/* Returns the last position of a prefill at which another could resume. */
static int64_t last_boundary(const struct kv_spec *kv, int64_t length)
{
	return round_down(length - 1, kv_checkpoint_grain(kv));
}

/* Saves a checkpoint at a position if that is within (from, to]. */
static void save_within(struct rank *rank, struct request *request,
			int64_t position, int64_t from, int64_t to)
{
	if (from < position && position <= to)
		save_at(rank, request, position);
}

static void save_everywhere(struct rank *rank, struct request *request,
			    int64_t from, int64_t to)
{
	const struct kv_spec *kv = &rank->cache.spec;
	int64_t step = kv_checkpoint_grain(kv);
	int64_t last = round_down(to, step);

	if (kv_has_state(kv))
		for (int64_t at = round_up(from + 1, step); at < last;
		     at += step)
			save_at(rank, request, at);
	else
		keep_window(
			rank, request->cached, round_down(from, step),
			min64(window_start(kv, last), pin_start(kv, request)));
	save_within(rank, request, last, from, to);
}

/* Saves what the engine keeps of the chunk of positions [from, to). */
static void save_chunk(struct rank *rank, struct request *request, int64_t from,
		       int64_t to)
{
	const struct kv_spec *kv = &rank->cache.spec;
	int64_t junction = request->checkpoints.junction;
	int64_t last = round_down(to, kv_checkpoint_grain(kv));
	int64_t boundary = last_boundary(kv, request->checkpoints.prefill_end);

	switch ((enum checkpoint_rule)kv->checkpoints) {
	case CHECKPOINTS_EVERYWHERE:
		save_everywhere(rank, request, from, to);
		break;
	case CHECKPOINTS_PASS_ENDS:
		if (last == to)
			save_at(rank, request, to);
		break;
	case CHECKPOINTS_CHUNK_ENDS:
		save_within(rank, request, last, from, to);
		break;
	case CHECKPOINTS_EACH_CHUNK:
	case CHECKPOINTS_CUT_AT_JUNCTION:
		save_within(rank, request,
			    from < junction ? min64(junction, last) : last,
			    from, to);
		break;
	case CHECKPOINTS_INSIDE_PASS:
	case CHECKPOINTS_BOUNDARIES:
		save_within(rank, request, junction, from, to);
		save_within(rank, request, boundary, from, to);
		break;
	case CHECKPOINTS_PROMPT_END:
		save_within(rank, request, boundary, from, to);
		break;
	case CHECKPOINTS_FREE:
		break;
	}
}

void checkpoints_save(struct rank *rank, struct request *request,
		      int64_t computed)
{
	const struct kv_spec *kv = &rank->cache.spec;
	struct checkpoint_progress *progress = &request->checkpoints;
	int64_t prefilled = min64(computed, progress->prefill_end);

	/* A decode rank is sent only the last state, which it then updates. */
	if (progress->saved_to < prefilled &&
	    !(rank->role == ROLE_DECODE && kv_has_state(kv)))
		save_chunk(rank, request, progress->saved_to, prefilled);
	progress->saved_to = max64(progress->saved_to, prefilled);
	if (kv->reply_checkpoint_tokens)
		save_within(rank, request,
			    round_down(computed,
				       round_up(kv->reply_checkpoint_tokens,
						kv->block_size)),
			    progress->prefill_end, computed);
}

void checkpoints_leave(struct rank *rank, struct request *request)
{
	struct radix_cache *cache = &rank->cache;

	radix_list_range(cache, request->cached,
			 pin_start(&cache->spec, request),
			 request->checkpoints.pinned_to);
	for (size_t i = cache->path.count; i--;) {
		struct keep *window = &cache->path.items[i]->keeps->window;

		*private_window(rank, request) += window->cost;
		keep_unpin(&cache->windows, window, ++cache->clock);
	}
}

bool checkpoints_cut_chunks(const struct rank *rank)
{
	const struct kv_spec *kv = &rank->cache.spec;

	return rank->cache.needs_checkpoints && kv_has_state(kv) &&
	       rank->spec->scheduler.chunked_prefill &&
	       (kv->checkpoints == CHECKPOINTS_INSIDE_PASS ||
		kv->checkpoints == CHECKPOINTS_BOUNDARIES ||
		kv->checkpoints == CHECKPOINTS_PROMPT_END ||
		kv->checkpoints == CHECKPOINTS_CUT_AT_JUNCTION);
}

/* Returns stop if it is inside the chunk from start to end, or else end. */
static int64_t stop_at(int64_t stop, int64_t start, int64_t end)
{
	return start < stop && stop < end ? stop : end;
}

/*
 * Returns where SGLang ends a chunk: at the junction, if there is a checkpoint
 * after that for which no later chunk would be left.
 */
static int64_t end_at_junction(const struct kv_spec *kv,
			       const struct request *request, int64_t start,
			       int64_t end)
{
	int64_t junction = request->checkpoints.junction;
	int64_t latest = request_sequence(request) - kv_checkpoint_grain(kv);

	if (junction <= latest && end > latest)
		return stop_at(junction, start, end);
	return end;
}

/* Returns where vLLM ends a chunk, as _mamba_block_aligned_split() does. */
static int64_t end_at_boundary(const struct rank *rank,
			       const struct request *request, int64_t start,
			       int64_t end)
{
	const struct kv_spec *kv = &rank->cache.spec;
	int64_t step = kv_checkpoint_grain(kv);
	int64_t budget = rank->spec->scheduler.max_batched_tokens;

	if (rank->spec->speculation)
		budget -= rank->spec->speculation->budget_tokens;
	/* A budget that can never hold a whole step is used as it is. */
	if (end < request_sequence(request) &&
	    (round_down(end, step) > start || step <= budget))
		end = round_down(end, step);
	if (kv->checkpoints != CHECKPOINTS_INSIDE_PASS ||
	    end < request_sequence(request)) {
		end = stop_at(round_up(start, step), start, end);
		end = stop_at(last_boundary(kv, request_sequence(request)),
			      start, end);
	}
	if (kv->checkpoints != CHECKPOINTS_PROMPT_END)
		end = stop_at(request->checkpoints.junction, start, end);
	return max64(start, end);
}

int64_t checkpoints_cut_chunk(const struct rank *rank,
			      const struct request *request, int64_t start,
			      int64_t tokens)
{
	const struct kv_spec *kv = &rank->cache.spec;

	if (kv->checkpoints == CHECKPOINTS_CUT_AT_JUNCTION)
		return end_at_junction(kv, request, start, start + tokens) -
		       start;
	return end_at_boundary(rank, request, start, start + tokens) - start;
}

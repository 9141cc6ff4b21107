#include "replay/rank/kv.h"

#include "base/invariant.h"

void kv_usage_add(struct kv_usage *total, const struct rank *rank)
{
	total->held_tokens += rank->cache.spec.tokens - kv_available(rank);
	total->cached_tokens += rank->cache.cached_tokens;
	total->evicted_tokens += rank->cache.evicted_tokens;
}

/* Returns how many of the request's positions have pages, cached or private. */
static int64_t allocated_positions(const struct rank *rank,
				   const struct request *request)
{
	int64_t kv_tokens =
		request->phase == PHASE_RUNNING
			? running_kv_tokens(&request->cohort->running, request)
			: request->kv_tokens;

	return kv_pages(rank, max64(kv_tokens, request->reserved_tokens));
}

/* Returns what the request holds outside the prefix cache. */
static int64_t private_tokens(const struct rank *rank,
			      const struct request *request)
{
	return allocated_positions(rank, request) - request->cached->end +
	       request->state_tokens;
}

int64_t kv_need(const struct rank *rank, const struct request *request,
		const struct radix_node *prefix, int64_t positions)
{
	return kv_pages(rank, positions) - prefix->end +
	       radix_unlocked_tokens(prefix) + request->state_tokens;
}

void kv_admit(struct rank *rank, struct request *request,
	      struct radix_node *prefix, int64_t positions, int64_t now_ns)
{
	radix_lock(&rank->cache, prefix);
	rank_admit(rank, request, prefix, now_ns);
	radix_take(&rank->cache, request->state_tokens);
	kv_grow(rank, request, positions);
}

int64_t kv_growth(const struct rank *rank, const struct request *request,
		  int64_t positions)
{
	return max64(0, kv_pages(rank, positions) -
				allocated_positions(rank, request));
}

void kv_grow(struct rank *rank, struct request *request, int64_t positions)
{
	radix_take(&rank->cache, kv_growth(rank, request, positions));
	request->reserved_tokens = max64(request->reserved_tokens, positions);
}

void kv_commit(struct rank *rank, struct request *request, int64_t tokens)
{
	request->cached = radix_commit(
		&rank->cache, request->cached, request->prompt,
		min64(tokens, request->kv_tokens), request->chunk_pass);
}

void kv_free(struct rank *rank, struct request *request)
{
	radix_give(&rank->cache, private_tokens(rank, request));
	radix_unlock_for_good(&rank->cache, request->cached);
	request->cached = NULL;
	request->kv_tokens = request->reserved_tokens = 0;
}

int64_t kv_overlap(const struct rank *rank, const struct prompt *prompt)
{
	return radix_peek(&rank->cache, prompt, prompt->tokens, rank->observed);
}

void kv_check(struct rank *rank)
{
	size_t admitted = (size_t)rank_admitted(rank);
	struct radix_node **held =
		xcalloc(admitted + 1, sizeof(struct radix_node *));
	size_t count = 0;
	int64_t outside_tree = 0;

	for (size_t phase = PHASE_PREFILLING; phase < PHASES; phase++) {
		list_for_each(link, &rank->phases[phase]) {
			const struct request *request =
				REQUEST_OF(link, in_phase);

			INVARIANT(count < admitted && request->phase == phase);
			held[count++] = request->cached;
			outside_tree += private_tokens(rank, request);
		}
	}
	radix_check(&rank->cache, held, count, outside_tree);
	free(held);
}

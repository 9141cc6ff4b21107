/* How SGLang selects a prefill batch. */
#include "engine/sglang.h"

struct budget {
	int64_t rows;
	int64_t chunk, input;

	/* Both come off what the cache has available, which locks change. */
	double reserved; /* for the batch, and for output still to come */
	int64_t pages;	 /* the tokens that the pass really takes */
};

enum verdict {
	TAKEN,
	NO_ROOM_IN_PASS,
	NO_MEMORY
};

static int64_t running_rows(const struct sglang *sglang)
{
	return sglang->rank->running.count + sglang->ended_rows;
}

static struct budget open_budget(const struct sglang *sglang)
{
	const struct scheduler_spec *spec = &sglang->rank->spec->scheduler;
	const struct running *running = &sglang->rank->running;
	int64_t riding = spec->mixed_chunk ? running_rows(sglang) : 0;

	return (struct budget){
		.rows = sglang->max_running - running_rows(sglang),
		.chunk = spec->chunked_prefill
				 ? spec->max_batched_tokens - riding
				 : INT64_MAX,
		.input = spec->max_prefill_tokens - riding,
		.reserved =
			(double)riding + sglang_new_token_ratio(sglang) *
						 (double)running_owed(running),
		.pages = spec->mixed_chunk ? running_growth(running, 1) : 0,
	};
}

static double memory_left(const struct sglang *sglang,
			  const struct budget *budget)
{
	return (double)radix_available(&sglang->cache) - budget->reserved;
}

/*
 * The budgets count a token for each rider of a mixed pass, which may need a
 * page, and let a chunked request go on whatever is left. Where SGLang would
 * run out of memory for that, this keeps the pass within the pool.
 */
static int64_t pages_left(const struct sglang *sglang,
			  const struct budget *budget)
{
	return radix_available(&sglang->cache) - budget->pages;
}

static void grant(struct sglang *sglang, struct budget *budget,
		  struct request *request, int64_t tokens)
{
	int64_t charge = sglang_pages(sglang, tokens);
	int64_t computed = request->kv_tokens;
	bool ends_prompt = computed + tokens == request_sequence(request);
	struct grant granted = { request, tokens };

	budget->rows--;
	budget->chunk -= charge;
	budget->input -= charge;
	budget->reserved +=
		(double)(charge + sglang->cache.spec.block_size +
			 (ends_prompt ? min64(request->output_target, OWED_CAP)
				      : 0));
	budget->pages += sglang_pages(sglang, computed + tokens) -
			 sglang_pages(sglang, computed);
	sglang->chunked = ends_prompt ? NULL : request;
	VECTOR_PUSH(sglang->grants, granted);
}

static bool continue_chunked(struct sglang *sglang, struct budget *budget)
{
	struct request *request = sglang->chunked;
	int64_t computed = request->kv_tokens;
	int64_t tokens =
		min64(budget->chunk, request_sequence(request) - computed);
	double memory = memory_left(sglang, budget);

	if (memory >= 1)
		tokens = min64(tokens, (int64_t)memory);
	tokens = min64(tokens, pages_left(sglang, budget) +
				       sglang_pages(sglang, computed) -
				       computed);
	if (tokens > 0)
		grant(sglang, budget, request, tokens);
	return tokens > 0;
}

/* Sets *tokens to what a request would get, with this much left to compute. */
static enum verdict judge(const struct sglang *sglang,
			  const struct budget *budget,
			  const struct request *request, int64_t *tokens)
{
	int64_t page = sglang->cache.spec.block_size;
	int64_t reply =
		min64(request->output_target - request->outputs, OWED_CAP);

	/* The whole remainder must fit, even if only a chunk of it would run.
	 */
	if ((double)(*tokens + reply + page) >= memory_left(sglang, budget))
		return NO_MEMORY;
	if (!sglang->rank->spec->scheduler.chunked_prefill &&
	    sglang->grants.count &&
	    sglang_pages(sglang, *tokens) >= budget->input)
		return NO_ROOM_IN_PASS;
	if (sglang_pages(sglang, *tokens) > budget->chunk)
		*tokens = round_down(budget->chunk, page);
	if (*tokens <= 0)
		return NO_ROOM_IN_PASS;
	return sglang_pages(sglang, *tokens) <= pages_left(sglang, budget)
		       ? TAKEN
		       : NO_MEMORY;
}

static bool try_admit(struct sglang *sglang, struct budget *budget,
		      struct request *request, int64_t now_ns)
{
	struct radix_node *prefix = sglang_match(sglang, request);
	int64_t tokens = request_sequence(request) - prefix->end;

	radix_lock(&sglang->cache, prefix);

	enum verdict verdict = judge(sglang, budget, request, &tokens);

	if (verdict != TAKEN) {
		radix_unlock(&sglang->cache, prefix);
		sglang->full = verdict == NO_MEMORY;
		return false;
	}
	request->cached = prefix;
	rank_admit(sglang->rank, request, prefix->end, now_ns);
	grant(sglang, budget, request, tokens);
	return true;
}

/* The first refusal ends the scan, and so does a budget that is spent. */
static void scan_queue(struct sglang *sglang, struct budget *budget,
		       int64_t now_ns)
{
	while (!sglang->full && !sglang->chunked) {
		struct request *request = rank_next_waiting(sglang->rank);

		if (sglang->grants.count) {
			sglang->full = memory_left(sglang, budget) <= 0;
			if (sglang->full || budget->chunk <= 0 ||
			    budget->input <= 0)
				return;
		}
		if (!request)
			return;
		sglang->full = budget->rows <= 0;
		if (sglang->full || !try_admit(sglang, budget, request, now_ns))
			return;
	}
}

static void launch(struct sglang *sglang, const struct budget *budget,
		   struct pass *pass)
{
	struct rank *rank = sglang->rank;
	int64_t members = (int64_t)sglang->grants.count;
	int64_t page = sglang->cache.spec.block_size;
	int64_t place;

	/* The latch clears when a batch loses a member or joins an empty set.
	 */
	if (sglang->chunked || !running_rows(sglang))
		sglang->full = false;
	sglang->mixed =
		rank->spec->scheduler.mixed_chunk && running_rows(sglang);
	/* The paged allocator asks for a spare page for each request. */
	radix_evict_until(&sglang->cache,
			  budget->pages + (page > 1 ? members * page : 0));
	radix_take(&sglang->cache, budget->pages);
	if (sglang->mixed && rank->running.riders)
		rank_add_decodes(rank, pass);
	/* Riders follow the members of a mixed batch; otherwise members come
	 * last. */
	if (sglang->mixed) {
		place = sglang->first_place -= members;
	} else {
		place = sglang->last_place + 1;
		sglang->last_place += members;
	}
	for (size_t i = 0; i < sglang->grants.count; i++)
		rank_add_chunk(rank, pass, sglang->grants.items[i].request,
			       sglang->grants.items[i].tokens, place++);
}

bool sglang_plan_prefill(struct sglang *sglang, struct pass *pass,
			 int64_t now_ns)
{
	if (!sglang->chunked) {
		if (sglang->full || !rank_next_waiting(sglang->rank))
			return false;
		sglang->full = running_rows(sglang) >= sglang->max_running;
		if (sglang->full)
			return false;
	}
	sglang_sort_queue(sglang);

	struct budget budget = open_budget(sglang);

	sglang->grants.count = 0;
	if (sglang->chunked && !continue_chunked(sglang, &budget))
		return false;
	scan_queue(sglang, &budget, now_ns);
	if (sglang->grants.count)
		launch(sglang, &budget, pass);
	return sglang->grants.count > 0;
}

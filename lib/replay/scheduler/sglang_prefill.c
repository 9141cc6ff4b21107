/* How SGLang selects a prefill batch. */
#include "replay/scheduler/sglang.h"

struct budget {
	int64_t rows;
	int64_t chunk, input;

	/* Both come off what the cache has available, which locks change. */
	double reserved; /* for the batch, and for output still to come */
	int64_t pages;	 /* the tokens that the pass really takes */
	int64_t state;	 /* of those, for windows and recurrent state */
};

enum admission {
	TAKEN,
	NO_ROOM_IN_PASS,
	NO_MEMORY
};

static int64_t running_rows(const struct sglang *sglang)
{
	return sglang->rank->running->count + sglang->batch->ended_rows;
}

static struct budget open_budget(const struct sglang *sglang)
{
	const struct scheduler_spec *spec = &sglang->rank->spec->scheduler;
	const struct running *running = sglang->rank->running;
	int64_t riding = spec->mixed_chunk ? running_rows(sglang) : 0;

	return (struct budget){
		/*
		 * A chunked request holds a slot already, and counts again as a
		 * member.
		 */
		.rows = min64(sglang->max_batch - running_rows(sglang),
			      sglang->max_running -
				      rank_admitted(sglang->rank)),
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
	return (double)kv_available(sglang->rank) - budget->reserved;
}

/*
 * The budgets count a token for each rider of a mixed pass, which may need a
 * page, and let a chunked request go on whatever is left. Where SGLang would
 * run out of memory for that, this keeps the pass within the pool.
 */
static int64_t pages_left(const struct sglang *sglang,
			  const struct budget *budget)
{
	return kv_available(sglang->rank) - budget->pages;
}

static int64_t new_pages(const struct sglang *sglang,
			 const struct request *request, int64_t tokens)
{
	return kv_pages(sglang->rank, request->kv_tokens + tokens) -
	       kv_pages(sglang->rank, request->kv_tokens);
}

static void grant(struct sglang *sglang, struct budget *budget,
		  struct request *request, int64_t tokens)
{
	int64_t charge = kv_pages(sglang->rank, tokens);
	bool ends_prompt =
		request->kv_tokens + tokens == request_sequence(request);
	struct grant granted = { request, tokens };

	budget->rows--;
	budget->chunk -= charge;
	budget->input -= charge;
	budget->reserved +=
		(double)(charge + sglang->rank->cache.spec.block_size +
			 (ends_prompt ? min64(request->output_target, OWED_CAP)
				      : 0));
	budget->pages += new_pages(sglang, request, tokens);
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
				       kv_pages(sglang->rank, computed) -
				       computed);
	if (tokens > 0)
		grant(sglang, budget, request, tokens);
	return tokens > 0;
}

/* Sets *tokens to what a request would get, with this much left to compute. */
static enum admission judge(const struct sglang *sglang,
			    const struct budget *budget,
			    const struct request *request, int64_t *tokens)
{
	int64_t page = sglang->rank->cache.spec.block_size;
	int64_t reply =
		min64(request->output_target - request->outputs, OWED_CAP);

	/*
	 * The whole remainder must fit, even if only a chunk of it would run.
	 */
	if ((double)(*tokens + reply + page + request->state_tokens) >=
	    memory_left(sglang, budget))
		return NO_MEMORY;
	if (!sglang->rank->spec->scheduler.chunked_prefill &&
	    sglang->grants.count &&
	    kv_pages(sglang->rank, *tokens) >= budget->input)
		return NO_ROOM_IN_PASS;
	if (kv_pages(sglang->rank, *tokens) > budget->chunk)
		*tokens = round_down(budget->chunk, page);
	if (*tokens <= 0 || sglang->chunked)
		return NO_ROOM_IN_PASS;
	return kv_pages(sglang->rank, *tokens) + request->state_tokens <=
			       pages_left(sglang, budget)
		       ? TAKEN
		       : NO_MEMORY;
}

static bool try_admit(struct sglang *sglang, struct budget *budget,
		      struct request *request, int64_t now_ns)
{
	struct radix_node *prefix = kv_match(sglang->rank, request);
	int64_t tokens = request_sequence(request) - prefix->end;

	radix_lock(&sglang->rank->cache, prefix);

	enum admission verdict = judge(sglang, budget, request, &tokens);

	if (verdict != TAKEN) {
		radix_unlock(&sglang->rank->cache, prefix);
		sglang->batch->full = verdict == NO_MEMORY;
		return false;
	}
	budget->reserved += (double)request->state_tokens;
	budget->pages += request->state_tokens;
	budget->state += request->state_tokens;
	rank_admit(sglang->rank, request, prefix, now_ns);
	grant(sglang, budget, request, tokens);
	return true;
}

/*
 * The first refusal ends the scan, and so does an admission that spends a
 * budget.
 */
static void scan_queue(struct sglang *sglang, struct budget *budget,
		       int64_t now_ns)
{
	for (struct request *request;
	     !sglang->batch->full &&
	     (request = rank_next_waiting(sglang->rank));) {
		sglang->batch->full = budget->rows <= 0;
		if (sglang->batch->full ||
		    !try_admit(sglang, budget, request, now_ns))
			return;
		sglang->batch->full = memory_left(sglang, budget) <= 0;
		if (budget->chunk <= 0 || budget->input <= 0)
			return;
	}
}

static void take_pages(struct sglang *sglang, const struct budget *budget)
{
	int64_t page = sglang->rank->cache.spec.block_size;
	int64_t asked = budget->state;
	int64_t pages = budget->state;

	for (size_t i = 0; i < sglang->grants.count; i++) {
		const struct grant *each = &sglang->grants.items[i];

		/*
		 * The paged allocator asks for a spare page for each request.
		 */
		asked += each->tokens + (page > 1 ? page : 0);
		pages += new_pages(sglang, each->request, each->tokens);
	}
	radix_evict_until(&sglang->rank->cache, asked);
	radix_take(&sglang->rank->cache, pages);
}

/*
 * What SGLang does when the batch joins the running set, at its next iteration.
 */
static void join_running_set(struct sglang *sglang)
{
	bool joins_empty_set = !running_rows(sglang);

	/* The latch also clears when a batch loses a member on joining. */
	if (joins_empty_set || sglang->chunked)
		sglang->batch->full = false;
	sglang->batch->mixed =
		sglang->rank->spec->scheduler.mixed_chunk && !joins_empty_set;
	if (sglang->chunked && sglang->grants.count == 1)
		return;
	sglang->batch->prefill_only |=
		joins_empty_set ||
		(sglang->batch->mixed && !sglang->rank->running->count);
	for (size_t i = 0; i < sglang->grants.count; i++)
		sglang->batch->prefill_only &=
			sglang->grants.items[i].request->output_target == 0;
}

static void launch(struct sglang *sglang, const struct budget *budget,
		   struct pass *pass)
{
	int64_t members = (int64_t)sglang->grants.count;
	int64_t place = sglang->last_place + 1;

	join_running_set(sglang);
	take_pages(sglang, budget);
	sglang_encode_images(sglang, pass);
	/*
	 * Riders follow the members of a mixed batch; otherwise members come
	 * last.
	 */
	if (sglang->batch->mixed) {
		place = sglang->first_place -= members;
		sglang_add_decodes(sglang, pass);
	} else {
		sglang->last_place += members;
	}
	for (size_t i = 0; i < sglang->grants.count; i++)
		rank_add_chunk(sglang->rank, pass,
			       sglang->grants.items[i].request,
			       sglang->grants.items[i].tokens, place++);
}

bool sglang_plan_prefill(struct sglang *sglang, struct pass *pass,
			 int64_t now_ns)
{
	if (!sglang->chunked) {
		if (sglang->batch->full || !rank_next_waiting(sglang->rank))
			return false;
		sglang->batch->full = running_rows(sglang) >= sglang->max_batch;
		if (sglang->batch->full)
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

/*
 * This is the scheduler of TensorRT-LLM's PyTorch executor;
 * docs/internals/trtllm.md gives the rules. The engine plans a pass in two
 * stages: its capacity scheduler picks the requests that memory allows, and its
 * micro-batch scheduler gives tokens to those. Here one scan of the queue does
 * both. paged.h has the parts that vLLM shares.
 */
#include "base/invariant.h"
#include "record/engine_rules.h"
#include "replay/rank/offload.h"
#include "replay/scheduler/list.h"
#include "replay/scheduler/paged.h"

/*
 * max_util_for_resume: the V2 manager starts nobody in a pool fuller than this.
 */
#define RESUME_UTILIZATION_MAX 0.95

struct trtllm {
	struct paged paged;
	/*
	 * The KV tokens that admitted requests must still allocate to finish.
	 */
	int64_t promised;
	/*
	 * How many passes in a row have held prompts back for a larger batch.
	 */
	int64_t waited;
	/*
	 * What a rider takes of the budget. It pays for the most drafts, as
	 * their number is lowered only once the batch is chosen.
	 */
	int64_t width;

	/* These describe the pass that is being planned. */
	bool counted_prompts; /* they were among the requests that set its
				 drafts */
	bool dry_run;	      /* prompts spend the budget, but do not start */
	int64_t picks; /* requests that the capacity scheduler may still pick */
	struct kv_amount room; /* the memory that it may still count on */
	int64_t rows; /* requests that the micro-batch may still take */
	/* The picked requests that are about to compute prompt blocks. */
	VECTOR(struct request *) prompts;
};

static void *create(struct rank *rank)
{
	struct trtllm *trtllm = xcalloc(1, sizeof(*trtllm));

	paged_init(&trtllm->paged, rank);
	trtllm->width = rank->spec->speculation
				? rank->spec->speculation->verify_tokens
				: 1;
	return trtllm;
}

static void destroy(void *state)
{
	struct trtllm *trtllm = state;

	free(trtllm->prompts.items);
	free(trtllm);
}

static bool accept(void *state, struct request *request)
{
	return paged_accept(&((struct trtllm *)state)->paged, request);
}

/* Returns whether the capacity policy is guaranteed_no_evict, the default. */
static bool never_evicts(const struct rank *rank)
{
	return rank->spec->scheduler.policy != POLICY_MAX_UTILIZATION;
}

/* Returns whether a preempted request's KV goes to the host, as under V2. */
static bool suspends(const struct rank *rank)
{
	return rank->spec->scheduler.suspends && !never_evicts(rank);
}

/*
 * Returns the leading tokens that a waiting request need not compute, if the
 * caches hold `matched` of them.
 */
static int64_t known_tokens(const struct rank *rank,
			    const struct request *request, int64_t matched)
{
	return max64(kv_hit(rank, request->prompt, matched),
		     min64(request->suspended_tokens,
			   request_sequence(request) - 1));
}

/* Returns whether the V2 manager saves what is left for running requests. */
static bool too_full_to_start(const struct trtllm *trtllm)
{
	const struct rank *rank = trtllm->paged.rank;
	int64_t size = rank->spec->kv.tokens;

	return suspends(rank) && (double)(size - trtllm->room.tokens) >
					 RESUME_UTILIZATION_MAX * (double)size;
}

/* Returns the most positions that a request will hold on this rank. */
static int64_t final_length(const struct rank *rank,
			    const struct request *request)
{
	const struct speculation_spec *speculation = rank->spec->speculation;

	if (rank->role == ROLE_PREFILL)
		return request->prompt->tokens +
		       (speculation ? speculation->spare_slots : 0);
	return request->prompt->tokens + request->output_target +
	       rank_draft_margin(rank);
}

static int64_t still_needed(const struct rank *rank,
			    const struct request *request)
{
	return kv_growth(rank, request, final_length(rank, request));
}

/*
 * Returns the tokens that the micro-batch scheduler gives a request whose first
 * tokens are already computed, perhaps 0. With chunked prefill, a chunk that
 * does not end the prompt is whole blocks.
 */
static int64_t chunk_tokens(const struct trtllm *trtllm,
			    const struct request *request, int64_t computed)
{
	const struct paged *paged = &trtllm->paged;
	const struct worker_spec *spec = paged->rank->spec;
	int64_t tokens = request_sequence(request) - computed;

	if (trtllm->rows <= 0)
		return 0;
	if (tokens <= paged->budget)
		return tokens;
	if (spec->scheduler.chunked_prefill)
		return round_down(paged->budget, spec->kv.block_size);
	return paged_may_chunk(paged, request) ? paged->budget : 0;
}

/*
 * Lists a picked request, and adds its chunk to the pass if it gets any tokens.
 */
static void add_chunk(struct trtllm *trtllm, struct request *request,
		      int64_t tokens)
{
	VECTOR_PUSH(trtllm->prompts, request);
	if (!tokens)
		return;
	trtllm->rows--;
	if (trtllm->dry_run)
		paged_charge(&trtllm->paged, tokens);
	else
		paged_add_chunk(&trtllm->paged, request, tokens);
}

/* Gives the next chunk to each request that is mid-prompt, oldest first. */
static void continue_prompts(struct trtllm *trtllm)
{
	const struct link *prefilling =
		&trtllm->paged.rank->phases[PHASE_PREFILLING];

	for (struct link *link = prefilling->next; link != prefilling;) {
		struct request *request = REQUEST_OF(link, in_phase);

		link = link->next;
		add_chunk(trtllm, request,
			  chunk_tokens(trtllm, request, request->kv_tokens));
	}
}

/*
 * Returns whether a picked request is about to compute the first block that
 * this one lacks. The capacity scheduler then skips this one, so that it can
 * reuse the block later.
 */
static bool gains_by_waiting(const struct trtllm *trtllm,
			     const struct request *request, int64_t cached)
{
	const struct kv_spec *kv = &trtllm->paged.rank->spec->kv;
	int64_t end = cached + kv->block_size;

	if (!kv->prefix_caching || kv->window || request->awaits_kv ||
	    end >= request_sequence(request) ||
	    end > prompt_named_tokens(request->prompt))
		return false;
	for (size_t i = 0; i < trtllm->prompts.count; i++)
		if (prompt_shared(trtllm->prompts.items[i]->prompt,
				  request->prompt, 0, end) == end)
			return true;
	return false;
}

/*
 * Encodes every image that is not wholly inside the cached prefix, with the
 * request's first chunk. There is no cache of embeddings.
 */
static void encode_images(struct rank *rank, const struct request *request)
{
	const struct prompt *prompt = request->prompt;

	for (size_t i = 0; rank_encodes(rank, prompt) && i < prompt->count;
	     i++) {
		struct run run = prompt_run(prompt, i);

		if (run.content.image_tokens && run.end > request->kv_tokens)
			encoder_add(rank->encoder, *run.image);
	}
}

/*
 * Admits a request, and has the pass load its prefix from the host up to
 * `matched`. Its whole prompt gets its blocks with the first chunk.
 */
static void start(struct trtllm *trtllm, struct request *request,
		  struct radix_node *prefix, int64_t matched)
{
	struct rank *rank = trtllm->paged.rank;

	if (matched > prefix->end)
		prefix = offload_load(rank, request, prefix, matched);

	int64_t known = known_tokens(rank, request, prefix->end);

	paged_admit(&trtllm->paged, request, prefix,
		    request_reservation(request) + trtllm->paged.spare_slots);
	/* A suspended request also gets back what no cache had kept for it. */
	if (rank->offload && known > request->kv_tokens)
		offload_swap_in(rank, known - request->kv_tokens);
	request->kv_tokens = known;
	trtllm->promised += still_needed(rank, request);
	if (!request->awaits_kv)
		encode_images(rank, request);
}

/*
 * Puts a waiting request through both schedulers, and returns false to end the
 * scan. One that the capacity scheduler picks uses up room and a pick, even if
 * it then gets no tokens and stays in the queue.
 */
static bool consider(struct trtllm *trtllm, struct request *request)
{
	struct rank *rank = trtllm->paged.rank;

	if (paged_awaits_storage(&trtllm->paged, request))
		return true;

	struct radix_node *prefix = kv_match(rank, request);
	int64_t matched = paged_host_match(&trtllm->paged, request, prefix);
	int64_t positions =
		request_reservation(request) + trtllm->paged.spare_slots;
	int64_t tokens = chunk_tokens(trtllm, request,
				      known_tokens(rank, request, matched));

	if (too_full_to_start(trtllm))
		return false;
	if (gains_by_waiting(trtllm, request,
			     kv_hit(rank, request->prompt, matched)))
		return true;
	if (never_evicts(rank))
		positions = final_length(rank, request);
	if (!kv_spend(&trtllm->room,
		      kv_need(rank, request, prefix, positions)) ||
	    list_linked(&request->in_pass))
		return false;
	trtllm->picks--;
	if (!tokens && !request->awaits_kv) {
		if (prompt_named_tokens(request->prompt) > prefix->end)
			VECTOR_PUSH(trtllm->prompts, request);
		return rank->spec->scheduler.chunked_prefill;
	}
	if (!trtllm->dry_run)
		start(trtllm, request, prefix, matched);
	if (!request->awaits_kv)
		add_chunk(trtllm, request, tokens);
	return true;
}

/*
 * Returns how many more requests the capacity scheduler may pick. Its limit is
 * a full batch for each pipeline stage. Requests that only hold KV for a
 * transfer do not count.
 */
static int64_t free_picks(const struct rank *rank)
{
	return rank_sequence_limit(rank->spec) - rank_admitted(rank) +
	       rank->counts[PHASE_HELD];
}

/*
 * Returns whether scanning on could start any request. The scan does not stop
 * at a request that gets no tokens, and most passes end with less than a block
 * of their budget, so without this test each would walk a long queue for
 * nothing.
 */
static bool may_start_more(const struct trtllm *trtllm)
{
	const struct rank *rank = trtllm->paged.rank;
	int64_t least =
		rank->may_need_under_a_block ? 1 : rank->spec->kv.block_size;

	if (trtllm->picks <= 0)
		return false;
	return rank->role == ROLE_DECODE ||
	       (trtllm->rows > 0 && trtllm->paged.budget >= least);
}

static void scan_queue(struct trtllm *trtllm)
{
	struct rank *rank = trtllm->paged.rank;
	const struct link *waiting = &rank->phases[PHASE_WAITING];

	trtllm->picks = free_picks(rank);
	trtllm->room = kv_room(rank);
	if (never_evicts(rank))
		trtllm->room.tokens -= trtllm->promised;
	for (struct link *link = waiting->next;
	     link != waiting && may_start_more(trtllm);) {
		link = link->next;
		if (!consider(trtllm, REQUEST_OF(link->previous, in_phase)))
			return;
	}
}

static void plan_prompts(struct trtllm *trtllm)
{
	const struct rank *rank = trtllm->paged.rank;

	trtllm->prompts.count = 0;
	trtllm->rows =
		rank->spec->scheduler.max_sequences - rank->running->count;
	continue_prompts(trtllm);
	if (!trtllm->paged.preempted)
		scan_queue(trtllm);
}

/* Returns the tokens that plan_prompts() would add, without adding them. */
static int64_t count_prompt_tokens(struct trtllm *trtllm)
{
	int64_t budget = trtllm->paged.budget;

	trtllm->dry_run = true;
	plan_prompts(trtllm);
	trtllm->dry_run = false;

	int64_t tokens = budget - trtllm->paged.budget;

	trtllm->paged.budget = budget;
	return tokens;
}

/*
 * Returns whether the pass leaves its prompts out to wait for a larger batch,
 * under batch_wait_passes and batch_wait_ratio. A pass with no prompts or no
 * decodes leaves the count of waits as it is.
 */
static bool holds_prompts(struct trtllm *trtllm, const struct pass *pass)
{
	const struct rank *rank = trtllm->paged.rank;
	const struct scheduler_spec *spec = &rank->spec->scheduler;

	if (!spec->batch_wait_passes || !pass->riders ||
	    rank->role != ROLE_AGGREGATED || rank->spec->ranks > 1)
		return false;

	int64_t tokens = count_prompt_tokens(trtllm);

	if (!tokens)
		return false;

	bool holds = trtllm->waited < spec->batch_wait_passes &&
		     (double)(tokens + pass->riders * trtllm->width) <
			     spec->batch_wait_ratio *
				     (double)spec->max_batched_tokens;

	trtllm->waited = holds ? trtllm->waited + 1 : 0;
	return holds;
}

/*
 * Sets the pass's drafts by the number of requests that it is about to have,
 * prompts included, as draft_len_schedule does.
 */
static void choose_drafts(struct trtllm *trtllm)
{
	struct paged *paged = &trtllm->paged;
	struct rank *rank = paged->rank;
	int64_t budget = paged->budget;
	int64_t rows =
		min64(rank->running->riders + rank->counts[PHASE_ARRIVED],
		      budget / trtllm->width);
	int64_t free_rows =
		rank->spec->scheduler.max_sequences - rank->running->count;

	paged->budget = paged_budget_after_riders(paged, trtllm->width);
	trtllm->counted_prompts = count_prompt_tokens(trtllm) > 0;
	paged->budget = budget;
	rows += free_rows - trtllm->rows;
	rank_set_drafts(
		rank, paged->pass,
		speculation_drafts(
			rank->spec->speculation,
			min64(rows, rank->spec->scheduler.max_sequences)));
}

static void plan(void *state, struct pass *pass, int64_t now_ns)
{
	struct trtllm *trtllm = state;
	struct rank *rank = trtllm->paged.rank;
	int64_t batch_size = rank->spec->scheduler.max_sequences;

	paged_open(&trtllm->paged, pass, now_ns);
	if (rank->spec->speculation) {
		if (rank->spec->speculation->schedule.count)
			choose_drafts(trtllm);
		paged_limit_riders(&trtllm->paged, trtllm->width,
				   SHORT_ROW_WAITS);
	}
	while (!kv_decodes_fit(rank, 1))
		paged_preempt_last(&trtllm->paged);
	INVARIANT(!trtllm->paged.preempted || !never_evicts(rank));
	trtllm->promised -= paged_add_decodes(&trtllm->paged, trtllm->width);
	paged_add_arrivals(&trtllm->paged, batch_size - rank->running->count,
			   trtllm->width);
	if (holds_prompts(trtllm, pass))
		return;
	plan_prompts(trtllm);
	/*
	 * A prompt's blocks can be reused from the pass after its last chunk.
	 */
	for (size_t i = 0; i < trtllm->prompts.count; i++)
		if (trtllm->prompts.items[i]->phase > PHASE_PREFILLING)
			kv_commit(rank, trtllm->prompts.items[i], INT64_MAX);
}

static void release(void *state, struct request *request)
{
	struct trtllm *trtllm = state;

	trtllm->promised -= still_needed(trtllm->paged.rank, request);
	if (suspends(trtllm->paged.rank))
		request->suspended_tokens = request->kv_tokens;
	paged_release(&trtllm->paged, request);
}

/*
 * Decoding never frees memory, so the requests that the last scan refused stay
 * refused. That is not certain if the last plan preempted or picked a prompt,
 * as eviction can change which request waits for another's blocks.
 */
static int64_t quiet_steps(const void *state, int64_t limit)
{
	const struct trtllm *trtllm = state;

	if (trtllm->paged.preempted || trtllm->paged.limited ||
	    trtllm->prompts.count || trtllm->counted_prompts)
		return 0;
	return limit;
}

static void skip_steps(void *state, int64_t steps)
{
	struct trtllm *trtllm = state;

	trtllm->promised -= paged_take_decodes(&trtllm->paged, steps);
}

static void check(void *state)
{
	const struct trtllm *trtllm = state;
	const struct rank *rank = trtllm->paged.rank;
	int64_t promised = 0;

	for (size_t phase = PHASE_PREFILLING; phase < PHASES; phase++)
		list_for_each(link, &rank->phases[phase])
			promised +=
				still_needed(rank, REQUEST_OF(link, in_phase));
	INVARIANT(promised == trtllm->promised);
	INVARIANT(!never_evicts(rank) || promised <= kv_available(rank));
	INVARIANT(free_picks(rank) >= 0);
}

const struct scheduler_ops trtllm_scheduler = {
	.eviction = EVICT_PAGES,
	.create = create,
	.destroy = destroy,
	.accept = accept,
	.plan = plan,
	.release = release,
	.quiet_steps = quiet_steps,
	.skip_steps = skip_steps,
	.check = check,
};

/*
 * This is vLLM's V1 scheduler, as of vLLM 0.30 to 0.36; docs/internals/vllm.md
 * gives the rules. Each pass spends one token budget: first on the requests
 * that decode, then on prompts that have started, and last on waiting requests.
 * paged.h has the parts that TensorRT-LLM shares.
 */
#include "base/invariant.h"
#include "replay/rank/offload.h"
#include "replay/scheduler/list.h"
#include "replay/scheduler/paged.h"
#include "replay/scheduler/vllm_drafts.h"
#include "replay/scheduler/vllm_images.h"
#include "replay/scheduler/vllm_loads.h"
#include "replay/scheduler/vllm_windows.h"

enum {
	/*
	 * The most requests that one scan of the queue passes over. vLLM has no
	 * limit, but without one every pass could cost as much as the queue is
	 * long.
	 */
	PASSED_OVER_MAX = 128
};

/* What came of an attempt to admit a waiting request. */
enum attempt {
	ADMITTED,
	PASSED_OVER, /* it waits, and later requests are tried */
	REFUSED	     /* it waits, and so do all later ones */
};

struct vllm {
	struct paged paged;
	struct vllm_images images;
	struct vllm_windows windows;
	/*
	 * vLLM's defer_prefills: under prefill_schedule_interval, this pass
	 * leaves prompts for a later one.
	 */
	bool defer_prefills;
	/*
	 * vLLM's prefill_capacity_bound: the last pass that took prompts left
	 * requests waiting, so prompts are not deferred.
	 */
	bool capacity_bound;
	bool cuts_chunks; /* see checkpoints_cut_chunks() */
	/* The next scan of the queue may end otherwise than the last one did.
	 */
	bool unsettled;
};

static void *create(struct rank *rank)
{
	struct vllm *vllm = xcalloc(1, sizeof(*vllm));

	paged_init(&vllm->paged, rank);
	vllm_images_init(&vllm->images, rank);
	vllm_windows_init(&vllm->windows, &vllm->paged);
	vllm->cuts_chunks = checkpoints_cut_chunks(rank);
	return vllm;
}

static void destroy(void *state)
{
	struct vllm *vllm = state;

	embeddings_release(&vllm->images.cache);
	free(vllm->windows.growing);
	free(vllm);
}

static bool accept(void *state, struct request *request)
{
	struct vllm *vllm = state;

	if (vllm_images_fit(&vllm->images, request->prompt))
		return paged_accept(&vllm->paged, request);
	request->outcome = OUTCOME_OVER_ENCODER;
	return false;
}

/* Returns how many more requests may start under vLLM's max_num_seqs. */
static int64_t free_rows(const struct rank *rank)
{
	return rank->spec->scheduler.max_sequences -
	       rank->counts[PHASE_RUNNING] - rank->counts[PHASE_PREFILLING] -
	       rank->counts[PHASE_PREFILLED];
}

/* Returns the tokens that a request computes next, from position start. */
static int64_t next_chunk(const struct vllm *vllm,
			  const struct request *request, int64_t start,
			  int64_t budget)
{
	int64_t tokens = min64(request_sequence(request) - start, budget);

	if (vllm->cuts_chunks)
		return checkpoints_cut_chunk(vllm->paged.rank, request, start,
					     tokens);
	return tokens;
}

/*
 * Returns the positions that need blocks once a request has this many more
 * tokens from position start. The drafter writes beyond them.
 */
static int64_t chunk_reach(const struct vllm *vllm, int64_t start,
			   int64_t tokens)
{
	if (!tokens)
		return start;
	return start + tokens + vllm->paged.spare_slots;
}

/* Returns the KV tokens that an admitted request's next chunk allocates. */
static int64_t chunk_growth(const struct vllm *vllm,
			    const struct request *request, int64_t tokens)
{
	return kv_growth(vllm->paged.rank, request,
			 chunk_reach(vllm, request->kv_tokens, tokens));
}

/*
 * Returns the KV tokens that the requests which have started would allocate in
 * this pass. vLLM finds that they do not fit when allocate_slots() fails.
 */
static int64_t started_demand(const struct vllm *vllm)
{
	const struct rank *rank = vllm->paged.rank;
	int64_t budget = vllm->defer_prefills
				 ? 0
				 : paged_budget_after_riders(
					   &vllm->paged, rank_row_width(rank));
	int64_t tokens = running_growth(rank->running, 1);

	list_for_each(link, &rank->phases[PHASE_PREFILLING]) {
		const struct request *request = REQUEST_OF(link, in_phase);
		int64_t chunk =
			next_chunk(vllm, request, request->kv_tokens, budget);

		tokens += chunk_growth(vllm, request, chunk);
		if (chunk)
			budget = max64(0, budget - chunk -
						  vllm->paged.budget_tokens);
	}
	return tokens;
}

/*
 * Allocates a chunk's blocks and adds it to the pass. As in allocate_slots(),
 * its full blocks are cached at once, so a later request of the same pass can
 * hit them.
 */
static void add_chunk(struct vllm *vllm, struct request *request,
		      int64_t tokens)
{
	kv_grow(vllm->paged.rank, request,
		chunk_reach(vllm, request->kv_tokens, tokens));
	paged_add_chunk(&vllm->paged, request, tokens);
	kv_commit(vllm->paged.rank, request, request->kv_tokens);
}

/* Gives the next chunk to each request that is mid-prompt, oldest first. */
static void continue_prompts(struct vllm *vllm)
{
	struct rank *rank = vllm->paged.rank;
	const struct link *prefilling = &rank->phases[PHASE_PREFILLING];

	for (struct link *link = prefilling->next; link != prefilling;) {
		struct request *request = REQUEST_OF(link, in_phase);
		int64_t tokens = next_chunk(vllm, request, request->kv_tokens,
					    vllm->paged.budget);

		link = link->next;
		/*
		 * This chunk may be larger than started_demand() made room for,
		 * if an image cut an earlier chunk short and so left more
		 * budget.
		 */
		if (chunk_growth(vllm, request, tokens) > kv_available(rank))
			return;
		tokens = vllm_images_take(&vllm->images, request,
					  request->kv_tokens, tokens);
		if (tokens)
			add_chunk(vllm, request, tokens);
	}
}

/*
 * Returns whether the request must let later ones go first: it would resume
 * from a state that this very pass computes, or it starts at an image that
 * cannot be encoded now.
 */
static bool is_passed_over(const struct vllm *vllm,
			   const struct request *request,
			   const struct radix_node *prefix, int64_t hit)
{
	const struct rank *rank = vllm->paged.rank;

	if (prefix->keeps && prefix->keeps->state.present &&
	    prefix->keeps->state_saved_by == rank->planned)
		return true;
	return rank->spec->scheduler.passes_stalled_images &&
	       !request->awaits_kv &&
	       vllm_images_stall(&vllm->images, request->prompt, hit);
}

/*
 * Admits a waiting request whose sequence fits in memory, and adds its first
 * chunk. On a decode rank it only reserves the blocks.
 */
static enum attempt start(struct vllm *vllm, struct request *request,
			  struct radix_node *prefix)
{
	struct paged *paged = &vllm->paged;
	int64_t hit = kv_hit(paged->rank, request->prompt, prefix->end);
	int64_t whole = request_reservation(request);
	int64_t tokens = whole - hit;

	if (request->awaits_kv) {
		paged_admit(paged, request, prefix, whole);
		return ADMITTED;
	}
	if ((vllm->defer_prefills && tokens > 1) ||
	    (tokens > paged->budget && !paged_may_chunk(paged, request)))
		return REFUSED;
	tokens =
		vllm_images_take(&vllm->images, request, hit,
				 next_chunk(vllm, request, hit, paged->budget));
	if (!tokens)
		return REFUSED;
	paged_admit(paged, request, prefix, hit);
	add_chunk(vllm, request, tokens);
	return ADMITTED;
}

/* Gives a waiting request its turn. */
static enum attempt try_admit(struct vllm *vllm, struct request *request)
{
	struct rank *rank = vllm->paged.rank;
	struct radix_node *prefix = kv_match(rank, request);
	int64_t whole = request_reservation(request);

	if (rank->offload && vllm_loads_pending(&vllm->paged, request, prefix))
		return PASSED_OVER;
	if (is_passed_over(vllm, request, prefix,
			   kv_hit(rank, request->prompt, prefix->end))) {
		vllm->unsettled = true;
		return PASSED_OVER;
	}
	if (vllm->windows.growing)
		vllm_windows_size(&vllm->windows, request);
	/*
	 * All of the sequence must fit, though only a chunk's blocks are taken.
	 * So must its spare slots, or its last chunk could preempt it for ever.
	 */
	if (!request->awaits_kv)
		whole += vllm->paged.spare_slots;
	if (!kv_fits(rank, kv_need(rank, request, prefix, whole)))
		return REFUSED;
	if (rank->offload) {
		/* From here on the answer depends on what the host holds. */
		vllm->unsettled = true;

		enum load_attempt load =
			vllm_loads_try(&vllm->paged, request, &prefix);

		if (load == LOAD_AWAITED)
			return PASSED_OVER;
		if (load == LOAD_HAS_NO_ROOM)
			return REFUSED;
	}
	return start(vllm, request, prefix);
}

static bool takes_more(const struct vllm *vllm)
{
	return vllm->paged.budget && free_rows(vllm->paged.rank) > 0;
}

/*
 * Admits the requests whose loads from the host have ended, which go before all
 * others. Returns false if one of them is refused.
 */
static bool admit_loaded(struct vllm *vllm)
{
	enum attempt attempt = ADMITTED;

	for (struct request *request;
	     attempt == ADMITTED && takes_more(vllm) &&
	     (request = offload_first_loaded(vllm->paged.rank));)
		attempt = try_admit(vllm, request);
	return attempt != REFUSED;
}

/*
 * Admits waiting requests in order. The first that is refused ends the scan,
 * and so does a preempted request that still has a token in flight.
 */
static void scan_queue(struct vllm *vllm)
{
	struct rank *rank = vllm->paged.rank;
	const struct link *waiting = &rank->phases[PHASE_WAITING];
	int64_t passed_over = 0;

	paged_add_arrivals(&vllm->paged, free_rows(rank), rank_row_width(rank));

	bool goes_on = !rank->offload || admit_loaded(vllm);
	struct link *link = waiting->next;

	while (goes_on && link != waiting && takes_more(vllm)) {
		struct request *request = REQUEST_OF(link, in_phase);
		struct link *next = link->next;
		enum attempt attempt = list_linked(&request->in_pass)
					       ? REFUSED
					       : try_admit(vllm, request);

		if (attempt == REFUSED || (attempt == PASSED_OVER &&
					   ++passed_over == PASSED_OVER_MAX))
			break;
		link = next;
	}
	if (!vllm->defer_prefills)
		vllm->capacity_bound = link != waiting;
}

/* Returns the prompt tokens left to compute, but stops counting at enough. */
static int64_t prompt_backlog(const struct rank *rank, int64_t enough)
{
	int64_t tokens = 0;

	list_for_each(link, &rank->phases[PHASE_PREFILLING]) {
		const struct request *request = REQUEST_OF(link, in_phase);

		tokens += request_sequence(request) - request->kv_tokens;
	}
	list_for_each(link, &rank->phases[PHASE_WAITING]) {
		const struct request *request = REQUEST_OF(link, in_phase);
		int64_t length = request_sequence(request);

		if (tokens >= enough)
			break;

		int64_t matched = kv_peek(rank, request->prompt, length - 1);

		tokens += length - kv_hit(rank, request->prompt, matched);
	}
	return tokens;
}

/*
 * Lowers the pass's budget as PPMicrobatchCap does, so that a light load of
 * prompts gives a chunk to every pipeline stage.
 */
static void share_among_stages(struct vllm *vllm)
{
	const struct rank *rank = vllm->paged.rank;
	const struct scheduler_spec *spec = &rank->spec->scheduler;
	int64_t stages = rank->spec->pipeline;

	if (!spec->pipeline_min_tokens || !spec->chunked_prefill ||
	    vllm->cuts_chunks || rank->role == ROLE_DECODE)
		return;

	int64_t backlog = prompt_backlog(rank, vllm->paged.budget * stages);
	int64_t share =
		max64(spec->pipeline_min_tokens, divide_up(backlog, stages));
	int64_t decodes = rank->counts[PHASE_RUNNING] * rank_row_width(rank);

	vllm->paged.budget =
		min64(vllm->paged.budget,
		      max64(share + decodes, rank_row_width(rank)));
}

/* Mirrors Scheduler.schedule(). A pass that preempts admits nobody. */
static void plan(void *state, struct pass *pass, int64_t now_ns)
{
	struct vllm *vllm = state;
	struct rank *rank = vllm->paged.rank;
	int64_t interval = rank->spec->scheduler.prefill_schedule_interval;

	paged_open(&vllm->paged, pass, now_ns);
	if (rank->offload)
		vllm_loads_store_replies(&vllm->paged);
	if (rank->spec->pipeline > 1)
		share_among_stages(vllm);
	vllm->unsettled = false;
	vllm->images.budget = vllm->images.cache.capacity;
	vllm->defer_prefills =
		interval > 1 && rank->history->since_idle % interval &&
		!vllm->capacity_bound && rank->counts[PHASE_RUNNING];
	if (vllm->windows.growing)
		vllm_windows_grow(&vllm->windows);
	if (rank->spec->speculation)
		paged_limit_riders(&vllm->paged, rank_row_width(rank),
				   SHORT_ROW_VERIFIES_FEWER);
	while (started_demand(vllm) > kv_available(rank))
		paged_preempt_last(&vllm->paged);
	/* The victim started last, so its stores are the last on the link. */
	if (vllm->paged.preempted && rank->offload)
		offload_await_stores(rank);
	paged_add_decodes(&vllm->paged, rank_row_width(rank));
	if (!vllm->defer_prefills)
		continue_prompts(vllm);
	if (!vllm->paged.preempted)
		scan_queue(vllm);
	if (vllm->windows.growing)
		vllm_windows_track(&vllm->windows);
	if (rank->spec->speculation && vllm_drafts_unused(rank, pass))
		rank_skip_draft_loop(pass);
}

static void prefill_observed(void *state)
{
	vllm_images_drop_passed(&((struct vllm *)state)->images);
}

static void release(void *state, struct request *request)
{
	struct vllm *vllm = state;

	vllm_images_drop(&vllm->images, request, INT64_MAX);
	if (vllm->windows.growing)
		vllm_windows_forget(&vllm->windows, request);
	paged_release(&vllm->paged, request);
}

/*
 * Decoding never frees memory, so a request that the last scan refused stays
 * refused. After a preemption or a deferral, the queue has yet to be tried, and
 * a request that was passed over may go next. One that waits for a copy cannot,
 * as the worker stops skipping when a copy ends.
 */
static int64_t quiet_steps(const void *state, int64_t limit)
{
	const struct vllm *vllm = state;
	bool deferred =
		vllm->defer_prefills && rank_next_waiting(vllm->paged.rank);

	if (vllm->paged.preempted || vllm->paged.limited || deferred ||
	    vllm->unsettled)
		return 0;
	if (vllm->paged.rank->offload)
		limit = vllm_loads_quiet_steps(&vllm->paged, limit);
	if (vllm->paged.rank->spec->speculation)
		limit = vllm_drafts_quiet_steps(vllm->paged.rank, limit);
	if (vllm->windows.growing)
		return vllm_windows_quiet_steps(&vllm->windows, limit);
	return limit;
}

static void skip_steps(void *state, int64_t steps)
{
	paged_take_decodes(&((struct vllm *)state)->paged, steps);
}

static void check(void *state)
{
	struct vllm *vllm = state;

	INVARIANT(free_rows(vllm->paged.rank) >= 0);
	vllm_images_check(&vllm->images);
}

const struct scheduler_ops vllm_scheduler = {
	.eviction = EVICT_PAGES,
	.create = create,
	.destroy = destroy,
	.accept = accept,
	.plan = plan,
	.release = release,
	.quiet_steps = quiet_steps,
	.skip_steps = skip_steps,
	.check = check,
	.prefill_observed = prefill_observed,
};

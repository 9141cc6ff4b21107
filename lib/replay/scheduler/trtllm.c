/*
 * TensorRT-LLM's PyTorch executor. Its capacity scheduler picks the requests
 * that memory allows, and its micro-batch scheduler gives tokens to those.
 */
#include "base/invariant.h"
#include "replay/scheduler/list.h"
#include "replay/scheduler/paged.h"

struct trtllm {
	struct paged paged;
	int64_t promised; /* what the admitted requests still need to finish */
	int64_t waited;	  /* passes that have held their prompts back */

	/* Of the pass that is being planned. */
	bool trial; /* prompts spend the budget, but do not start */
	int64_t picks, rows, room;	  /* that are left */
	VECTOR(struct request *) prompts; /* about to produce blocks */
};

static void *create(struct rank *rank)
{
	struct trtllm *trtllm = xcalloc(1, sizeof(*trtllm));

	paged_init(&trtllm->paged, rank);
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

static bool never_evicts(const struct rank *rank)
{
	return rank->spec->scheduler.policy != POLICY_MAX_UTILIZATION;
}

static int64_t final_length(const struct rank *rank,
			    const struct request *request)
{
	return request->prompt->tokens +
	       (rank->role == ROLE_PREFILL ? 0 : request->output_target);
}

static int64_t still_needed(const struct rank *rank,
			    const struct request *request)
{
	return kv_growth(rank, request, final_length(rank, request));
}

/* What a prompt gets after this much of it; a partial chunk is whole blocks. */
static int64_t share(const struct trtllm *trtllm, const struct request *request,
		     int64_t computed)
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

static void add_chunk(struct trtllm *trtllm, struct request *request,
		      int64_t tokens)
{
	VECTOR_PUSH(trtllm->prompts, request);
	if (!tokens)
		return;
	trtllm->rows--;
	if (trtllm->trial)
		trtllm->paged.budget -= tokens;
	else
		paged_add_chunk(&trtllm->paged, request, tokens);
}

static void continue_prompts(struct trtllm *trtllm)
{
	const struct link *prefilling =
		&trtllm->paged.rank->phases[PHASE_PREFILLING];

	for (struct link *link = prefilling->next; link != prefilling;) {
		struct request *request = REQUEST_OF(link, in_phase);

		link = link->next;
		add_chunk(trtllm, request,
			  share(trtllm, request, request->kv_tokens));
	}
}

/*
 * Whether another prompt is about to produce the first block that this one
 * lacks.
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
 * There is no cache of embeddings: the first chunk encodes all that the prompt
 * needs.
 */
static void encode_images(struct rank *rank, const struct request *request)
{
	const struct prompt *prompt = request->prompt;

	for (size_t i = 0; rank_encodes(rank, prompt) && i < prompt->count; i++)
		if (prompt->runs[i].content.image_tokens &&
		    prompt->runs[i].end > request->kv_tokens)
			encoder_add(rank->encoder, prompt->runs[i].image);
}

/* The whole prompt gets its blocks with the first chunk. */
static void start(struct trtllm *trtllm, struct request *request,
		  struct radix_node *prefix)
{
	struct rank *rank = trtllm->paged.rank;

	paged_admit(&trtllm->paged, request, prefix,
		    request_reservation(request));
	trtllm->promised += still_needed(rank, request);
	if (!request->awaits_kv)
		encode_images(rank, request);
}

/* False ends the scan. A request that is picked uses up room, tokens or not. */
static bool consider(struct trtllm *trtllm, struct request *request)
{
	struct rank *rank = trtllm->paged.rank;
	struct radix_node *prefix = kv_match(rank, request);
	int64_t whole = request_reservation(request);
	int64_t tokens = share(trtllm, request, prefix->end);

	if (gains_by_waiting(trtllm, request, prefix->end))
		return true;
	trtllm->room -= kv_need(rank, request, prefix,
				never_evicts(rank) ? final_length(rank, request)
						   : whole);
	if (trtllm->room < 0 || list_linked(&request->in_pass))
		return false;
	trtllm->picks--;
	if (!tokens && !request->awaits_kv) {
		if (prompt_named_tokens(request->prompt) > prefix->end)
			VECTOR_PUSH(trtllm->prompts, request);
		return rank->spec->scheduler.chunked_prefill;
	}
	if (!trtllm->trial)
		start(trtllm, request, prefix);
	if (!request->awaits_kv)
		add_chunk(trtllm, request, tokens);
	return true;
}

/* The batch size bounds each pass, and a rank has as many passes as stages. */
static int64_t free_picks(const struct rank *rank)
{
	return rank->spec->scheduler.max_sequences * rank->spec->pipeline -
	       rank_admitted(rank) + rank->counts[PHASE_HELD];
}

/*
 * The scan passes over those that get no tokens. Most passes end with less than
 * a block of their budget, and must not walk a long queue for nothing.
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
	trtllm->room = kv_available(rank) -
		       (never_evicts(rank) ? trtllm->promised : 0);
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

/* The tokens that plan_prompts() would add to the pass. */
static int64_t try_prompts(struct trtllm *trtllm)
{
	int64_t budget = trtllm->paged.budget;

	trtllm->trial = true;
	plan_prompts(trtllm);
	trtllm->trial = false;

	int64_t tokens = budget - trtllm->paged.budget;

	trtllm->paged.budget = budget;
	return tokens;
}

/* A pass with no prompts or no decodes leaves the count of waits as it is. */
static bool holds_prompts(struct trtllm *trtllm, const struct pass *pass)
{
	const struct rank *rank = trtllm->paged.rank;
	const struct scheduler_spec *spec = &rank->spec->scheduler;

	if (!spec->batch_wait_passes || !pass->riders ||
	    rank->role != ROLE_AGGREGATED || rank->spec->ranks > 1)
		return false;

	int64_t tokens = try_prompts(trtllm);

	if (!tokens)
		return false;

	bool holds = trtllm->waited < spec->batch_wait_passes &&
		     (double)(tokens + pass->riders) <
			     spec->batch_wait_ratio *
				     (double)spec->max_batched_tokens;

	trtllm->waited = holds ? trtllm->waited + 1 : 0;
	return holds;
}

static void plan(void *state, struct pass *pass, int64_t now_ns)
{
	struct trtllm *trtllm = state;
	struct rank *rank = trtllm->paged.rank;
	int64_t batch_size = rank->spec->scheduler.max_sequences;

	paged_open(&trtllm->paged, pass, now_ns);
	while (!kv_decodes_fit(rank, 1))
		paged_preempt_last(&trtllm->paged);
	INVARIANT(!trtllm->paged.preempted || !never_evicts(rank));
	trtllm->promised -= paged_add_decodes(&trtllm->paged);
	paged_add_arrivals(&trtllm->paged, batch_size - rank->running->count);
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
	paged_release(&trtllm->paged, request);
}

/*
 * Room never grows, so the last scan's refusals stand, unless eviction changes
 * who waits for whom.
 */
static int64_t quiet_steps(const void *state, int64_t limit)
{
	const struct trtllm *trtllm = state;

	return trtllm->paged.preempted || trtllm->prompts.count ? 0 : limit;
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

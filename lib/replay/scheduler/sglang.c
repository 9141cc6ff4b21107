/*
 * This is the core of the SGLang scheduler: it accepts requests, chooses
 * between prefill and decode, and retracts (preempts) requests when a decode
 * does not fit. sglang.h lists the other parts.
 */
#include "replay/scheduler/sglang.h"

#include "base/invariant.h"
#include "record/engine_rules.h"
#include "replay/rank/offload.h"
#include "replay/scheduler/list.h"

enum {
	/* A prompt must be this many tokens below the longest sequence. */
	PROMPT_MARGIN = 5,
	/* new_token_ratio falls to its least over this many decodes. */
	RATIO_DECAY_STEPS = 600,
	/* A retraction tries to free room for this many more decodes. */
	RETRACT_DECODE_STEPS = 20
};

static double first_ratio(const struct sglang *sglang)
{
	return fmin(0.7 * sglang->rank->spec->scheduler.conservativeness, 1);
}

static void set_ratio(struct sglang *sglang, double ratio)
{
	sglang->ratio = ratio;
	sglang->ratio_decays = 0;
}

double sglang_new_token_ratio(const struct sglang *sglang)
{
	double least_ratio = 0.14 * first_ratio(sglang);
	double decay = (first_ratio(sglang) - least_ratio) / RATIO_DECAY_STEPS;

	if (!sglang->ratio_decays)
		return sglang->ratio;
	return max_real(least_ratio,
			sglang->ratio - decay * (double)sglang->ratio_decays);
}

static void *create(struct rank *rank)
{
	const struct worker_spec *spec = rank->spec;
	struct sglang *sglang = xcalloc(1, sizeof(*sglang));
	int64_t cache_outputs = 0;

	sglang->rank = rank;
	sglang->cuts_chunks =
		checkpoints_cut_chunks(rank) &&
		spec->kv.checkpoints == CHECKPOINTS_CUT_AT_JUNCTION;
	sglang->max_running =
		min64(rank_sequence_limit(spec), spec->kv.tokens / 2);
	sglang->max_batch = max64(1, sglang->max_running / spec->pipeline);
	sglang->batch = sglang->batches =
		xcalloc((size_t)spec->pipeline, sizeof(*sglang->batches));
	if (spec->vision)
		cache_outputs = spec->vision->cache_bytes /
				spec->vision->bytes_per_output;
	embeddings_init(&sglang->embeddings, cache_outputs);
	set_ratio(sglang, first_ratio(sglang));
	return sglang;
}

static void destroy(void *state)
{
	struct sglang *sglang = state;

	embeddings_release(&sglang->embeddings);
	free(sglang->misses.items);
	free(sglang->grants.items);
	free(sglang->passed_over.items);
	free(sglang->batches);
	free(sglang);
}

/*
 * Mirrors validate_input_length() and init_req_max_new_tokens(). An accepted
 * request can finish alone in an empty cache, so none starves.
 */
static bool accept(void *state, struct request *request)
{
	struct sglang *sglang = state;
	const struct worker_spec *spec = sglang->rank->spec;
	int64_t page = spec->kv.block_size;
	int64_t prompt = request->prompt->tokens;
	int64_t capacity = kv_size_request(sglang->rank, request) -
			   rank_draft_margin(sglang->rank);
	int64_t context = rank_context(sglang->rank);
	int64_t longest = min64(context, capacity) - 1;

	if (prompt >= context - 1 - PROMPT_MARGIN) {
		request->outcome = OUTCOME_OVER_CONTEXT;
		return false;
	}
	if (prompt >= longest - PROMPT_MARGIN || prompt + page >= capacity) {
		request->outcome = OUTCOME_OVER_CACHE;
		return false;
	}

	int64_t room =
		min64(longest - prompt - 1,
		      capacity - kv_pages(sglang->rank, prompt) - page - 1);

	request->output_target = max64(0, min64(request->output_target, room));
	sglang_enqueue(sglang, request);
	return true;
}

/* Mirrors cache_unfinished_req(): others can match the prompt from now on. */
static void prompt_observed(void *state, struct request *request)
{
	kv_commit(((struct sglang *)state)->rank, request, request->kv_tokens);
}

static struct sglang_batch *batch_of(const struct sglang *sglang,
				     const struct cohort *cohort)
{
	return &sglang->batches[cohort - sglang->rank->cohorts];
}

/* Mirrors cache_finished_req(), and notes the row that the request leaves. */
static void release(void *state, struct request *request)
{
	struct sglang *sglang = state;

	if (request == sglang->chunked) {
		sglang->chunked = NULL;
	} else if (request->phase == PHASE_RUNNING) {
		struct sglang_batch *batch = batch_of(sglang, request->cohort);

		/*
		 * If its prefill was the latest pass, SGLang has yet to merge
		 * that batch into the running one. It drops the request first,
		 * and a batch that shrinks so clears batch_is_full. SGLang 1.0
		 * does that for any request.
		 */
		if (request->chunk_pass == request->cohort->pass ||
		    sglang->rank->spec->scheduler.recounts_rows)
			batch->full = false;
		else
			batch->ended_rows++;
	}
	kv_commit(sglang->rank, request, request_sequence(request));
	kv_free(sglang->rank, request);
}

/* A running request, with its outputs so far, that may be retracted. */
struct candidate {
	struct request *request;
	int64_t outputs;
};

/*
 * Orders requests so that the next victim is last: the one with the fewest
 * outputs, then the longest prompt, then the latest place in the batch.
 */
static int victim_last(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;
	int order = compare64(b->outputs, a->outputs);

	if (!order)
		order = compare64(a->request->prompt->tokens,
				  b->request->prompt->tokens);
	if (!order)
		order = compare64(a->request->row.place, b->request->row.place);
	return order;
}

/*
 * Mirrors activate_step_by_batch(). SGLang drafts at the start of the step that
 * verifies, so that step's own rows decide how many drafts it has.
 */
static inline void choose_drafts(struct sglang *sglang, struct pass *pass)
{
	struct rank *rank = sglang->rank;

	if (!rank->spec->speculation)
		return;

	int64_t rows = rank->running->riders + sglang_arrivals(sglang);

	rank_set_drafts(rank, pass,
			speculation_drafts(rank->spec->speculation, rows));
}

/* Mirrors check_decode_mem(): evicts for one step, and says whether it fits. */
static bool evict_for_decode(struct sglang *sglang)
{
	kv_evict_until(sglang->rank, running_growth(sglang->rank->running, 1));
	return kv_decodes_fit(sglang->rank, 1);
}

/*
 * Returns the free tokens that SGLang evicts for before the last of this many
 * steps, together with what the steps before it take. growth is what they all
 * take. alloc_for_decode() evicts
 * as if every row needed a new page. alloc_for_spec_decode() evicts for what
 * the rows need, if anything, and the paged allocator for a page more each.
 */
static int64_t decode_demand(const struct rank *rank, int64_t steps,
			     int64_t growth)
{
	const struct running *running = rank->running;
	int64_t spare_pages = running->riders * kv_page(rank);

	if (!rank->spec->speculation)
		return running_growth(running, steps - 1) + spare_pages;
	if (growth && kv_page(rank) > 1)
		return growth + spare_pages;
	return growth;
}

/*
 * Allocates the riders' pages for this many steps. Nothing is cached meanwhile,
 * so evicting once, for the last step, evicts the same leaves.
 */
static void take_decode_pages(struct rank *rank, int64_t steps)
{
	int64_t growth = running_growth(rank->running, steps);

	kv_evict_until(rank, decode_demand(rank, steps, growth));
	kv_take(rank, growth);
}

void sglang_add_decodes(struct sglang *sglang, struct pass *pass)
{
	if (sglang->rank->running->riders) {
		take_decode_pages(sglang->rank, 1);
		rank_add_decodes(sglang->rank, pass);
	}
}

/*
 * Frees a victim's private KV without caching it, and queues it again. A decode
 * rank cannot prefill, so it first copies the victim's KV to the host.
 */
static void retract_one(struct sglang *sglang, struct request *victim)
{
	rank_preempt(sglang->rank, victim, false);
	if (sglang->rank->offload && sglang->rank->role == ROLE_DECODE)
		offload_swap_out(sglang->rank, request_sequence(victim) - 1);
	kv_free(sglang->rank, victim);
	kv_evict_until(sglang->rank,
		       RETRACT_DECODE_STEPS * sglang->rank->running->count);
	/* A decode rank restores its victims before it takes new requests. */
	if (sglang->rank->role == ROLE_DECODE)
		rank_enqueue(sglang->rank, victim, INT64_MIN);
	else
		sglang_enqueue(sglang, victim);
	sglang->plan_may_change = true;
}

/*
 * Mirrors retract_decode(): retracts requests until a decode fits, leaves the
 * others in their sorted order, and sets new_token_ratio from their progress.
 *
 * A lone request always fits, unless others hold memory outside its batch.
 * SGLang would then abort it or fail; here it is retracted too.
 */
static void retract(struct sglang *sglang, struct pass *pass)
{
	struct running *running = sglang->rank->running;
	struct candidate *ranking =
		xcalloc((size_t)running->count, sizeof(*ranking));
	size_t count = 0;
	int64_t outputs = 0;
	int64_t targets = 0;

	list_for_each(link, &running->rows) {
		struct request *request = running_request(link);

		ranking[count++] = (struct candidate){
			.request = request,
			.outputs = running_outputs(running, request),
		};
	}
	qsort(ranking, count, sizeof(*ranking), victim_last);
	while (count && !evict_for_decode(sglang)) {
		retract_one(sglang, ranking[--count].request);
		choose_drafts(sglang, pass);
	}
	INVARIANT(rank_admitted(sglang->rank));
	for (size_t i = 0; i < count; i++) {
		running_move(running, ranking[i].request, ++sglang->last_place);
		outputs += ranking[i].outputs + RETRACT_DECODE_STEPS;
		targets += ranking[i].request->output_target;
	}
	set_ratio(sglang, fmin(1, (double)outputs / (double)(targets + 1)));
	sglang->batch->full = false;
	free(ranking);
}

/* Mirrors filter_batch(). An empty batch is never full. */
static void drop_ended_rows(struct sglang *sglang)
{
	sglang->batch->ended_rows = 0;
	if (!sglang->rank->running->count)
		sglang->batch->full = false;
}

/* Mirrors update_running_batch(): makes room for a decode, and adds it. */
static void plan_decode(struct sglang *sglang, struct pass *pass)
{
	struct running *running = sglang->rank->running;

	if (sglang->batch->ended_rows)
		sglang->batch->full = false;
	drop_ended_rows(sglang);
	choose_drafts(sglang, pass);
	if (!running->riders || sglang->batch->prefill_only)
		return;
	if (kv_decodes_fit(sglang->rank, 1))
		sglang->ratio_decays++;
	else if (running->riders < running->count)
		return; /* parked rows are about to free their memory */
	else
		retract(sglang, pass);
	sglang_add_decodes(sglang, pass);
}

/*
 * Returns whether prefill_decode_interval allows a prefill now. A prefill rank
 * always may: it has no running batch, so its batch state starts afresh.
 */
static bool may_prefill(struct sglang *sglang)
{
	const struct rank *rank = sglang->rank;

	if (rank->role == ROLE_PREFILL) {
		*sglang->batch = (struct sglang_batch){ 0 };
		return true;
	}
	return rank->history->since_prefill >=
	       rank->spec->scheduler.prefill_decode_interval;
}

/*
 * Returns whether the queue is tried in every pass, though memory refused its
 * head. SGLang does so where windows have their own pool.
 */
static bool retries_queue(const struct sglang *sglang)
{
	return sglang->rank->spec->kv.window_pool_tokens &&
	       sglang->rank->running->count < sglang->max_batch;
}

/* Mirrors get_next_batch_to_run(). */
static void plan(void *state, struct pass *pass, int64_t now_ns)
{
	struct sglang *sglang = state;
	struct sglang_batch *batch = sglang->batch =
		batch_of(sglang, pass->cohort);

	sglang->plan_may_change = sglang->awaits_prefetches = false;
	if (sglang->rank->role == ROLE_DECODE) {
		sglang_reserve(sglang, now_ns);
		plan_decode(sglang, pass);
		sglang_add_arrivals(sglang, pass, now_ns);
		return;
	}
	/*
	 * As in stash_chunked_request(), a chunk that does not end its prompt
	 * is cached now, even if its pass is still in flight.
	 */
	if (sglang->chunked)
		kv_commit(sglang->rank, sglang->chunked,
			  sglang->chunked->kv_tokens);
	/* A mixed batch comes back as a new running set, without ended rows. */
	if (batch->mixed || batch->prefill_only)
		drop_ended_rows(sglang);
	if (batch->mixed)
		batch->mixed = batch->full = false;
	if (retries_queue(sglang))
		batch->full = false;
	if (may_prefill(sglang) && sglang_plan_prefill(sglang, pass, now_ns))
		return;
	if (!sglang->rank->spec->speculation)
		plan_decode(sglang, pass);
}

/*
 * A verify pass cannot run beside another rank's prefill, so under speculative
 * decoding the ranks first agree that none of them has one.
 */
static void plan_without_prefill(void *state, struct pass *pass)
{
	struct sglang *sglang = state;

	if (sglang->rank->role != ROLE_DECODE)
		plan_decode(sglang, pass);
}

static void idle(void *state)
{
	set_ratio(state, first_ratio(state));
}

/* Decodes repeat as long as no waiting request could be admitted. */
static int64_t quiet_steps(const void *state, int64_t limit)
{
	const struct sglang *sglang = state;

	if (!rank_next_waiting(sglang->rank))
		return limit;
	if (sglang->rank->role == ROLE_AGGREGATED && !sglang->awaits_prefetches)
		return sglang->batch->full && !retries_queue(sglang) ? limit
								     : 0;
	return sglang->plan_may_change ? 0 : limit;
}

static void skip_steps(void *state, int64_t steps)
{
	struct sglang *sglang = state;

	take_decode_pages(sglang->rank, steps);
	sglang->ratio_decays += steps;
}

static void check(void *state)
{
	const struct sglang *sglang = state;
	const struct rank *rank = sglang->rank;

	INVARIANT(rank->counts[PHASE_PREFILLING] == (sglang->chunked ? 1 : 0));
	if (rank->role == ROLE_DECODE)
		INVARIANT(rank->counts[PHASE_RUNNING] <= sglang->max_running);
	else
		INVARIANT(rank_admitted(rank) <= sglang->max_running);
	embeddings_check(&sglang->embeddings, 0);
}

const struct scheduler_ops sglang_scheduler = {
	.eviction = EVICT_LEAVES,
	.keeps_finished_rows = true,
	.spares_from_observed = true,
	.create = create,
	.destroy = destroy,
	.accept = accept,
	.plan = plan,
	.release = release,
	.quiet_steps = quiet_steps,
	.skip_steps = skip_steps,
	.check = check,
	.plan_without_prefill = plan_without_prefill,
	.prompt_observed = prompt_observed,
	.idle = idle,
};

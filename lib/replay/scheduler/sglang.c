/*
 * SGLang's scheduler: intake, decode with retraction, and the cache's commits.
 */
#include "replay/scheduler/sglang.h"

#include "base/invariant.h"
#include "replay/scheduler/list.h"

enum {
	PROMPT_MARGIN = 5,	  /* a prompt ends this far below the limit */
	RATIO_DECAY_STEPS = 600,  /* from the first ratio to the least */
	RETRACT_DECODE_STEPS = 20 /* of room that a retraction makes */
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
	return fmax(least_ratio,
		    sglang->ratio - decay * (double)sglang->ratio_decays);
}

static void *create(struct rank *rank)
{
	const struct worker_spec *spec = rank->spec;
	struct sglang *sglang = xcalloc(1, sizeof(*sglang));

	sglang->rank = rank;
	sglang->max_running =
		min64(spec->scheduler.max_sequences, spec->kv.tokens / 2);
	sglang->max_batch = max64(1, sglang->max_running / spec->pipeline);
	sglang->batch = sglang->batches =
		xcalloc((size_t)spec->pipeline, sizeof(*sglang->batches));
	embeddings_init(&sglang->embeddings,
			spec->vision ? spec->vision->cache_bytes /
					       spec->vision->bytes_per_output
				     : 0);
	set_ratio(sglang, first_ratio(sglang));
	return sglang;
}

static void destroy(void *state)
{
	struct sglang *sglang = state;

	embeddings_release(&sglang->embeddings);
	free(sglang->misses.items);
	free(sglang->grants.items);
	free(sglang->batches);
	free(sglang);
}

/* What passes here fits the empty cache to its end, so no request starves. */
static bool accept(void *state, struct request *request)
{
	struct sglang *sglang = state;
	const struct worker_spec *spec = sglang->rank->spec;
	int64_t page = spec->kv.block_size;
	int64_t prompt = request->prompt->tokens;
	int64_t state_tokens =
		kv_private_tokens(&spec->kv, prompt + request->output_target);
	int64_t capacity = spec->kv.tokens - state_tokens;
	int64_t context = rank_context(sglang->rank);
	int64_t longest = min64(context, capacity) - 1;

	if (prompt >= longest - PROMPT_MARGIN || prompt + page >= capacity) {
		request->outcome = prompt >= context - 1 - PROMPT_MARGIN
					   ? OUTCOME_OVER_CONTEXT
					   : OUTCOME_OVER_CACHE;
		return false;
	}

	int64_t room =
		min64(longest - prompt - 1,
		      capacity - kv_pages(sglang->rank, prompt) - page - 1);

	request->state_tokens = state_tokens;
	request->output_target = max64(0, min64(request->output_target, room));
	rank_enqueue(sglang->rank, request, sglang_priority(sglang, request));
	return true;
}

static void prompt_observed(void *state, struct request *request)
{
	kv_commit(((struct sglang *)state)->rank, request, request->kv_tokens);
}

static struct sglang_batch *batch_of(const struct sglang *sglang,
				     const struct cohort *cohort)
{
	return &sglang->batches[cohort - sglang->rank->cohorts];
}

static void release(void *state, struct request *request)
{
	struct sglang *sglang = state;

	if (request == sglang->chunked) {
		sglang->chunked = NULL;
	} else if (request->phase == PHASE_RUNNING) {
		struct sglang_batch *batch = batch_of(sglang, request->cohort);

		if (request->chunk_pass == request->cohort->pass)
			batch->full = false; /* it joins without this one */
		else
			batch->ended_rows++;
	}
	kv_commit(sglang->rank, request, request_sequence(request));
	kv_free(sglang->rank, request);
}

struct candidate {
	struct request *request;
	int64_t outputs;
};

static int kept_longest_first(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;
	int order = compare64(b->outputs, a->outputs);

	if (!order)
		order = compare64(a->request->prompt->tokens,
				  b->request->prompt->tokens);
	return order ? order
		     : compare64(a->request->row.place, b->request->row.place);
}

static bool evict_for_decode(struct sglang *sglang)
{
	radix_evict_until(&sglang->rank->cache,
			  running_growth(sglang->rank->running, 1));
	return kv_decodes_fit(sglang->rank, 1);
}

/*
 * Before each step the allocator evicts as if every row needed a page. Nothing
 * is cached meanwhile, so doing that once, for the last step, takes the same
 * leaves.
 */
static void take_decode_pages(struct sglang *sglang, int64_t steps)
{
	const struct running *running = sglang->rank->running;

	radix_evict_until(&sglang->rank->cache,
			  running_growth(running, steps - 1) +
				  running->riders * running->block_size);
	radix_take(&sglang->rank->cache, running_growth(running, steps));
}

void sglang_add_decodes(struct sglang *sglang, struct pass *pass)
{
	if (sglang->rank->running->riders) {
		take_decode_pages(sglang, 1);
		rank_add_decodes(sglang->rank, pass);
	}
}

static void retract_one(struct sglang *sglang, struct request *victim)
{
	rank_preempt(sglang->rank, victim, false);
	kv_free(sglang->rank, victim);
	radix_evict_until(&sglang->rank->cache,
			  RETRACT_DECODE_STEPS * sglang->rank->running->count);
	/* A decode rank restores its victims before it takes new requests. */
	rank_enqueue(sglang->rank, victim,
		     sglang->rank->role == ROLE_DECODE
			     ? INT64_MIN
			     : sglang_priority(sglang, victim));
	sglang->plan_may_change = true;
}

/*
 * A lone request always fits, unless others hold memory outside its batch.
 * SGLang would then abort it or fail; here it is retracted too.
 */
static void retract(struct sglang *sglang)
{
	struct running *running = sglang->rank->running;
	struct candidate *ranking =
		xcalloc((size_t)running->count, sizeof(*ranking));
	size_t count = 0;
	int64_t outputs = 0;
	int64_t targets = 0;

	list_for_each(link, &running->rows) {
		struct request *request = running_request(link);

		ranking[count++] =
			(struct candidate){ request,
					    running_outputs(running, request) };
	}
	qsort(ranking, count, sizeof(*ranking), kept_longest_first);
	while (count && !evict_for_decode(sglang))
		retract_one(sglang, ranking[--count].request);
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

static void drop_ended_rows(struct sglang *sglang)
{
	sglang->batch->ended_rows = 0;
	if (!sglang->rank->running->count)
		sglang->batch->full = false;
}

static void plan_decode(struct sglang *sglang, struct pass *pass)
{
	struct running *running = sglang->rank->running;

	if (sglang->batch->ended_rows)
		sglang->batch->full = false;
	drop_ended_rows(sglang);
	if (!running->riders || sglang->batch->prefill_only)
		return;
	if (kv_decodes_fit(sglang->rank, 1))
		sglang->ratio_decays++;
	else if (running->riders < running->count)
		return; /* parked rows are about to free their memory */
	else
		retract(sglang);
	sglang_add_decodes(sglang, pass);
}

/* A prefill rank has no running set, and its latch clears every time. */
static bool may_prefill(struct sglang *sglang)
{
	const struct rank *rank = sglang->rank;

	if (rank->role == ROLE_PREFILL)
		*sglang->batch = (struct sglang_batch){ 0 };
	return rank->role == ROLE_PREFILL ||
	       rank->history->since_prefill >=
		       rank->spec->scheduler.prefill_decode_interval;
}

static void plan(void *state, struct pass *pass, int64_t now_ns)
{
	struct sglang *sglang = state;
	struct sglang_batch *batch = sglang->batch =
		batch_of(sglang, pass->cohort);

	sglang->plan_may_change = false;
	if (sglang->rank->role == ROLE_DECODE) {
		sglang_reserve(sglang, now_ns);
		plan_decode(sglang, pass);
		sglang_add_arrivals(sglang, pass, now_ns);
		return;
	}
	/* A middle chunk is cached now, before it has been observed. */
	if (sglang->chunked)
		kv_commit(sglang->rank, sglang->chunked,
			  sglang->chunked->kv_tokens);
	/* A mixed batch comes back as a new running set, without ended rows. */
	if (batch->mixed || batch->prefill_only)
		drop_ended_rows(sglang);
	if (batch->mixed)
		batch->mixed = batch->full = false;
	if (!may_prefill(sglang) || !sglang_plan_prefill(sglang, pass, now_ns))
		plan_decode(sglang, pass);
}

static void idle(void *state)
{
	set_ratio(state, first_ratio(state));
}

static int64_t quiet_steps(const void *state, int64_t limit)
{
	const struct sglang *sglang = state;

	if (!rank_next_waiting(sglang->rank))
		return limit;
	if (sglang->rank->role == ROLE_AGGREGATED)
		return sglang->batch->full ? limit : 0;
	return sglang->plan_may_change ? 0 : limit;
}

static void skip_steps(void *state, int64_t steps)
{
	struct sglang *sglang = state;

	take_decode_pages(sglang, steps);
	sglang->ratio_decays += steps;
}

static void check(void *state)
{
	const struct sglang *sglang = state;
	const struct rank *rank = sglang->rank;

	INVARIANT(rank->counts[PHASE_PREFILLING] == (sglang->chunked != NULL));
	INVARIANT((rank->role == ROLE_DECODE
			   ? rank->counts[PHASE_RUNNING]
			   : rank_admitted(rank)) <= sglang->max_running);
	embeddings_check(&sglang->embeddings, 0);
}

const struct scheduler_ops sglang_scheduler = {
	.eviction = EVICT_LEAVES,
	.keeps_finished_rows = true,
	.create = create,
	.destroy = destroy,
	.accept = accept,
	.plan = plan,
	.release = release,
	.quiet_steps = quiet_steps,
	.skip_steps = skip_steps,
	.check = check,
	.prompt_observed = prompt_observed,
	.idle = idle,
};

/* SGLang's scheduler: intake, decode with retraction, and the cache's commits.
 */
#include "engine/sglang.h"

#include "base/invariant.h"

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
	struct sglang *sglang = xcalloc(1, sizeof(*sglang));

	sglang->rank = rank;
	radix_init(&sglang->cache, &rank->spec->kv);
	sglang->max_running = min64(rank->spec->scheduler.max_sequences,
				    rank->spec->kv.tokens / 2);
	set_ratio(sglang, first_ratio(sglang));
	return sglang;
}

static void destroy(void *state)
{
	struct sglang *sglang = state;

	radix_release(&sglang->cache);
	free(sglang->grants.items);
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
	int64_t context = spec->context_length == UNSET ? INT64_MAX
							: spec->context_length;
	int64_t longest = min64(context, capacity) - 1;

	if (prompt >= longest - PROMPT_MARGIN || prompt + page >= capacity) {
		request->outcome = prompt >= context - 1 - PROMPT_MARGIN
					   ? OUTCOME_OVER_CONTEXT
					   : OUTCOME_OVER_CACHE;
		return false;
	}

	int64_t room =
		min64(longest - prompt - 1,
		      capacity - sglang_pages(sglang, prompt) - page - 1);

	request->state_tokens = state_tokens;
	request->output_target = max64(0, min64(request->output_target, room));
	rank_enqueue(sglang->rank, request, sglang_priority(sglang, request));
	return true;
}

static void commit(struct sglang *sglang, struct request *request,
		   int64_t tokens)
{
	request->cached = radix_commit(&sglang->cache, request->cached,
				       request->prompt, tokens);
}

static int64_t private_tokens(const struct sglang *sglang,
			      const struct request *request, int64_t kv_tokens)
{
	return sglang_pages(sglang, kv_tokens) - request->cached->end +
	       request->state_tokens;
}

static void free_kv(struct sglang *sglang, struct request *request)
{
	radix_give(&sglang->cache,
		   private_tokens(sglang, request, request->kv_tokens));
	radix_unlock(&sglang->cache, request->cached);
	request->cached = NULL;
	request->kv_tokens = 0;
}

static void prompt_observed(void *state, struct request *request)
{
	/* The token just observed has no KV of this pass. */
	commit(state, request, request_sequence(request) - 1);
}

static void release(void *state, struct request *request)
{
	struct sglang *sglang = state;

	if (request == sglang->chunked)
		sglang->chunked = NULL;
	else if (request->prompt_plan == sglang->rank->plans)
		sglang->full =
			false; /* its batch joins the others without it */
	else
		sglang->ended_rows++;
	commit(sglang, request,
	       min64(request->kv_tokens, request_sequence(request)));
	free_kv(sglang, request);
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

static bool decode_fits(const struct sglang *sglang, int64_t steps)
{
	return running_growth(&sglang->rank->running, steps) <=
	       radix_available(&sglang->cache);
}

static bool evict_for_decode(struct sglang *sglang)
{
	radix_evict_until(&sglang->cache,
			  running_growth(&sglang->rank->running, 1));
	return decode_fits(sglang, 1);
}

/*
 * Before each step the allocator evicts as if every row needed a page. Nothing
 * is cached meanwhile, so doing that once, for the last step, takes the same
 * leaves.
 */
static void take_decode_pages(struct sglang *sglang, int64_t steps)
{
	const struct running *running = &sglang->rank->running;

	radix_evict_until(&sglang->cache,
			  running_growth(running, steps - 1) +
				  running->riders * running->block_size);
	radix_take(&sglang->cache, running_growth(running, steps));
}

void sglang_add_decodes(struct sglang *sglang, struct pass *pass)
{
	if (sglang->rank->running.riders) {
		take_decode_pages(sglang, 1);
		rank_add_decodes(sglang->rank, pass);
	}
}

static void retract_one(struct sglang *sglang, struct request *victim)
{
	rank_preempt(sglang->rank, victim);
	free_kv(sglang, victim);
	radix_evict_until(&sglang->cache,
			  RETRACT_DECODE_STEPS * sglang->rank->running.count);
	rank_enqueue(sglang->rank, victim, sglang_priority(sglang, victim));
}

/*
 * A lone request always fits, unless a chunked one holds the memory. SGLang
 * would have run out of it by then; here the lone request is retracted too.
 */
static void retract(struct sglang *sglang)
{
	struct running *running = &sglang->rank->running;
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
	INVARIANT(count || sglang->chunked);
	for (size_t i = 0; i < count; i++) {
		running_move(running, ranking[i].request, ++sglang->last_place);
		outputs += ranking[i].outputs + RETRACT_DECODE_STEPS;
		targets += ranking[i].request->output_target;
	}
	set_ratio(sglang, fmin(1, (double)outputs / (double)(targets + 1)));
	sglang->full = false;
	free(ranking);
}

static void drop_ended_rows(struct sglang *sglang)
{
	sglang->ended_rows = 0;
	if (!sglang->rank->running.count)
		sglang->full = false;
}

static void plan_decode(struct sglang *sglang, struct pass *pass)
{
	struct running *running = &sglang->rank->running;

	if (sglang->ended_rows)
		sglang->full = false;
	drop_ended_rows(sglang);
	if (!running->riders || sglang->prefill_only)
		return;
	if (decode_fits(sglang, 1))
		sglang->ratio_decays++;
	else if (running->riders < running->count)
		return; /* parked rows are about to free their memory */
	else
		retract(sglang);
	sglang_add_decodes(sglang, pass);
}

static void plan(void *state, struct pass *pass, int64_t now_ns)
{
	struct sglang *sglang = state;

	/* A middle chunk is cached now, before it has been observed. */
	if (sglang->chunked)
		commit(sglang, sglang->chunked, sglang->chunked->kv_tokens);
	/* A mixed batch comes back as a new running set, without ended rows. */
	if (sglang->mixed || sglang->prefill_only)
		drop_ended_rows(sglang);
	if (sglang->mixed)
		sglang->mixed = sglang->full = false;
	if (!sglang_plan_prefill(sglang, pass, now_ns))
		plan_decode(sglang, pass);
}

static void idle(void *state)
{
	set_ratio(state, first_ratio(state));
}

static int64_t quiet_steps(const void *state, int64_t limit)
{
	const struct sglang *sglang = state;

	if (sglang->chunked ||
	    (!sglang->full && rank_next_waiting(sglang->rank)))
		return 0;
	while (!decode_fits(sglang, limit))
		limit /= 2;
	return limit;
}

static void skip_steps(void *state, int64_t steps)
{
	struct sglang *sglang = state;

	take_decode_pages(sglang, steps);
	sglang->ratio_decays += steps;
}

static struct kv_usage kv_usage(const void *state)
{
	const struct radix_cache *cache =
		&((const struct sglang *)state)->cache;

	return (struct kv_usage){
		.held_tokens = cache->spec.tokens - radix_available(cache),
		.cached_tokens = cache->cached_tokens,
		.evicted_tokens = cache->evicted_tokens,
	};
}

static void check(void *state)
{
	struct sglang *sglang = state;
	const struct running *running = &sglang->rank->running;
	struct radix_node **held = xcalloc((size_t)running->count + 1,
					   sizeof(struct radix_node *));
	size_t count = 0;
	int64_t outside_tree = 0;

	list_for_each(link, &running->rows) {
		const struct request *request = running_request(link);

		held[count++] = request->cached;
		outside_tree += private_tokens(
			sglang, request, running_kv_tokens(running, request));
	}
	if (sglang->chunked) {
		held[count++] = sglang->chunked->cached;
		outside_tree += private_tokens(sglang, sglang->chunked,
					       sglang->chunked->kv_tokens);
	}
	INVARIANT(sglang->rank->prefilling == (sglang->chunked != NULL));
	INVARIANT((int64_t)count <= sglang->max_running);
	radix_check(&sglang->cache, held, count, outside_tree);
	free(held);
}

const struct scheduler_ops sglang_scheduler = {
	.create = create,
	.destroy = destroy,
	.accept = accept,
	.plan = plan,
	.prompt_observed = prompt_observed,
	.release = release,
	.idle = idle,
	.quiet_steps = quiet_steps,
	.skip_steps = skip_steps,
	.kv_usage = kv_usage,
	.check = check,
};

/*
 * This makes random inputs for replay: a deployment of any backend, topology
 * and router, and a few dozen requests for it. Caches and budgets are tiny, so
 * that preemption and eviction are common. property_test.c runs them.
 *
 * To make a scenario, seed its random, set its grain_ns, and call
 * random_engine() and then random_requests(). Release its arena afterwards.
 */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include "base/random.h"
#include "replay/simulation.h"

enum {
	REQUESTS_MAX = 60
};

struct scenario {
	struct random random;
	struct arena
		arena; /* holds all that the engine and requests point to */
	/*
	 * Random times are multiples of this. A coarse grain makes events tie.
	 */
	int64_t grain_ns;
	struct engine_spec engine;
	struct simulation_options options;
	struct request_record requests[REQUESTS_MAX];
	int64_t count;	 /* of the requests */
	int64_t warmups; /* how many of the first requests are a warm-up */
	/* Replies outgrow the memory that an SGLang decode rank reserves. */
	bool long_replies;
};

/* Returns a random integer from low to high, both included. */
static int64_t between(struct scenario *scenario, int64_t low, int64_t high)
{
	return random_between(&scenario->random, low, high);
}

/* Returns true with a probability of 1 in chances. */
static bool one_in(struct scenario *scenario, int64_t chances)
{
	return between(scenario, 1, chances) == 1;
}

/* Returns a random time of up to most_ms, in whole grains. */
static int64_t some_ns(struct scenario *scenario, int64_t most_ms)
{
	return round_down(between(scenario, 0, most_ms * NS_PER_MS),
			  scenario->grain_ns);
}

/*
 * Returns count random numbers from low to high, in the arena. With rising, it
 * returns their running sums.
 */
static double *numbers(struct scenario *scenario, size_t count, double low,
		       double high, bool rising)
{
	double *values = arena_alloc(&scenario->arena, count * sizeof(*values));

	for (size_t i = 0; i < count; i++)
		values[i] = (rising && i ? values[i - 1] : 0) + low +
			    (high - low) * random_unit(&scenario->random);
	return values;
}

/* Returns a rising surface with three knots in x and y_count in y. */
static struct surface random_surface(struct scenario *scenario, size_t y_count)
{
	size_t count = 3 * (y_count ? y_count : 1);

	return (struct surface){
		.x = { numbers(scenario, 3, 1, 20, true), 3 },
		.y = { numbers(scenario, y_count, 1, 40, true), y_count },
		.ms = { numbers(scenario, count, 0.01, 0.5, true), count },
	};
}

static double some_ms(struct scenario *scenario, int64_t most_ms)
{
	return ms_from_ns(some_ns(scenario, most_ms));
}

static struct overhead random_overhead(struct scenario *scenario)
{
	struct overhead overhead = { .pass_ms = some_ms(scenario, 1) };

	overhead.row_ms = some_ms(scenario, 1) / 16;
	overhead.patch_ms = some_ms(scenario, 1) / 16;
	overhead.receive_patch_ms = overhead.patch_ms / 2;
	overhead.launch_ms = some_ms(scenario, 8);
	overhead.decode_launch_ms = some_ms(scenario, 8);
	overhead.schedule_ms = overhead.pass_ms * 2;
	overhead.schedule_row_ms = overhead.row_ms * 4;
	overhead.piecewise_launch_ms = overhead.launch_ms / 4;
	overhead.graph_rows = between(scenario, 0, 24);
	overhead.graph_tokens = between(scenario, 0, 40);
	overhead.graph_padding = one_in(scenario, 2);
	overhead.graph_spans.count = 1;
	overhead.graph_spans.items =
		arena_alloc(&scenario->arena, sizeof(struct graph_span));
	overhead.graph_spans.items->up_to = between(scenario, 4, 24);
	overhead.graph_spans.items->stride = between(scenario, 1, 4);
	return overhead;
}

/* Fills in a cost model. A coarse grain gets fixed times, which stay on it. */
static void random_cost(struct scenario *scenario, struct cost_model *cost,
			int64_t kv_tokens)
{
	if (scenario->grain_ns > 1)
		cost->kind = COST_FIXED;
	else
		cost->kind =
			(int)between(scenario, COST_CURVES, COST_POLYNOMIAL);
	cost->prefill_ms = some_ms(scenario, 12);
	cost->decode_ms = some_ms(scenario, 5);
	cost->image_ms = some_ms(scenario, 5);
	cost->prefill.items =
		numbers(scenario, cost->prefill.count = 2, 0, 1, false);
	cost->decode.items =
		numbers(scenario, cost->decode.count = 3, -2, 4, false);
	cost->kv_tokens = kv_tokens;
	cost->tokens = random_surface(scenario, 0);
	cost->patches = random_surface(scenario, 0);
	cost->shared = random_surface(scenario, 0);
	cost->prompt_attention.count = 2;
	cost->prompt_attention.items =
		arena_alloc(&scenario->arena, 2 * sizeof(struct chunk_surface));
	for (int64_t i = 0; i < 2; i++)
		cost->prompt_attention.items[i] = (struct chunk_surface){
			.chunks = 1 + 3 * i,
			.surface = random_surface(scenario, 2),
		};
	cost->decode_attention = random_surface(scenario, 4);
	if (cost->kind == COST_CURVES && one_in(scenario, 2))
		cost->overhead = random_overhead(scenario);
}

static void random_frontend(struct scenario *scenario, struct stages *stages)
{
	stages->count =
		one_in(scenario, 2) ? (size_t)between(scenario, 1, 3) : 0;
	stages->items = arena_alloc(&scenario->arena,
				    stages->count * sizeof(struct stage));
	for (struct stage *stage = stages->items;
	     stage < stages->items + stages->count; stage++) {
		stage->workers = between(scenario, 1, 3);
		stage->service_ms = some_ms(scenario, 4);
		stage->concurrency_scale.count =
			one_in(scenario, 2) ? (size_t)stage->workers : 0;
		stage->concurrency_scale.items = numbers(
			scenario, (size_t)stage->workers, 0.5, 2, false);
	}
}

static void *zeroed(struct scenario *scenario, size_t size)
{
	return memset(arena_alloc(&scenario->arena, size), 0, size);
}

static struct vision_spec random_vision(struct scenario *scenario)
{
	struct vision_spec vision = { .geometry = geometry_qwen3_vl,
				      .bytes_per_output = 1,
				      .max_images = UNSET,
				      .max_clips = UNSET };

	vision.cache_bytes = between(scenario, 0, 60);
	vision.budget_outputs = between(scenario, 20, 60);
	vision.towers = between(scenario, 1, 3);
	return vision;
}

/* A stage on the event loop also holds back the replies' tokens. */
static struct preprocessing *random_preprocessing(struct scenario *scenario)
{
	struct preprocessing *all = zeroed(scenario, sizeof(*all));
	size_t count = (size_t)between(scenario, 1, IMAGE_STAGES_MAX);
	struct image_stage *stages = zeroed(scenario, count * sizeof(*stages));

	for (size_t i = 0; i < count; i++) {
		stages[i].workers = between(scenario, 1, 4);
		stages[i].price.pixel_ms = some_ms(scenario, 1) / 4096;
		stages[i].price.patch_ms = some_ms(scenario, 1) / 16;
		stages[i].request_ms = some_ms(scenario, 3);
		stages[i].by_image = one_in(scenario, 3);
		stages[i].cached = one_in(scenario, 3);
	}
	stages[between(scenario, 0, (int64_t)count - 1)].on_loop =
		!one_in(scenario, 3);
	all->stages.items = stages;
	all->stages.count = count;
	all->api_servers = between(scenario, 1, 3);
	all->cache_patches = between(scenario, 0, 300);
	return all;
}

static struct intake *random_intake(struct scenario *scenario)
{
	struct intake *intake = zeroed(scenario, sizeof(*intake));

	intake->workers = between(scenario, 1, 3);
	intake->token_ms = some_ms(scenario, 1) / 16;
	intake->patch_ms = some_ms(scenario, 1) / 16;
	intake->delay_ms = some_ms(scenario, 5);
	intake->api_servers = between(scenario, 1, 2);
	intake->accept_ms = some_ms(scenario, 2);
	intake->stream_ms = some_ms(scenario, 2);
	intake->holds_bursts = intake->api_servers == 1;
	return intake;
}

/* Sets the options with which the schedulers put off prefills. */
static void random_delays(struct scenario *scenario,
			  struct scheduler_spec *scheduler)
{
	scheduler->prefill_decode_interval =
		one_in(scenario, 4) ? between(scenario, 1, 8) : 0;
	scheduler->prefill_schedule_interval =
		one_in(scenario, 4) ? between(scenario, 2, 8) : 1;
	scheduler->receive_interval =
		one_in(scenario, 4) ? between(scenario, 2, 30) : 1;
	scheduler->batch_wait_passes =
		one_in(scenario, 2) ? between(scenario, 1, 20) : 0;
	scheduler->batch_wait_ratio = (double)between(scenario, 0, 4) / 4;
}

static int64_t random_kv_tokens(struct scenario *scenario)
{
	if (scenario->long_replies)
		return between(scenario, 1700, 2200);
	return between(scenario, 20, one_in(scenario, 4) ? 20000 : 500);
}

/* Adds windows and state, each in its own pool, in the main one, or absent. */
static void random_hybrid(struct scenario *scenario, struct kv_spec *kv)
{
	kv->window = one_in(scenario, 3) ? 0 : between(scenario, 1, 60);
	if (kv->window && one_in(scenario, 2))
		kv->window_pool_tokens = between(scenario, 20, 300);
	else
		kv->window_share = (double)between(scenario, 1, 5) / 3;
	kv->windows_grow = one_in(scenario, 2);
	kv->request_states = between(scenario, 1, 3);
	if (one_in(scenario, 3))
		kv->state_slots = between(scenario, 3, 20);
	else if (one_in(scenario, 2))
		kv->state_tokens = between(scenario, 1, 9);
	kv->checkpoints = (int)between(scenario, CHECKPOINTS_FREE,
				       CHECKPOINTS_PROMPT_END);
	kv->checkpoint_tokens =
		one_in(scenario, 2) ? 0 : between(scenario, 1, 16);
	kv->reply_checkpoint_tokens = between(scenario, 0, 8);
}

/* Returns a random pool of workers. With has_tower, they encode images. */
static struct worker_spec *random_worker(struct scenario *scenario, int backend,
					 bool has_tower)
{
	struct worker_spec *worker = zeroed(scenario, sizeof(*worker));
	struct scheduler_spec *scheduler = &worker->scheduler;
	int64_t page = one_in(scenario, 2) ? 1 : between(scenario, 2, 16);

	worker->backend = backend;
	worker->cpu_cores =
		one_in(scenario, 3) ? between(scenario, 1, 3) : UNSET;
	worker->gpus = worker->ranks =
		one_in(scenario, 3) ? between(scenario, 2, 3) : 1;
	worker->replicas = one_in(scenario, 2) ? 1 : between(scenario, 2, 3);
	if (one_in(scenario, 8)) /* enough for a router to track their caches */
		worker->replicas = between(scenario, 9, 12);
	worker->pipeline = one_in(scenario, 4) ? between(scenario, 2, 4) : 1;
	worker->host_loop = worker->pipeline == 1 && one_in(scenario, 2);
	worker->context_length =
		one_in(scenario, 5) ? between(scenario, 20, 200) : UNSET;
	worker->kv.block_size = page;
	worker->kv.tokens = round_up(random_kv_tokens(scenario), page);
	worker->kv.prefix_caching = !one_in(scenario, 5);
	scheduler->max_batched_tokens =
		between(scenario, page, one_in(scenario, 2) ? 24 : 200);
	if (one_in(scenario, 2))
		random_hybrid(scenario, &worker->kv);
	scheduler->conservativeness = worker->ranks > 1 ? 0.3 : 1;
	scheduler->max_prefill_tokens = between(scenario, 1, 400);
	scheduler->max_sequences =
		between(scenario, 1, one_in(scenario, 2) ? 6 : 64);
	scheduler->chunked_prefill = !one_in(scenario, 6);
	scheduler->mixed_chunk =
		scheduler->chunked_prefill && one_in(scenario, 3);
	scheduler->skip_finishing_rows = one_in(scenario, 3);
	scheduler->policy =
		(int)between(scenario, POLICY_FCFS, POLICY_MAX_UTILIZATION);
	if (backend == BACKEND_TRTLLM && one_in(scenario, 2))
		scheduler->policy = POLICY_MAX_UTILIZATION;
	scheduler->recounts_rows = one_in(scenario, 2);
	scheduler->suspends = one_in(scenario, 2);
	scheduler->passes_stalled_images = one_in(scenario, 2);
	scheduler->pipeline_min_tokens = between(scenario, 0, 12);
	random_delays(scenario, scheduler);
	if (has_tower) {
		worker->vision = zeroed(scenario, sizeof(*worker->vision));
		*worker->vision = random_vision(scenario);
		if (one_in(scenario, 2))
			worker->preprocessing = random_preprocessing(scenario);
	}
	if (one_in(scenario, 5)) {
		worker->tokenization =
			zeroed(scenario, sizeof(*worker->tokenization));
		worker->tokenization->workers = between(scenario, 1, 3);
		worker->tokenization->per_input_token_us =
			some_ms(scenario, 100);
	}
	if (one_in(scenario, 3))
		worker->intake = random_intake(scenario);
	random_frontend(scenario, &worker->frontend);
	random_cost(scenario, &worker->cost, worker->kv.tokens);
	return worker;
}

static struct transfer_spec *random_transfer(struct scenario *scenario)
{
	struct transfer_spec *transfer = zeroed(scenario, sizeof(*transfer));

	/* A token takes 1 ms at the lowest bandwidth. */
	transfer->bytes_per_token = 1000000;
	transfer->gb_per_second =
		one_in(scenario, 4) ? UNSET
				    : (double)(1 << between(scenario, 0, 5));
	transfer->state_bytes = one_in(scenario, 2) ? 4000000 : 0;
	transfer->extent =
		one_in(scenario, 3) ? TRANSFER_FULL_PROMPT : TRANSFER_MISSING;
	transfer->first_token =
		one_in(scenario, 2) ? FIRST_TOKEN_PREFILL : FIRST_TOKEN_DECODE;
	return transfer;
}

static struct encoder_spec *random_encoder(struct scenario *scenario)
{
	struct encoder_spec *encoder = zeroed(scenario, sizeof(*encoder));

	*encoder = (struct encoder_spec){ .gpus = 1,
					  .gb_per_second = 1,
					  .latency_correction = 1,
					  .rate_degradation = 0.9 };
	encoder->mode =
		one_in(scenario, 5) ? ENCODER_ANALYTICAL : ENCODER_NATIVE;
	encoder->replicas = between(scenario, 1, 3);
	encoder->batch_size = between(scenario, 1, 4);
	encoder->vision = random_vision(scenario);
	encoder->preprocess_ms = some_ms(scenario, 3);
	encoder->copies = some_ns(scenario, 1);
	random_cost(scenario, &encoder->cost, 1);
	return encoder;
}

/* Fills in scenario->engine with a random deployment. */
static void random_engine(struct scenario *scenario)
{
	struct engine_spec *engine = &scenario->engine;
	int backend = (int)between(scenario, BACKEND_VLLM, BACKEND_TRTLLM);

	scenario->long_replies = one_in(scenario, 20);
	engine->encoder = one_in(scenario, 4) ? random_encoder(scenario) : NULL;
	engine->transfer =
		one_in(scenario, 2) ? random_transfer(scenario) : NULL;

	bool has_tower = !engine->encoder && !one_in(scenario, 10);

	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if ((role == ROLE_AGGREGATED) == !engine->transfer)
			engine->workers[role] =
				random_worker(scenario, backend, has_tower);
	engine->router.policy =
		(int)between(scenario, ROUTER_ROUND_ROBIN, ROUTER_KV);
	engine->router.rank_policy =
		(int)between(scenario, RANKS_IN_TURN, RANKS_RANDOM_PREFILL);
	engine->router.overlap_score_credit =
		one_in(scenario, 2) ? 1 : (double)between(scenario, 0, 30) / 10;
	engine->router.prefill_load_scale = (double)between(scenario, 0, 4);
	engine->router.temperature = one_in(scenario, 4) ? 0.5 : 0;
}

/*
 * Gives a request its lengths, hash ids and images. The ids come from a small
 * set, so that requests often share prefixes.
 */
static void random_content(struct scenario *scenario,
			   struct request_record *request)
{
	request->input_tokens =
		between(scenario, 1, one_in(scenario, 4) ? 150 : 20);
	if (scenario->long_replies)
		request->output_tokens = between(scenario, 700, 1100);
	else
		request->output_tokens =
			between(scenario, 0, one_in(scenario, 2) ? 150 : 4);
	/* A rare reply is longer than SGLang ever reserves memory for. */
	if (one_in(scenario, 2000))
		request->output_tokens = 4200;
	request->block_size = 20;
	request->hash_ids.count = (size_t)between(scenario, 0, 3);
	request->hash_ids.items =
		arena_alloc(&scenario->arena, 3 * sizeof(uint64_t));
	for (size_t i = 0; i < request->hash_ids.count; i++)
		request->hash_ids.items[i] = one_in(scenario, 4);
	if (one_in(scenario, 2))
		request->cached_tokens =
			between(scenario, 0, request->input_tokens + 20);
	request->images.count =
		one_in(scenario, 4) ? (size_t)between(scenario, 1, 3) : 0;
	request->images.items =
		arena_alloc(&scenario->arena, 3 * sizeof(struct image_record));
	for (size_t i = 0; i < request->images.count; i++) {
		int64_t id = between(scenario, 0, 4);

		request->images.items[i] = (struct image_record){
			.id = { .value = (uint64_t)id, .set = id > 0 },
			.width = UNSET,
			.height = UNSET,
			.tokens = 3 + 5 * id,
			.frames = UNSET,
			.seconds = UNSET,
			.fps = UNSET,
		};
	}
}

/* Fills in the scenario's requests, and the client's limits in its options. */
static void random_requests(struct scenario *scenario)
{
	bool timed = one_in(scenario, 2);
	bool cancels = one_in(scenario, 3);
	int64_t gap_ms = one_in(scenario, 2) ? 3 : 80;
	int64_t now_ns = 0;

	scenario->count = between(scenario, 5, REQUESTS_MAX);
	scenario->warmups = one_in(scenario, 8) ? 3 : 0;
	scenario->options.slots.untimed = between(scenario, 1, 20);
	scenario->options.slots.timed =
		one_in(scenario, 4) ? scenario->options.slots.untimed : UNSET;
	scenario->options.limit_ns =
		one_in(scenario, 6) ? some_ns(scenario, 600) : UNSET;
	for (int64_t i = 0; i < scenario->count; i++) {
		struct request_record *request = &scenario->requests[i];
		const char *name =
			arena_printf(&scenario->arena, "%lld", (long long)i);

		flat_clear(&request_table, request);
		random_content(scenario, request);
		request->warmup = i < scenario->warmups;
		if (request->warmup)
			continue;
		if (i && request[-1].session_id.length && one_in(scenario, 2)) {
			request->session_id = request[-1].session_id;
			request->extends = !one_in(scenario, 4);
			request->delay_ns = some_ns(scenario, 10);
		} else {
			request->session_id = (struct label){
				.json = name,
				.length =
					one_in(scenario, 4) ? strlen(name) : 0,
			};
			now_ns += some_ns(scenario, gap_ms);
			request->arrival_ns = timed ? now_ns : UNSET;
		}
		if (cancels && one_in(scenario, 3))
			request->cancel_ns = now_ns + some_ns(scenario, 150);
	}
}

/*
 * Makes a play of count requests. Each waits only for those that come before it
 * in a shuffled order, so there is no cycle, but a line may name a later one.
 */
static inline void random_play(struct scenario *scenario, int64_t first,
			       int64_t count, int64_t start_ns)
{
	struct request_record *lines = &scenario->requests[first];
	const char *name =
		arena_printf(&scenario->arena, "%lld", (long long)first);
	int64_t order[REQUESTS_MAX] = { 0 };

	for (int64_t i = 0; i < count; i++) {
		int64_t other = between(scenario, 0, i);

		order[i] = order[other];
		order[other] = i;
	}
	for (int64_t i = 0; i < count; i++) {
		struct request_record *request = &lines[order[i]];

		request->play_id =
			(struct label){ .json = name, .length = strlen(name) };
		request->extends = false;
		request->delay_ns = UNSET;
		request->arrival_ns = start_ns;
		if (i && start_ns != UNSET)
			request->arrival_ns += some_ns(scenario, 30);
		request->after.count = i ? (size_t)between(scenario, 0, 3) : 0;
		request->after.items = arena_alloc(
			&scenario->arena, 3 * sizeof(struct dependency_record));
		for (size_t j = 0; j < request->after.count; j++) {
			int64_t other =
				first + order[between(scenario, 0, i - 1)];
			const char *id = arena_printf(&scenario->arena, "%lld",
						      (long long)other);
			struct dependency_record *after =
				&request->after.items[j];

			after->id = (struct label){ .json = id,
						    .length = strlen(id) };
			after->on = one_in(scenario, 3) ? TRIGGER_DISPATCH
							: TRIGGER_COMPLETION;
			after->delay_ns = one_in(scenario, 2)
						  ? UNSET
						  : some_ns(scenario, 10);
		}
	}
}

/* Regroups what random_requests() made into plays, the warm-up included. */
static inline void random_plays(struct scenario *scenario)
{
	bool timed = one_in(scenario, 2);
	int64_t start_ns = 0;

	if (one_in(scenario, 2))
		scenario->options.slots.lanes = between(scenario, 1, 6);
	random_play(scenario, 0, scenario->warmups, UNSET);
	for (int64_t first = scenario->warmups; first < scenario->count;) {
		int64_t count = between(scenario, 1,
					min64(12, scenario->count - first));

		start_ns += some_ns(scenario, 60);
		random_play(scenario, first, count, timed ? start_ns : UNSET);
		first += count;
	}
}

#endif

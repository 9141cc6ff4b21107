/*
 * Random deployments under random traffic. The default run equals the checked
 * one byte for byte, every request ends once, no KV leaks, and the stages add
 * up. An argument sets the number of seeds.
 */
#include "base/random.h"
#include "check.h"
#include "cluster/simulation.h"
#include "report/summary.h"

enum {
	REQUESTS_MAX = 60
};

struct scenario {
	struct random random;
	struct arena arena;
	int64_t grain_ns; /* a coarse one makes events tie */
	struct engine_spec engine;
	struct simulation_options options;
	struct request_record requests[REQUESTS_MAX];
	int64_t count, warmups;
};

struct outcome_log {
	const struct scenario *scenario;
	int64_t next_request;
	struct buffer text;
	struct summary summary;
	int endings[REQUESTS_MAX];
	int64_t last_end_ns, last_id, gaps;
	struct counters counters;
};

static int64_t between(struct scenario *scenario, int64_t low, int64_t high)
{
	return random_between(&scenario->random, low, high);
}

static bool one_in(struct scenario *scenario, int64_t chances)
{
	return between(scenario, 1, chances) == 1;
}

static int64_t some_ns(struct scenario *scenario, int64_t most_ms)
{
	return round_down(between(scenario, 0, most_ms * NS_PER_MS),
			  scenario->grain_ns);
}

static double *numbers(struct scenario *scenario, size_t count, double low,
		       double high, bool rising)
{
	double *values = arena_alloc(&scenario->arena, count * sizeof(*values));

	for (size_t i = 0; i < count; i++)
		values[i] = (rising && i ? values[i - 1] : 0) + low +
			    (high - low) * random_unit(&scenario->random);
	return values;
}

static struct surface random_surface(struct scenario *scenario, size_t y_count)
{
	size_t count = 3 * (y_count ? y_count : 1);

	return (struct surface){
		{ numbers(scenario, 3, 1, 20, true), 3 },
		{ numbers(scenario, y_count, 1, 40, true), y_count },
		{ numbers(scenario, count, 0.01, 0.5, true), count },
	};
}

static void random_cost(struct scenario *scenario, struct cost_model *cost,
			int64_t kv_tokens)
{
	cost->kind = scenario->grain_ns > 1 ? COST_FIXED
					    : (int)between(scenario, 0, 2);
	cost->prefill_ms = ms_from_ns(some_ns(scenario, 12));
	cost->decode_ms = ms_from_ns(some_ns(scenario, 5));
	cost->image_ms = ms_from_ns(some_ns(scenario, 5));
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
		cost->prompt_attention.items[i] =
			(struct chunk_surface){ 1 + 3 * i,
						random_surface(scenario, 2) };
	cost->decode_attention = random_surface(scenario, 4);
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
		stage->service_ms = ms_from_ns(some_ns(scenario, 4));
		stage->concurrency_scale.count =
			one_in(scenario, 2) ? (size_t)stage->workers : 0;
		stage->concurrency_scale.items = numbers(
			scenario, (size_t)stage->workers, 0.5, 2, false);
	}
}

static void random_worker(struct scenario *scenario, struct worker_spec *worker)
{
	struct scheduler_spec *scheduler = &worker->scheduler;
	int64_t page = one_in(scenario, 2) ? 1 : between(scenario, 2, 16);

	worker->backend = BACKEND_SGLANG;
	worker->gpus = worker->ranks =
		one_in(scenario, 3) ? between(scenario, 2, 3) : 1;
	worker->replicas = one_in(scenario, 2) ? 1 : between(scenario, 2, 3);
	worker->host_loop = one_in(scenario, 2);
	worker->context_length =
		one_in(scenario, 5) ? between(scenario, 20, 200) : UNSET;
	worker->kv.block_size = page;
	worker->kv.tokens = round_up(
		between(scenario, 20, one_in(scenario, 4) ? 20000 : 500), page);
	worker->kv.prefix_caching = !one_in(scenario, 5);
	scheduler->max_batched_tokens =
		between(scenario, page, one_in(scenario, 2) ? 24 : 200);
	if (one_in(scenario, 4)) {
		worker->kv.window = between(scenario, 0, 30);
		worker->kv.window_share = 0.5;
		worker->kv.state_tokens = between(scenario, 0, 9);
	}
	scheduler->conservativeness = worker->ranks > 1 ? 0.3 : 1;
	scheduler->max_prefill_tokens = between(scenario, 1, 400);
	scheduler->max_sequences =
		between(scenario, 1, one_in(scenario, 2) ? 6 : 64);
	scheduler->chunked_prefill = !one_in(scenario, 6);
	scheduler->mixed_chunk =
		scheduler->chunked_prefill && one_in(scenario, 3);
	scheduler->skip_finishing_rows = one_in(scenario, 3);
	scheduler->policy = (int)between(scenario, POLICY_FCFS, POLICY_LOF);
	if (!one_in(scenario, 10)) {
		worker->vision = arena_alloc(&scenario->arena,
					     sizeof(struct vision_spec));
		*worker->vision =
			(struct vision_spec){ geometry_qwen3_vl,
					      between(scenario, 0, 60), 1, 1 };
		worker->vision->towers = between(scenario, 1, 3);
	}
	random_frontend(scenario, &worker->frontend);
	random_cost(scenario, &worker->cost, worker->kv.tokens);
}

static void random_content(struct scenario *scenario,
			   struct request_record *request)
{
	request->input_tokens =
		between(scenario, 1, one_in(scenario, 4) ? 150 : 20);
	request->output_tokens =
		between(scenario, 0, one_in(scenario, 2) ? 150 : 4);
	if (one_in(scenario, 2000))
		request->output_tokens =
			4200; /* beyond what SGLang reserves for */
	request->block_size = 20;
	request->hash_ids.count = (size_t)between(scenario, 0, 3);
	request->hash_ids.items =
		arena_alloc(&scenario->arena, 3 * sizeof(uint64_t));
	for (size_t i = 0; i < request->hash_ids.count; i++)
		request->hash_ids.items[i] = one_in(scenario, 4);
	request->images.count =
		one_in(scenario, 4) ? (size_t)between(scenario, 1, 3) : 0;
	request->images.items =
		arena_alloc(&scenario->arena, 3 * sizeof(struct image_record));
	for (size_t i = 0; i < request->images.count; i++) {
		int64_t id = between(scenario, 0, 4);

		request->images.items[i] = (struct image_record){
			{ (uint64_t)id, id > 0 }, UNSET, UNSET, 3 + 5 * id
		};
	}
}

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
				name, one_in(scenario, 4) ? strlen(name) : 0
			};
			now_ns += some_ns(scenario, gap_ms);
			request->arrival_ns = timed ? now_ns : UNSET;
		}
		if (cancels && one_in(scenario, 3))
			request->cancel_ns = now_ns + some_ns(scenario, 150);
	}
}

static bool next_request(void *context, const struct request_record **request,
			 struct error *error)
{
	struct outcome_log *log = context;

	(void)error;
	*request = log->next_request < log->scenario->count
			   ? &log->scenario->requests[log->next_request++]
			   : NULL;
	return true;
}

static void locate(void *context, struct error *error)
{
	(void)context;
	check_failed(error->message, __FILE__, __LINE__);
}

static void check_completed(const struct result_record *result)
{
	const struct milestones *at = &result->at;

	CHECK(0 <= at->arrival_ns && at->arrival_ns <= at->frontend_ready_ns &&
	      at->frontend_ready_ns <= at->received_ns &&
	      at->received_ns <= at->selected_ns &&
	      at->selected_ns <= at->prefill_complete_ns);
	CHECK(result->first_reused_tokens < result->input_length &&
	      result->first_reused_tokens <= result->reused_tokens);
	if (result->output_length)
		CHECK(at->prefill_complete_ns <= at->first_token_ns &&
		      at->first_token_ns <= result->last_token_ns &&
		      result->last_token_ns == result->terminal_ns);
}

static bool take_result(void *context, const struct result_record *result,
			struct error *error)
{
	struct outcome_log *log = context;
	const struct request_record *request =
		&log->scenario->requests[result->id];

	(void)error;
	log->endings[result->id]++;
	log->gaps += max64(0, result->output_length - 1);
	CHECK(result->output_length <= request->output_tokens);
	CHECK(request->cancel_ns == UNSET ||
	      result->last_token_ns < request->cancel_ns);
	if (result->status == TERMINAL_COMPLETED)
		check_completed(result);
	if (result->terminal_ns != UNSET) {
		CHECK(result->terminal_ns > log->last_end_ns ||
		      (result->terminal_ns == log->last_end_ns &&
		       result->id > log->last_id));
		log->last_end_ns = result->terminal_ns;
		log->last_id = result->id;
	}
	summary_add(&log->summary, result);
	flat_write(&log->text, &result_table, result);
	return true;
}

static void take_end(void *context, const struct totals *totals)
{
	struct outcome_log *log = context;
	json_t *metrics = summary_metrics(&log->summary, totals);
	double stages_ms = 0;

	for (int64_t i = 0; i < log->scenario->count; i++)
		CHECK_EQUAL(log->endings[i], i >= log->scenario->warmups);
	CHECK_EQUAL(totals->kv_held_tokens, 0);
	CHECK_EQUAL(bins_describe(&totals->token_gaps.bins).count, log->gaps);
	CHECK(totals->busy_ms <=
	      (double)totals->workers * totals->clock_ms + 1e-6);
	for (size_t i = 0; i < TTFT_STAGES; i++)
		stages_ms +=
			json_number_value(json_at(metrics, ttft_stages[i].key));
	CHECK_NEAR(stages_ms,
		   json_number_value(json_at(metrics, "mean_ttft_ms")), 1e-9);
	log->counters = totals->counters;
	totals_write(&log->text, totals);
	json_decref(metrics);
}

static struct outcome_log run(struct scenario *scenario, bool check)
{
	struct outcome_log log = { scenario,
				   .summary.sla = { UNSET, UNSET, UNSET },
				   .last_end_ns = UNSET };
	struct error error = { 0 };

	scenario->options.check = check;
	CHECK(simulate(&scenario->engine, &scenario->options,
		       (struct request_source){ next_request, locate, &log },
		       (struct result_sink){ take_result, take_end, &log },
		       &error));
	summary_release(&log.summary);
	return log;
}

int main(int argc, char **argv)
{
	int64_t seeds = argc > 1 ? strtoll(argv[1], NULL, 10) : 2000;
	int64_t preempting = 0;
	int64_t evicting = 0;
	int64_t cancelling = 0;

	for (int64_t seed = 0; seed < seeds; seed++) {
		struct scenario scenario = { random_stream((uint64_t)seed, 0),
					     .grain_ns =
						     seed % 2 ? NS_PER_MS : 1 };

		SUBJECT("seed %lld", (long long)seed);
		random_worker(&scenario, &scenario.engine.aggregated);
		random_requests(&scenario);

		struct outcome_log checked = run(&scenario, true);
		struct outcome_log quick = run(&scenario, false);

		CHECK(strcmp(buffer_string(&quick.text),
			     buffer_string(&checked.text)) == 0);
		preempting += quick.counters.preemptions > 0;
		evicting += quick.counters.evicted_tokens > 0;
		cancelling += quick.summary.by_status[TERMINAL_CANCELED] > 0;
		buffer_release(&quick.text);
		buffer_release(&checked.text);
		arena_release(&scenario.arena);
	}
	/* The scenarios must reach the hard parts, or agreeing would prove
	 * little. */
	SUBJECT("all seeds");
	CHECK(preempting > seeds / 20 && evicting > seeds / 4 &&
	      cancelling > seeds / 10);
	return EXIT_SUCCESS;
}

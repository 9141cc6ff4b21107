/*
 * This replays random deployments under random traffic (scenario.h), and tests
 * what must hold for all of them. The default run, with its shortcuts, must
 * equal the --check run byte for byte. Every request must end once, no KV may
 * leak, and the stages of the time to first token must add up. The arguments
 * are the seed to stop before, and the first seed.
 */
#include "check.h"
#include "scenario.h"
#include "score/metrics/summary.h"

/* What one replay has produced. It is both the source's and sink's context. */
struct outcome_log {
	const struct scenario *scenario;
	int64_t next_request;
	struct buffer text;
	struct summary summary;
	int endings[REQUESTS_MAX];
	int64_t last_end_ns, last_id, gaps;
	struct counters counters;
};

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

/* Replay asks for a place only to report an error, and there must be none. */
static void locate(void *context, struct error *error)
{
	(void)context;
	check_failed(error->message, __FILE__, __LINE__);
}

static void check_handoff(const struct result_record *result)
{
	const struct handoff_stamps *at = &result->handoff;

	CHECK(result->at.arrival_ns <= at->destination_reserved_ns &&
	      at->destination_reserved_ns <= at->destination_activated_ns &&
	      at->prefill_admit_ns <= at->source_held_ns &&
	      at->source_held_ns <= at->destination_activated_ns &&
	      at->destination_activated_ns <= result->terminal_ns);
	if (result->output_length)
		CHECK(at->destination_activated_ns <=
		      result->at.first_token_ns);
}

static void check_completed(const struct result_record *result)
{
	const struct milestones *at = &result->at;

	CHECK(0 <= at->arrival_ns && at->arrival_ns <= at->frontend_ready_ns &&
	      at->frontend_ready_ns <= at->received_ns &&
	      at->received_ns <= at->selected_ns &&
	      at->selected_ns <= at->prefill_complete_ns);
	CHECK(result->encoder_ready_ns <= at->frontend_ready_ns);
	if (result->prefill_worker != UNSET)
		check_handoff(result);
	CHECK(result->first_reused_tokens < result->input_length &&
	      result->first_reused_tokens <= result->reused_tokens);
	if (result->output_length)
		CHECK(at->prefill_complete_ns <= at->first_token_ns &&
		      at->first_token_ns <= result->last_token_ns &&
		      result->last_token_ns == result->terminal_ns);
}

static enum sink_answer take_result(void *context,
				    const struct result_record *result,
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
	return SINK_CONTINUE;
}

static void check_busy(const struct usage *usage, const struct totals *totals)
{
	CHECK(!usage ||
	      usage->busy_ms <=
		      (double)usage->workers * totals->clock_ms + 1e-6);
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
	check_busy(&totals->usage, totals);
	check_busy(totals->prefill, totals);
	check_busy(totals->overlay ? NULL : totals->encoder, totals);
	for (size_t i = 0; i < TTFT_STAGES; i++)
		stages_ms += json_number_value(
			json_at(metrics, metric_key(metric_of_stage(i))));
	CHECK_NEAR(stages_ms,
		   json_number_value(json_at(metrics, "mean_ttft_ms")), 1e-9);
	log->counters = totals->counters;
	totals_write(&log->text, totals);
	json_decref(metrics);
}

static struct outcome_log run(struct scenario *scenario, bool check)
{
	struct outcome_log log = { .scenario = scenario,
				   .summary.sla = { .ttft_ms = UNSET,
						    .max_itl_ms = UNSET,
						    .itl_ms = UNSET,
						    .e2e_ms = UNSET },
				   .last_end_ns = UNSET };
	struct request_source source = { .next = next_request,
					 .locate = locate,
					 .context = &log };
	struct result_sink sink = { .result = take_result,
				    .end = take_end,
				    .context = &log };
	struct error error = { 0 };

	scenario->options.check = check;
	CHECK(simulate(&scenario->engine, &scenario->options, source, sink,
		       &error));
	summary_release(&log.summary);
	return log;
}

/* How many runs of one backend and topology met each hard case. */
struct coverage {
	int64_t runs, preempting, evicting, cancelling;
};

int main(int argc, char **argv)
{
	int64_t seeds = argc > 1 ? strtoll(argv[1], NULL, 10) : 4000;
	struct coverage coverages[2 * (BACKEND_TRTLLM + 1)] = { 0 };

	for (int64_t seed = argc > 2 ? strtoll(argv[2], NULL, 10) : 0;
	     seed < seeds; seed++) {
		struct scenario scenario = {
			.random = random_stream((uint64_t)seed, 0),
			.grain_ns = seed % 2 ? NS_PER_MS : 1
		};

		SUBJECT("seed %lld", (long long)seed);
		random_engine(&scenario);
		random_requests(&scenario);

		struct outcome_log checked = run(&scenario, true);
		struct outcome_log quick = run(&scenario, false);
		int backend = engine_front(&scenario.engine)->backend;
		struct coverage *coverage =
			&coverages[2 * backend +
				   (scenario.engine.transfer ? 1 : 0)];

		CHECK(strcmp(buffer_string(&quick.text),
			     buffer_string(&checked.text)) == 0);
		coverage->runs++;
		if (quick.counters.preemptions)
			coverage->preempting++;
		if (quick.counters.evicted_tokens)
			coverage->evicting++;
		if (quick.summary.by_status[TERMINAL_CANCELED])
			coverage->cancelling++;
		buffer_release(&quick.text);
		buffer_release(&checked.text);
		arena_release(&scenario.arena);
	}
	/*
	 * The scenarios must reach the hard parts, or agreeing would prove
	 * little.
	 */
	for (size_t i = 0; i < COUNT_OF(coverages); i++) {
		const struct coverage *coverage = &coverages[i];

		SUBJECT("%s, mode %zu", backend_names[i / 2], i % 2);
		CHECK(coverage->preempting > coverage->runs / 100 &&
		      coverage->evicting > coverage->runs / 4 &&
		      coverage->cancelling > coverage->runs / 10);
	}
	return EXIT_SUCCESS;
}

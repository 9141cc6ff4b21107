/*
 * This replays random deployments under random traffic (scenario.h), and tests
 * what must hold for all of them. The default run, with its shortcuts, must
 * equal the --check run byte for byte. Every request must end once, no KV may
 * leak, and the stages of the time to first token must add up. A fifth of the
 * seeds make agents' plays, whose dependencies and lanes must be respected.
 * Half have faults or an autoscaler: no worker may work while it is down, and
 * the time that is paid for must follow from the events. The arguments are the
 * seed to stop before, and the first seed.
 */
#include "check.h"
#include "scenario_features.h"
#include "scenario_upkeep.h"
#include "score/metrics/summary.h"

/* What one replay has produced. It is both the source's and sink's context. */
struct outcome_log {
	const struct scenario *scenario;
	int64_t next_request;
	struct buffer text;
	struct summary summary;
	int endings[REQUESTS_MAX];
	struct result_record
		results[REQUESTS_MAX]; /* only numbers stay valid */
	int64_t last_end_ns, last_id, gaps;
	struct counters counters;
	int64_t recovered; /* requests that completed after a retry */
	int64_t changes[FLEET_STOPPED + 1];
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

/*
 * SGLang bounds a reply by the cache that is left beside its prompt's whole
 * pages. A migrated prompt may take a page more, and so leave room for nothing.
 */
static bool may_end_without_token(const struct engine_spec *engine,
				  const struct result_record *result)
{
	const struct worker_spec *worker = engine_front(engine);

	return result->retries > 0 && worker->backend == BACKEND_SGLANG &&
	       worker->kv.block_size > 1 &&
	       result->output_length < result->requested_output_length;
}

static void check_completed(const struct engine_spec *engine,
			    const struct result_record *result)
{
	const struct milestones *at = &result->at;

	CHECK(0 <= at->arrival_ns && at->arrival_ns <= at->frontend_ready_ns &&
	      at->frontend_ready_ns <= at->received_ns &&
	      at->received_ns <= at->selected_ns &&
	      at->selected_ns <= at->prefill_complete_ns);
	CHECK(result->encoder_ready_ns <= at->frontend_ready_ns &&
	      result->retried_ns <= at->frontend_ready_ns);
	if (result->prefill_worker != UNSET)
		check_handoff(result);
	CHECK(result->first_reused_tokens < result->input_length &&
	      result->first_reused_tokens <= result->reused_tokens);
	if (!result->output_length)
		return;
	CHECK(at->prefill_complete_ns <= at->first_token_ns &&
	      at->first_token_ns <= result->last_token_ns &&
	      result->last_token_ns <= result->terminal_ns);
	if (!may_end_without_token(engine, result))
		CHECK_EQUAL(result->last_token_ns, result->terminal_ns);
}

static void check_retries(struct outcome_log *log,
			  const struct result_record *result)
{
	const struct engine_spec *engine = &log->scenario->engine;
	int64_t retries = max64(0, result->retries);

	CHECK(retries <= engine->router.retries);
	if (result->status == TERMINAL_FAILED) {
		CHECK_EQUAL(retries, engine->router.retries);
		CHECK(result->at.arrival_ns != UNSET && result->reason.length);
	}
	if (retries || result->status == TERMINAL_FAILED)
		CHECK(engine->faults.count || engine->autoscaler);
	if (retries && result->status == TERMINAL_COMPLETED)
		log->recovered++;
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
	log->results[result->id] = *result;
	log->gaps += max64(0, result->output_length - 1);
	CHECK(result->output_length <= request->output_tokens);
	/* A fault lets out the tokens that an event loop holds, before a
	 * cancel. */
	CHECK(request->cancel_ns == UNSET ||
	      result->last_token_ns < request->cancel_ns ||
	      (result->last_token_ns == request->cancel_ns &&
	       (result->retries > 0 || result->status == TERMINAL_FAILED)));
	check_retries(log, result);
	if (result->output_length > 1)
		CHECK(result->ttst_ns <= result->longest_gap_ns &&
		      result->tpot_ns <= result->longest_gap_ns &&
		      result->longest_gap_ns <=
			      result->last_token_ns -
				      result->at.first_token_ns);
	if (result->status == TERMINAL_COMPLETED)
		check_completed(&log->scenario->engine, result);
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

/* Checks a role's paid time against its events, and its busy time by that. */
static void check_usage(const struct usage *usage, enum role_kind role,
			const struct totals *totals)
{
	if (!usage)
		return;

	double paid_ms = (double)usage->workers * totals->clock_ms;

	for (size_t i = 0; i < totals->events.count; i++) {
		const struct fleet_event *event = &totals->events.items[i];
		double left_ms = totals->clock_ms - event->at_ms;

		CHECK(left_ms >= 0 && event->serving <= event->paid);
		if (event->role == (int)role && event->change == FLEET_STARTED)
			paid_ms += left_ms;
		if (event->role == (int)role && event->change == FLEET_STOPPED)
			paid_ms -= left_ms;
	}
	CHECK(fabs(usage->worker_ms - paid_ms) <= 1e-9 * (1 + paid_ms));
	CHECK(usage->busy_ms <= paid_ms + 1e-6);
}

/* Returns whether a worker serves or drains, at this instant or just before. */
static bool is_up(const struct totals *totals, const struct usage *usage,
		  enum role_kind role, int64_t replica, int64_t at_ns)
{
	bool up = replica < usage->workers;

	for (size_t i = 0; i < totals->events.count; i++) {
		const struct fleet_event *event = &totals->events.items[i];

		if (event->at_ms > ms_from_ns(at_ns))
			break;
		if (event->role != (int)role || event->replica != replica)
			continue;
		if (event->change == FLEET_READY ||
		    event->change == FLEET_RETURNED)
			up = true;
		else if (event->change != FLEET_DRAINING &&
			 event->at_ms < ms_from_ns(at_ns))
			up = false;
	}
	return up;
}

/* Checks that a request's prompt was admitted and computed by a live worker. */
static void check_worker(const struct result_record *result,
			 const struct totals *totals)
{
	const int64_t times_ns[] = { result->at.selected_ns,
				     result->at.prefill_complete_ns };

	for (size_t i = 0; i < COUNT_OF(times_ns) && times_ns[i] != UNSET; i++)
		if (totals->prefill)
			CHECK(is_up(totals, totals->prefill, ROLE_PREFILL,
				    result->prefill_worker, times_ns[i]));
		else if (result->retries == UNSET) /* else it has moved since */
			CHECK(is_up(totals, &totals->usage, ROLE_AGGREGATED,
				    result->worker, times_ns[i]));
}

/* When a play was open, and when it failed. INT64_MAX stands for never. */
struct span {
	int64_t start_ns, end_ns, failure_ns;
};

/* Returns when a dependency let its request go, or UNSET if it never did. */
static int64_t release_of(const struct outcome_log *log,
			  const struct dependency_record *after)
{
	const struct result_record *other =
		&log->results[strtol(after->id.json, NULL, 10)];
	int64_t at_ns = other->at.arrival_ns;

	if (after->on == TRIGGER_COMPLETION)
		at_ns = other->status == TERMINAL_COMPLETED ? other->terminal_ns
							    : UNSET;
	return at_ns == UNSET ? UNSET : at_ns + max64(0, after->delay_ns);
}

/* Checks that a request was sent at the very moment that it could be. */
static void check_sending(const struct outcome_log *log, int64_t id,
			  struct span span, int64_t shift_ns)
{
	const struct request_record *request = &log->scenario->requests[id];
	int64_t limit_ns = log->scenario->options.limit_ns;
	int64_t due_ns = span.start_ns;
	int64_t sent_ns = log->results[id].at.arrival_ns;

	if (request->arrival_ns != UNSET)
		due_ns = request->arrival_ns + shift_ns;
	for (size_t i = 0; due_ns != UNSET && i < request->after.count; i++) {
		int64_t at_ns = release_of(log, &request->after.items[i]);

		due_ns = at_ns == UNSET ? UNSET : max64(due_ns, at_ns);
	}
	if (limit_ns != UNSET && due_ns > limit_ns)
		due_ns = UNSET;
	/* At the very instant of the failure, either may come first. */
	if (due_ns > span.failure_ns ||
	    (due_ns == span.failure_ns && sent_ns == UNSET))
		due_ns = UNSET;
	CHECK_EQUAL(sent_ns, due_ns);
}

/* Checks the play of the requests from first up to end. */
static struct span check_play(const struct outcome_log *log, int64_t first,
			      int64_t end)
{
	struct span span = { .start_ns = INT64_MAX, .failure_ns = INT64_MAX };
	int64_t written_ns = INT64_MAX; /* its start, by its lines */
	int64_t latency_ns = UNSET;
	int64_t summaries = 0;
	bool completed = true;

	for (int64_t id = first; id < end; id++) {
		const struct result_record *result = &log->results[id];

		written_ns = min64(written_ns,
				   log->scenario->requests[id].arrival_ns);
		if (result->at.arrival_ns != UNSET)
			span.start_ns =
				min64(span.start_ns, result->at.arrival_ns);
		span.end_ns = max64(span.end_ns, result->terminal_ns);
		latency_ns = max64(latency_ns, result->play_latency_ns);
		if (result->play_status != UNSET)
			summaries++;
		if (result->status != TERMINAL_COMPLETED)
			completed = false;
		if (result->status != TERMINAL_COMPLETED &&
		    result->at.arrival_ns != UNSET)
			span.failure_ns =
				min64(span.failure_ns, result->terminal_ns);
	}
	CHECK_EQUAL(summaries, span.start_ns != INT64_MAX);
	CHECK_EQUAL(latency_ns,
		    completed ? span.end_ns - span.start_ns : UNSET);
	for (int64_t id = first; summaries && id < end; id++)
		check_sending(log, id, span, span.start_ns - written_ns);
	return span;
}

static void check_plays(const struct outcome_log *log)
{
	const struct scenario *scenario = log->scenario;
	const struct request_record *requests = scenario->requests;
	int64_t lanes = scenario->options.slots.lanes;
	struct span spans[REQUESTS_MAX];
	size_t plays = 0;

	for (int64_t first = scenario->warmups, end = first;
	     first < scenario->count; first = end) {
		int64_t open = 0;

		while (end < scenario->count &&
		       label_equal(requests[end].play_id,
				   requests[first].play_id))
			end++;
		spans[plays] = check_play(log, first, end);
		for (size_t i = 0; i < plays; i++)
			if (spans[i].end_ns > spans[plays].start_ns)
				open++;
		CHECK(!lanes || open < lanes);
		plays++;
	}
}

static void take_end(void *context, const struct totals *totals)
{
	struct outcome_log *log = context;
	json_t *metrics = summary_metrics(&log->summary, totals);
	double stages_ms = 0;

	for (int64_t i = 0; i < log->scenario->count; i++)
		CHECK_EQUAL(log->endings[i], i >= log->scenario->warmups);
	if (log->scenario->requests[0].play_id.length)
		check_plays(log);
	CHECK_EQUAL(totals->kv_held_tokens, 0);
	CHECK_EQUAL(bins_describe(&totals->token_gaps.bins).count, log->gaps);
	check_usage(&totals->usage,
		    totals->prefill ? ROLE_DECODE : ROLE_AGGREGATED, totals);
	check_usage(totals->prefill, ROLE_PREFILL, totals);
	check_usage(totals->overlay ? NULL : totals->encoder, ROLE_ENCODER,
		    totals);
	for (int64_t i = log->scenario->warmups; i < log->scenario->count; i++)
		check_worker(&log->results[i], totals);
	for (size_t i = 0; i < totals->events.count; i++)
		log->changes[totals->events.items[i].change]++;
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
	int64_t runs, preempting, evicting, cancelling, abandoning;
};

/* How many runs of one router and topology met each change of the fleet. */
struct upkeep_coverage {
	int64_t runs, failing, recovering, killing;
	int64_t changes[FLEET_STOPPED + 1];
};

static void cover_upkeep(struct upkeep_coverage *coverage,
			 const struct outcome_log *log)
{
	coverage->runs++;
	coverage->failing += log->summary.by_status[TERMINAL_FAILED] > 0;
	coverage->killing +=
		log->summary.by_outcome[OUTCOME_WORKER_REMOVED] > 0;
	coverage->recovering += log->recovered > 0;
	for (size_t i = 0; i < COUNT_OF(log->changes); i++)
		coverage->changes[i] += log->changes[i] > 0;
}

static void check_upkeep_coverage(const struct upkeep_coverage *coverage)
{
	CHECK(coverage->failing > coverage->runs / 20 &&
	      coverage->recovering > coverage->runs / 20 && coverage->killing);
	for (size_t i = 0; i < COUNT_OF(coverage->changes); i++)
		CHECK(coverage->changes[i] > coverage->runs / 50);
}

int main(int argc, char **argv)
{
	int64_t seeds = argc > 1 ? strtoll(argv[1], NULL, 10) : 4000;
	struct coverage coverages[2 * (BACKEND_TRTLLM + 1)] = { 0 };
	struct upkeep_coverage upkeeps[2 * (ROUTER_KV + 1)] = { 0 };

	for (int64_t seed = argc > 2 ? strtoll(argv[2], NULL, 10) : 0;
	     seed < seeds; seed++) {
		struct scenario scenario = {
			.random = random_stream((uint64_t)seed, 0),
			.grain_ns = seed % 2 ? NS_PER_MS : 1
		};

		SUBJECT("seed %lld", (long long)seed);
		random_engine(&scenario);
		random_requests(&scenario);
		if (seed % 5 == 4)
			random_plays(&scenario);
		random_features(&scenario);
		random_upkeep(&scenario);

		struct outcome_log checked = run(&scenario, true);
		struct outcome_log quick = run(&scenario, false);
		int backend = engine_front(&scenario.engine)->backend;
		int mode = scenario.engine.transfer ? 1 : 0;
		struct coverage *coverage = &coverages[2 * backend + mode];

		CHECK(strcmp(buffer_string(&quick.text),
			     buffer_string(&checked.text)) == 0);
		coverage->runs++;
		if (quick.counters.preemptions)
			coverage->preempting++;
		if (quick.counters.evicted_tokens)
			coverage->evicting++;
		if (quick.summary.by_status[TERMINAL_CANCELED])
			coverage->cancelling++;
		if (quick.summary.by_outcome[OUTCOME_ABANDONED])
			coverage->abandoning++;
		cover_upkeep(&upkeeps[2 * scenario.engine.router.policy + mode],
			     &quick);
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
		      coverage->cancelling > coverage->runs / 10 &&
		      coverage->abandoning > coverage->runs / 50);
	}
	for (size_t i = 0; i < COUNT_OF(upkeeps); i++) {
		SUBJECT("router %zu, mode %zu", i / 2, i % 2);
		check_upkeep_coverage(&upkeeps[i]);
	}
	return EXIT_SUCCESS;
}

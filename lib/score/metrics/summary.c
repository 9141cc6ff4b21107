#include "score/metrics/summary.h"

#include "score/metrics/encoder_correction.h"

const struct ttft_stage ttft_stages[TTFT_STAGES] = {
	{ "encoder_latency_ms", "encoder pool" },
	{ "mean_frontend_ms", "frontend" },
	{ "mean_scheduler_inbox_wait_ms", "scheduler's inbox" },
	{ "mean_receive_to_admit_ms", "queue" },
	{ "mean_prefill_elapsed_ms", "encode and prefill" },
	{ "mean_result_observation_delay_ms", "observation" },
	{ "mean_handoff_to_first_token_ms", "hand-off" },
};

static int64_t or_else(int64_t stamp, int64_t fallback)
{
	return stamp == UNSET ? fallback : stamp;
}

static void add_stages(struct summary *summary,
		       const struct result_record *result)
{
	const struct milestones *at = &result->at;
	int64_t start_ns = or_else(result->encoder_ready_ns, at->arrival_ns);
	const int64_t stamps[TTFT_STAGES + 1] = {
		at->arrival_ns,
		start_ns,
		or_else(at->frontend_ready_ns, start_ns),
		at->received_ns,
		at->selected_ns,
		at->prefill_complete_ns,
		/* An aggregated worker observes the first token itself. */
		or_else(result->handoff.source_held_ns, at->first_token_ns),
		at->first_token_ns,
	};

	if (at->received_ns == UNSET || at->selected_ns == UNSET ||
	    at->prefill_complete_ns == UNSET)
		return;
	summary->staged++;
	for (size_t i = 0; i < TTFT_STAGES; i++)
		summary->stage_ns[i] +=
			(double)max64(0, stamps[i + 1] - stamps[i]);
}

/* From when both ends are ready, so without the wait for a decode worker. */
static void add_transfer(struct summary *summary,
			 const struct handoff_stamps *at)
{
	if (at->source_held_ns == UNSET ||
	    at->destination_activated_ns == UNSET)
		return;

	int64_t ready_ns =
		max64(at->source_held_ns, at->destination_reserved_ns);

	summary->transfers++;
	summary->transfer_ns +=
		(double)max64(0, at->destination_activated_ns - ready_ns);
}

static void add_latencies(struct summary *summary,
			  const struct result_record *result)
{
	const struct milestones *at = &result->at;
	int64_t gaps = result->output_length - 1;

	samples_add(&summary->ttft,
		    ms_from_ns(at->first_token_ns - at->arrival_ns));
	samples_add(&summary->latency,
		    ms_from_ns(result->last_token_ns - at->arrival_ns));
	if (gaps)
		samples_add(&summary->tpot, ms_from_ns(result->last_token_ns -
						       at->first_token_ns) /
						    (double)gaps);
	if (result->ttst_ns != UNSET)
		samples_add(&summary->ttst, ms_from_ns(result->ttst_ns));
	add_stages(summary, result);
	add_transfer(summary, &result->handoff);
}

static void add_completed(struct summary *summary,
			  const struct result_record *result)
{
	if (summary->by_status[TERMINAL_COMPLETED] == 1 ||
	    result->at.arrival_ns < summary->start_ns)
		summary->start_ns = result->at.arrival_ns;
	summary->last_arrival_ns =
		max64(summary->last_arrival_ns, result->at.arrival_ns);
	summary->end_ns = max64(summary->end_ns, max64(result->terminal_ns,
						       result->last_token_ns));
	summary->longest_sequence =
		max64(summary->longest_sequence,
		      result->input_length + result->output_length);
	summary->longest_prompt =
		max64(summary->longest_prompt, result->input_length);
	summary->shortened +=
		result->output_length < result->requested_output_length;
	summary->input_tokens += (double)result->input_length;
	summary->output_tokens += (double)result->output_length;
	summary->reused_tokens += (double)max64(
		0, max64(result->reused_tokens, result->decode_reused_tokens));
	summary->first_reused_tokens +=
		(double)max64(0, result->first_reused_tokens);
	if (result->output_length)
		add_latencies(summary, result);
	if (sla_is_set(&summary->sla) && sla_is_met(&summary->sla, result)) {
		summary->good++;
		summary->good_output_tokens += (double)result->output_length;
	}
}

void summary_add(struct summary *summary, const struct result_record *result)
{
	if (!label_equal(result->reason,
			 outcome_texts[OUTCOME_NOT_ARRIVED].reason)) {
		summary->arrived++;
		summary->by_status[result->status]++;
	}
	for (size_t i = 0; result->reason.length && i < OUTCOMES; i++)
		summary->by_outcome[i] +=
			label_equal(result->reason, outcome_texts[i].reason);
	if (result->status == TERMINAL_COMPLETED)
		add_completed(summary, result);
}

void summary_release(struct summary *summary)
{
	samples_release(&summary->ttft);
	samples_release(&summary->ttst);
	samples_release(&summary->tpot);
	samples_release(&summary->latency);
}

static void put(json_t *metrics, const char *key, double value)
{
	json_put(metrics, key, json_figure(value));
}

/* A total that the end line lacks makes null of every figure that uses it. */
static double known(double total)
{
	return total == UNSET ? NAN : total;
}

static void put_counts(json_t *metrics, const struct summary *summary)
{
	put(metrics, "num_requests", (double)summary->arrived);
	for (size_t status = 0; status < TERMINAL_STATUSES; status++) {
		char key[32];

		snprintf(key, sizeof(key), "%s_requests",
			 terminal_status_names[status]);
		put(metrics, key, (double)summary->by_status[status]);
	}
	put(metrics, "shortened_requests", (double)summary->shortened);
	put(metrics, "total_input_tokens", summary->input_tokens);
	put(metrics, "total_output_tokens", summary->output_tokens);
	put(metrics, "processed_tokens",
	    summary->input_tokens + summary->output_tokens);
	put(metrics, "prefix_cache_reused_ratio",
	    summary->reused_tokens / fmax(1, summary->input_tokens));
	put(metrics, "first_admission_prefix_cache_reused_ratio",
	    summary->first_reused_tokens / fmax(1, summary->input_tokens));
}

static void put_rates(json_t *metrics, const struct summary *summary)
{
	double completed = (double)summary->by_status[TERMINAL_COMPLETED];
	double seconds =
		completed > 0 ? (double)max64(summary->end_ns, 1) / 1e9 : NAN;

	put(metrics, "duration_ms",
	    completed > 0 ? ms_from_ns(summary->end_ns) : NAN);
	put(metrics, "request_throughput_rps", completed / seconds);
	put(metrics, "input_throughput_tok_s", summary->input_tokens / seconds);
	put(metrics, "output_throughput_tok_s",
	    summary->output_tokens / seconds);
	put(metrics, "total_throughput_tok_s",
	    (summary->input_tokens + summary->output_tokens) / seconds);
	if (!sla_is_set(&summary->sla))
		return;
	put(metrics, "goodput_completed_requests", (double)summary->good);
	put(metrics, "goodput_request_throughput_rps",
	    (double)summary->good / seconds);
	put(metrics, "goodput_output_throughput_tok_s",
	    summary->good_output_tokens / seconds);
}

static void put_samples(json_t *metrics, const char *name,
			const char *count_key, struct samples *samples)
{
	struct distribution distribution = samples_describe(samples);

	distribution_put(metrics, name, &distribution);
	if (count_key)
		put(metrics, count_key, (double)distribution.count);
}

static void put_token_gaps(json_t *metrics, const struct token_gaps *gaps)
{
	struct distribution itl = bins_describe(&gaps->bins);
	struct bins speeds = { 0 };

	for (size_t i = gaps->bins.count;
	     i-- && gaps->bins.items[i].value > 0;) {
		struct bin speed = { 1000 / gaps->bins.items[i].value,
				     gaps->bins.items[i].count };

		VECTOR_PUSH(speeds, speed);
	}

	struct distribution per_user = bins_describe(&speeds);

	/* The extremes are known exactly, not just by their buckets. */
	if (gaps->min_ms != UNSET && gaps->max_ms != UNSET) {
		itl.min = gaps->min_ms;
		itl.max = gaps->max_ms;
		per_user.min = 1000 / gaps->max_ms;
		per_user.max =
			gaps->min_ms > 0 ? 1000 / gaps->min_ms : per_user.max;
	}
	distribution_put(metrics, "itl_ms", &itl);
	distribution_put(metrics, "output_token_throughput_per_user",
			 &per_user);
	free(speeds.items);
}

static double gpus_of(const struct usage *usage)
{
	return known((double)usage->workers) *
	       known((double)usage->gpus_per_worker);
}

struct gpu_time {
	double gpus, busy_ms;
};

/* Puts how busy each role is, if there are several. Returns their sums. */
static struct gpu_time put_roles(json_t *metrics, const struct totals *totals,
				 double clock_ms)
{
	const struct usage *usages[] = { &totals->usage, totals->prefill,
					 totals->encoder };
	static const char *const busy_keys[] = { "decode_busy_ratio",
						 "prefill_busy_ratio",
						 "encoder_busy_ratio" };
	struct gpu_time all = { 0 };

	for (size_t i = 0; i < COUNT_OF(usages); i++) {
		if (!usages[i])
			continue;
		all.gpus += gpus_of(usages[i]);
		all.busy_ms += known(usages[i]->busy_ms) *
			       known((double)usages[i]->gpus_per_worker);
		if (totals->prefill || totals->encoder)
			put(metrics, busy_keys[i],
			    known(usages[i]->busy_ms) /
				    (clock_ms *
				     known((double)usages[i]->workers)));
	}
	return all;
}

static void put_totals(json_t *metrics, const struct totals *totals,
		       double clock_ms)
{
	struct gpu_time all = put_roles(metrics, totals, clock_ms);
	struct usage prefill =
		totals->prefill ? *totals->prefill : (struct usage){ 0 };

	put(metrics, "committed_prefill_tokens",
	    known((double)totals->counters.prefill_tokens));
	put(metrics, "preemptions",
	    known((double)totals->counters.preemptions));
	put(metrics, "kv_capacity_tokens",
	    known((double)totals->kv_capacity_tokens));
	put(metrics, "prefill_worker_seconds",
	    totals->prefill ? known((double)prefill.workers) * clock_ms / 1000
			    : 0);
	put(metrics, "decode_worker_seconds",
	    known((double)totals->usage.workers) * clock_ms / 1000);
	put(metrics, "prefill_gpus_per_worker",
	    known((double)prefill.gpus_per_worker));
	put(metrics, "decode_gpus_per_worker",
	    known((double)totals->usage.gpus_per_worker));
	if (totals->encoder)
		put(metrics, "encoder_gpus", gpus_of(totals->encoder));
	put(metrics, "total_gpus", all.gpus);
	put(metrics, "gpu_hours", clock_ms * all.gpus / MS_PER_HOUR);
	put(metrics, "gpu_busy_ratio", all.busy_ms / (clock_ms * all.gpus));
	put(metrics, "power_w", NAN);
	put(metrics, "power_coverage", NAN);
}

static void put_capacity(json_t *metrics, const struct capacity *capacity)
{
	put(metrics, "capacity_rps", known(capacity->rps));
	if (capacity->speedup != UNSET)
		put(metrics, "capacity_speedup", capacity->speedup);
	json_put(metrics, "capacity_limit",
		 json_string(capacity_limit_names[capacity->limit]));
}

json_t *summary_metrics(struct summary *summary, const struct totals *totals)
{
	json_t *metrics = json_object();
	double clock_ms = known(totals->clock_ms);

	put_counts(metrics, summary);
	put_rates(metrics, summary);
	put_samples(metrics, "ttft_ms", "num_ttft_samples", &summary->ttft);
	put_samples(metrics, "ttst_ms", NULL, &summary->ttst);
	put_samples(metrics, "tpot_ms", "num_tpot_samples", &summary->tpot);
	put_samples(metrics, "e2e_latency_ms", "num_e2e_latency_samples",
		    &summary->latency);
	put_token_gaps(metrics, &totals->token_gaps);
	for (size_t i = !totals->encoder; i < TTFT_STAGES; i++)
		put(metrics, ttft_stages[i].key,
		    summary->staged ? summary->stage_ns[i] /
					      (double)summary->staged / 1e6
				    : NAN);
	if (totals->prefill)
		put(metrics, "mean_kv_transfer_ms",
		    summary->transfers
			    ? summary->transfer_ns /
				      (double)summary->transfers / 1e6
			    : NAN);
	if (totals->overlay)
		clock_ms *= encoder_correction_apply(metrics, totals->overlay);
	put_totals(metrics, totals, clock_ms);
	if (totals->capacity)
		put_capacity(metrics, totals->capacity);
	return metrics;
}

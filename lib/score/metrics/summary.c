#include "score/metrics/summary.h"

#include "score/metrics/encoder_correction.h"
#include "score/metrics/fleet_size.h"

static int64_t or_else(int64_t stamp, int64_t fallback)
{
	return stamp == UNSET ? fallback : stamp;
}

/* Each stage runs from one stamp to the next, in metric_of_stage()'s order. */
static void add_stages(struct summary *summary,
		       const struct result_record *result)
{
	const struct milestones *at = &result->at;
	int64_t sent_ns = or_else(result->retried_ns, at->arrival_ns);
	int64_t start_ns = or_else(result->encoder_ready_ns, sent_ns);
	int64_t load_wait_ns =
		min64(max64(0, result->load_wait_ns),
		      max64(0, at->selected_ns - at->received_ns));
	const int64_t stamps[TTFT_STAGES + 1] = {
		at->arrival_ns,
		sent_ns,
		start_ns,
		or_else(at->frontend_ready_ns, start_ns),
		at->received_ns,
		at->selected_ns - load_wait_ns,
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

/*
 * A transfer is timed from when both ends are ready, which leaves out the wait
 * for a decode worker.
 */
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
			  const struct result_record *result,
			  const double latency_ms[static BOUNDS])
{
	windows_add_latencies(&summary->windows, result->at.arrival_ns,
			      latency_ms);
	if (!summary->metrics_only)
		tails_add(&summary->tails, result->at.arrival_ns,
			  latency_ms[BOUND_TTFT], latency_ms[BOUND_ITL]);
	samples_add(&summary->ttft, latency_ms[BOUND_TTFT]);
	samples_add(&summary->latency, latency_ms[BOUND_E2E]);
	if (latency_ms[BOUND_ITL] != UNSET)
		samples_add(&summary->tpot, latency_ms[BOUND_ITL]);
	if (latency_ms[BOUND_MAX_ITL] != UNSET)
		samples_add(&summary->longest_gap, latency_ms[BOUND_MAX_ITL]);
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
	if (result->output_length < result->requested_output_length)
		summary->shortened++;
	summary->input_tokens += (double)result->input_length;
	summary->output_tokens += (double)result->output_length;
	summary->reused_tokens += (double)max64(
		0, max64(result->reused_tokens, result->decode_reused_tokens));
	summary->first_reused_tokens +=
		(double)max64(0, result->first_reused_tokens);
	summary->host_reused_tokens +=
		(double)max64(0, result->first_host_reused_tokens);
	summary->storage_reused_tokens +=
		(double)max64(0, result->first_storage_reused_tokens);
}

static void add_arrived(struct summary *summary,
			const struct result_record *result)
{
	enum sla_outcome outcome =
		misses_add(&summary->misses, &summary->sla, result);
	double latency_ms[BOUNDS];
	bool has_latencies = bounded_latencies(result, latency_ms);

	summary->arrived++;
	summary->by_status[result->status]++;
	steadiness_add(&summary->steadiness, result, outcome,
		       has_latencies ? latency_ms : NULL);
	windows_add(&summary->windows, result, outcome);
	if (has_latencies)
		add_latencies(summary, result, latency_ms);
	if (result->retries > 0)
		summary->retried++;
	if (outcome == SLA_PENDING)
		summary->pending++;
	if (outcome == SLA_MET && sla_is_set(&summary->sla)) {
		summary->good++;
		summary->good_output_tokens += (double)result->output_length;
	}
}

static void add_play(struct summary *summary,
		     const struct result_record *result)
{
	summary->plays[result->play_status]++;
	if (result->play_latency_ns != UNSET)
		samples_add(&summary->play_latency,
			    ms_from_ns(result->play_latency_ns));
}

void summary_add(struct summary *summary, const struct result_record *result)
{
	if (result->status == TERMINAL_COMPLETED ||
	    !label_equal(result->reason,
			 outcome_texts[OUTCOME_NOT_ARRIVED].reason))
		add_arrived(summary, result);
	for (size_t i = 0; result->reason.length && i < OUTCOMES; i++)
		if (label_equal(result->reason, outcome_texts[i].reason))
			summary->by_outcome[i]++;
	if (result->status == TERMINAL_COMPLETED)
		add_completed(summary, result);
	if (result->play_status != UNSET)
		add_play(summary, result);
}

void summary_release(struct summary *summary)
{
	windows_release(&summary->windows);
	tails_release(&summary->tails);
	samples_release(&summary->ttft);
	samples_release(&summary->ttst);
	samples_release(&summary->tpot);
	samples_release(&summary->longest_gap);
	samples_release(&summary->latency);
	samples_release(&summary->play_latency);
}

/*
 * Turns a total that replay's end line lacks into NAN, so that every metric
 * computed from it becomes null.
 */
static double known(double total)
{
	return total == UNSET ? NAN : total;
}

static void put_counts(json_t *metrics, const struct summary *summary)
{
	static const enum metric by_status[TERMINAL_STATUSES] = {
		[TERMINAL_COMPLETED] = METRIC_COMPLETED_REQUESTS,
		[TERMINAL_REJECTED] = METRIC_REJECTED_REQUESTS,
		[TERMINAL_CANCELED] = METRIC_CANCELED_REQUESTS,
		[TERMINAL_FAILED] = METRIC_FAILED_REQUESTS,
		[TERMINAL_INCOMPLETE] = METRIC_INCOMPLETE_REQUESTS,
	};

	metric_put(metrics, METRIC_NUM_REQUESTS, (double)summary->arrived);
	for (size_t status = 0; status < TERMINAL_STATUSES; status++)
		metric_put(metrics, by_status[status],
			   (double)summary->by_status[status]);
	metric_put(metrics, METRIC_SHORTENED_REQUESTS,
		   (double)summary->shortened);
	metric_put(metrics, METRIC_TOTAL_INPUT_TOKENS, summary->input_tokens);
	metric_put(metrics, METRIC_TOTAL_OUTPUT_TOKENS, summary->output_tokens);
	metric_put(metrics, METRIC_PROCESSED_TOKENS,
		   summary->input_tokens + summary->output_tokens);
	metric_put(metrics, METRIC_PREFIX_CACHE_REUSED_RATIO,
		   summary->reused_tokens / fmax(1, summary->input_tokens));
	metric_put(metrics, METRIC_FIRST_ADMISSION_PREFIX_CACHE_REUSED_RATIO,
		   summary->first_reused_tokens /
			   fmax(1, summary->input_tokens));
}

static void put_rates(json_t *metrics, const struct summary *summary)
{
	double completed = (double)summary->by_status[TERMINAL_COMPLETED];
	double seconds =
		completed > 0 ? (double)max64(summary->end_ns, 1) / 1e9 : NAN;

	metric_put(metrics, METRIC_DURATION_MS,
		   completed > 0 ? ms_from_ns(summary->end_ns) : NAN);
	metric_put(metrics, METRIC_REQUEST_THROUGHPUT_RPS, completed / seconds);
	metric_put(metrics, METRIC_INPUT_THROUGHPUT_TOK_S,
		   summary->input_tokens / seconds);
	metric_put(metrics, METRIC_OUTPUT_THROUGHPUT_TOK_S,
		   summary->output_tokens / seconds);
	metric_put(metrics, METRIC_TOTAL_THROUGHPUT_TOK_S,
		   (summary->input_tokens + summary->output_tokens) / seconds);
	if (!sla_is_set(&summary->sla))
		return;
	metric_put(metrics, METRIC_GOODPUT_COMPLETED_REQUESTS,
		   (double)summary->good);
	metric_put(metrics, METRIC_GOODPUT_REQUEST_THROUGHPUT_RPS,
		   (double)summary->good / seconds);
	metric_put(metrics, METRIC_GOODPUT_OUTPUT_THROUGHPUT_TOK_S,
		   summary->good_output_tokens / seconds);
	if (summary->pending)
		metric_put(metrics, METRIC_PENDING_REQUESTS,
			   (double)summary->pending);
}

/* The number of samples goes to count, unless that is METRIC_NONE. */
static void put_samples(json_t *metrics, enum metric_family family,
			enum metric count, struct samples *samples)
{
	struct distribution distribution = samples_describe(samples);

	metric_put_family(metrics, family, &distribution);
	if (count != METRIC_NONE)
		metric_put(metrics, count, (double)distribution.count);
}

static void put_plays(json_t *metrics, struct summary *summary)
{
	double completed = (double)summary->plays[PLAY_COMPLETED];
	double incomplete = (double)summary->plays[PLAY_INCOMPLETE];

	if (completed + incomplete == 0)
		return;
	metric_put(metrics, METRIC_TOTAL_TRAJECTORIES, completed + incomplete);
	metric_put(metrics, METRIC_COMPLETED_TRAJECTORIES, completed);
	metric_put(metrics, METRIC_INCOMPLETE_TRAJECTORIES, incomplete);
	put_samples(metrics, FAMILY_TRAJECTORY, METRIC_NONE,
		    &summary->play_latency);
	metric_put(metrics, METRIC_P50_TRAJECTORY_E2E_LATENCY_MS,
		   metric_get(metrics,
			      METRIC_OF(FAMILY_TRAJECTORY, STATISTIC_MEDIAN)));
}

/* Returns whether some tokens came together, and others after a wait. */
static bool has_chunks(const struct token_gaps *gaps)
{
	return gaps->bins.count > 1 && gaps->bins.items[0].value <= 0;
}

/* The gaps of 0, which lie within chunks, are the first bin. */
static void put_chunk_gaps(json_t *metrics, const struct token_gaps *gaps)
{
	struct bins between = gaps->bins;

	if (between.count && between.items[0].value <= 0) {
		between.items++;
		between.count--;
	}

	struct distribution distribution = bins_describe(&between);

	if (gaps->max_ms != UNSET)
		distribution.max = gaps->max_ms;
	metric_put_family(metrics, FAMILY_CHUNK_GAP, &distribution);
}

static void put_speculation(json_t *metrics, const struct totals *totals)
{
	metric_put(metrics, METRIC_MEAN_ACCEPTANCE_LENGTH,
		   known((double)totals->speculation->yielded_tokens) /
			   known((double)totals->speculation->verified_rows));
}

static void put_token_gaps(json_t *metrics, const struct token_gaps *gaps)
{
	struct distribution itl = bins_describe(&gaps->bins);
	struct bins speeds = { 0 };

	/* Falling gaps give rising speeds. A gap of 0 has no speed. */
	for (size_t i = gaps->bins.count; i--;) {
		struct bin gap = gaps->bins.items[i];

		if (gap.value <= 0)
			break;

		struct bin speed = { .value = 1000 / gap.value,
				     .count = gap.count };

		VECTOR_PUSH(speeds, speed);
	}

	struct distribution per_user = bins_describe(&speeds);

	/* The extremes are known exactly, not just by their buckets. */
	if (gaps->min_ms != UNSET && gaps->max_ms != UNSET) {
		itl.min = gaps->min_ms;
		itl.max = gaps->max_ms;
		per_user.min = 1000 / gaps->max_ms;
		if (gaps->min_ms > 0)
			per_user.max = 1000 / gaps->min_ms;
	}
	metric_put_family(metrics, FAMILY_ITL, &itl);
	metric_put_family(metrics, FAMILY_USER_SPEED, &per_user);
	free(speeds.items);
}

static double mean_ms(double sum_ns, int64_t count)
{
	return count ? sum_ns / (double)count / 1e6 : NAN;
}

static bool has_stage(const struct summary *summary,
		      const struct totals *totals, enum metric stage)
{
	if (stage == METRIC_MEAN_RETRY_MS)
		return summary->retried > 0;
	if (stage == METRIC_ENCODER_LATENCY_MS)
		return totals->encoder;
	return stage != METRIC_MEAN_KV_LOAD_WAIT_MS || totals->g2_offload;
}

static void put_stages(json_t *metrics, const struct summary *summary,
		       const struct totals *totals)
{
	for (size_t stage = 0; stage < TTFT_STAGES; stage++) {
		enum metric metric = metric_of_stage(stage);

		if (has_stage(summary, totals, metric))
			metric_put(metrics, metric,
				   mean_ms(summary->stage_ns[stage],
					   summary->staged));
	}
	if (totals->prefill)
		metric_put(metrics, METRIC_MEAN_KV_TRANSFER_MS,
			   mean_ms(summary->transfer_ns, summary->transfers));
}

static double gpus_of(const struct usage *usage)
{
	return known((double)usage->workers) *
	       known((double)usage->gpus_per_worker);
}

struct gpu_time {
	double gpus; /* the mean over the run */
	double busy_ms;

	/* Both are NAN unless every role's power is known. */
	double millijoules;
	double measured_ms; /* of busy_ms, in kernels whose power was measured
			     */
};

/* Adds the energy of a role whose workers existed for worker_ms in all. */
static void add_energy(struct gpu_time *all, const struct usage *usage,
		       double worker_ms)
{
	const struct power_draw *power = usage->power;
	double gpus = known((double)usage->gpus_per_worker);
	double busy_ms = known(usage->busy_ms);

	if (!power) {
		all->millijoules = all->measured_ms = NAN;
		return;
	}
	all->measured_ms += gpus * busy_ms * power->coverage;
	/* A pass that began in a warm-up can make the busy time the longer. */
	if (busy_ms > worker_ms)
		busy_ms = worker_ms;
	all->millijoules += gpus * (busy_ms * power->busy_watts +
				    (worker_ms - busy_ms) * power->idle_watts);
}

/*
 * Sets how busy each role is, if the deployment has several. Returns the GPUs
 * and their busy time, summed over all roles.
 */
static struct gpu_time put_roles(json_t *metrics, const struct totals *totals,
				 double clock_ms)
{
	const struct {
		const struct usage *usage;
		enum metric busy_ratio;
	} roles[] = {
		{ &totals->usage, METRIC_DECODE_BUSY_RATIO },
		{ totals->prefill, METRIC_PREFILL_BUSY_RATIO },
		{ totals->encoder, METRIC_ENCODER_BUSY_RATIO },
	};
	struct gpu_time all = { 0 };

	for (size_t i = 0; i < COUNT_OF(roles); i++) {
		const struct usage *usage = roles[i].usage;

		if (!usage)
			continue;

		double busy_ms = known(usage->busy_ms);
		double workers = fleet_mean_workers(totals, usage);
		double worker_ms = clock_ms * workers;

		all.gpus += workers * known((double)usage->gpus_per_worker);
		all.busy_ms += busy_ms * known((double)usage->gpus_per_worker);
		add_energy(&all, usage, worker_ms);
		if (totals->prefill || totals->encoder)
			metric_put(metrics, roles[i].busy_ratio,
				   busy_ms / worker_ms);
	}
	return all;
}

static void put_images(json_t *metrics, const struct client_counts *client)
{
	if (client->images > 0)
		metric_put(metrics, METRIC_TOTAL_IMAGES,
			   (double)client->images);
	if (client->clips > 0) {
		metric_put(metrics, METRIC_TOTAL_CLIPS, (double)client->clips);
		metric_put(metrics, METRIC_TOTAL_CLIP_FRAMES,
			   known((double)client->clip_frames));
	}
}

static void put_totals(json_t *metrics, const struct totals *totals,
		       double clock_ms)
{
	struct gpu_time all = put_roles(metrics, totals, clock_ms);
	struct usage prefill = { 0 };
	double prefill_seconds = 0;

	if (totals->prefill) {
		prefill = *totals->prefill;
		prefill_seconds =
			fleet_mean_workers(totals, &prefill) * clock_ms / 1000;
	}
	put_images(metrics, &totals->client);
	metric_put(metrics, METRIC_COMMITTED_PREFILL_TOKENS,
		   known((double)totals->counters.prefill_tokens));
	metric_put(metrics, METRIC_PREEMPTIONS,
		   known((double)totals->counters.preemptions));
	metric_put(metrics, METRIC_KV_CAPACITY_TOKENS,
		   known((double)totals->kv_capacity_tokens));
	if (totals->sequence_limit != UNSET)
		metric_put(metrics, METRIC_SEQUENCE_LIMIT,
			   (double)totals->sequence_limit);
	if (totals->window_limit != UNSET)
		metric_put(metrics, METRIC_WINDOW_LIMIT,
			   (double)totals->window_limit);
	if (totals->state_limit != UNSET)
		metric_put(metrics, METRIC_STATE_LIMIT,
			   (double)totals->state_limit);
	metric_put(metrics, METRIC_PREFILL_WORKER_SECONDS, prefill_seconds);
	metric_put(metrics, METRIC_DECODE_WORKER_SECONDS,
		   fleet_mean_workers(totals, &totals->usage) * clock_ms /
			   1000);
	metric_put(metrics, METRIC_PREFILL_GPUS_PER_WORKER,
		   known((double)prefill.gpus_per_worker));
	metric_put(metrics, METRIC_DECODE_GPUS_PER_WORKER,
		   known((double)totals->usage.gpus_per_worker));
	if (totals->encoder)
		metric_put(metrics, METRIC_ENCODER_GPUS,
			   gpus_of(totals->encoder));
	if (fleet_is_scaled(totals)) {
		metric_put(metrics, METRIC_TOTAL_GPUS, fleet_peak_gpus(totals));
		metric_put(metrics, METRIC_MEAN_GPUS, all.gpus);
	} else {
		metric_put(metrics, METRIC_TOTAL_GPUS, all.gpus);
	}
	if (totals->fixed_fleet)
		fleet_put_fixed(metrics, totals);
	metric_put(metrics, METRIC_GPU_HOURS,
		   clock_ms * all.gpus / MS_PER_HOUR);
	metric_put(metrics, METRIC_GPU_BUSY_RATIO,
		   all.busy_ms / (clock_ms * all.gpus));
	metric_put(metrics, METRIC_POWER_W,
		   all.millijoules / (clock_ms * all.gpus));
	metric_put(metrics, METRIC_POWER_COVERAGE,
		   all.measured_ms / all.busy_ms);
	metric_put(metrics, METRIC_ENERGY_J_PER_OUTPUT_TOKEN,
		   all.millijoules / 1000 /
			   metric_get(metrics, METRIC_TOTAL_OUTPUT_TOKENS));
}

static json_t *tier_json(const struct tier_totals *tier)
{
	static const struct field section = { .type = FIELD_SECTION,
					      .fields = tier_totals_fields };

	return field_write(&section, tier);
}

static void put_offload(json_t *metrics, const struct summary *summary,
			const struct totals *totals)
{
	static const struct field domains = { .type = FIELD_LIST,
					      .item = &host_domain_field,
					      .size = sizeof(
						      struct host_domain) };
	double input_tokens = fmax(1, summary->input_tokens);
	double busy_ms = known(totals->usage.busy_ms);

	if (totals->prefill)
		busy_ms += known(totals->prefill->busy_ms);
	metric_put(
		metrics, METRIC_FIRST_ADMISSION_G1_REUSED_RATIO,
		(summary->first_reused_tokens - summary->host_reused_tokens) /
			input_tokens);
	metric_put(metrics, METRIC_FIRST_ADMISSION_HOST_REUSED_RATIO,
		   summary->host_reused_tokens / input_tokens);
	metric_put(metrics, METRIC_KV_COPY_STALL_RATIO,
		   known(totals->g2_offload->stall_ms) / busy_ms);
	metric_put_json(metrics, METRIC_G2_OFFLOAD,
			tier_json(totals->g2_offload));
	if (totals->g2_domains.count)
		metric_put_json(metrics, METRIC_G2_DOMAINS,
				field_write(&domains, &totals->g2_domains));
	if (!totals->g3_offload)
		return;
	metric_put(metrics, METRIC_FIRST_ADMISSION_G3_REUSED_RATIO,
		   summary->storage_reused_tokens / input_tokens);
	metric_put_json(metrics, METRIC_G3_OFFLOAD,
			tier_json(totals->g3_offload));
}

static void put_capacity(json_t *metrics, const struct capacity *capacity)
{
	metric_put(metrics, METRIC_CAPACITY_RPS, known(capacity->rps));
	if (capacity->speedup != UNSET)
		metric_put(metrics, METRIC_CAPACITY_SPEEDUP, capacity->speedup);
	metric_put_json(metrics, METRIC_CAPACITY_LIMIT,
			json_string(capacity_limit_names[capacity->limit]));
}

json_t *summary_metrics(struct summary *summary, const struct totals *totals)
{
	json_t *metrics = json_object();
	double clock_ms = known(totals->clock_ms);

	put_counts(metrics, summary);
	put_rates(metrics, summary);
	put_samples(metrics, FAMILY_TTFT, METRIC_NUM_TTFT_SAMPLES,
		    &summary->ttft);
	put_samples(metrics, FAMILY_TTST, METRIC_NONE, &summary->ttst);
	put_samples(metrics, FAMILY_TPOT, METRIC_NUM_TPOT_SAMPLES,
		    &summary->tpot);
	put_samples(metrics, FAMILY_E2E_LATENCY, METRIC_NUM_E2E_LATENCY_SAMPLES,
		    &summary->latency);
	put_token_gaps(metrics, &totals->token_gaps);
	put_samples(metrics, FAMILY_LONGEST_ITL, METRIC_NONE,
		    &summary->longest_gap);
	if (totals->speculation)
		put_speculation(metrics, totals);
	if (totals->speculation || has_chunks(&totals->token_gaps))
		put_chunk_gaps(metrics, &totals->token_gaps);
	put_plays(metrics, summary);
	put_stages(metrics, summary, totals);
	if (totals->overlay)
		clock_ms *= encoder_correction_apply(metrics, totals->overlay);
	put_totals(metrics, totals, clock_ms);
	if (totals->g2_offload)
		put_offload(metrics, summary, totals);
	if (totals->capacity)
		put_capacity(metrics, totals->capacity);
	return metrics;
}

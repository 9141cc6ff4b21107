#include "score/metrics/metric.h"

#include "base/invariant.h"

/* Lists each statistic with its word and kind, for the two tables below. */
#define EACH_STATISTIC(ROW, ...)                                  \
	ROW(STATISTIC_MEAN, "mean", KIND_MEAN, __VA_ARGS__)       \
	ROW(STATISTIC_MIN, "min", KIND_SPREAD, __VA_ARGS__)       \
	ROW(STATISTIC_MAX, "max", KIND_SPREAD, __VA_ARGS__)       \
	ROW(STATISTIC_MEDIAN, "median", KIND_SPREAD, __VA_ARGS__) \
	ROW(STATISTIC_P75, "p75", KIND_SPREAD, __VA_ARGS__)       \
	ROW(STATISTIC_P90, "p90", KIND_SPREAD, __VA_ARGS__)       \
	ROW(STATISTIC_P95, "p95", KIND_SPREAD, __VA_ARGS__)       \
	ROW(STATISTIC_P99, "p99", KIND_SPREAD, __VA_ARGS__)       \
	ROW(STATISTIC_STD, "std", KIND_SPREAD, __VA_ARGS__)

#define NAME_ROW(statistic, word, ...) [statistic] = (word),

/* clang-format off */
static const char *const statistic_names[METRIC_STATISTICS] = {
	EACH_STATISTIC(NAME_ROW, )
};

#define FAMILY_ROW(statistic, word, kind, family, name, unit, title) \
	[METRIC_OF(family, statistic)] = { word "_" name, unit, kind, title },

#define FAMILY(family, name, unit, title) \
	EACH_STATISTIC(FAMILY_ROW, family, name, unit, title)

static const struct metric_info table[METRICS] = {
	[METRIC_NUM_REQUESTS] =
		{ "num_requests", "requests", KIND_TOTAL, "arrived" },
	[METRIC_COMPLETED_REQUESTS] =
		{ "completed_requests", "requests", KIND_TOTAL, "completed" },
	[METRIC_REJECTED_REQUESTS] =
		{ "rejected_requests", "requests", KIND_TOTAL, "rejected" },
	[METRIC_CANCELED_REQUESTS] =
		{ "canceled_requests", "requests", KIND_TOTAL, "cancelled" },
	[METRIC_FAILED_REQUESTS] =
		{ "failed_requests", "requests", KIND_TOTAL, "failed" },
	[METRIC_INCOMPLETE_REQUESTS] =
		{ "incomplete_requests", "requests", KIND_TOTAL, "cut off" },
	[METRIC_SHORTENED_REQUESTS] =
		{ "shortened_requests", "requests", KIND_TOTAL, "shortened" },

	[METRIC_TOTAL_TRAJECTORIES] =
		{ "total_trajectories", "tasks", KIND_TOTAL, "started" },
	[METRIC_COMPLETED_TRAJECTORIES] =
		{ "completed_trajectories", "tasks", KIND_TOTAL, "completed" },
	[METRIC_INCOMPLETE_TRAJECTORIES] =
		{ "incomplete_trajectories", "tasks",
		  KIND_TOTAL, "incomplete" },
	[METRIC_P50_TRAJECTORY_E2E_LATENCY_MS] =
		{ "p50_trajectory_e2e_latency_ms", "ms",
		  KIND_SPREAD, "Whole task" },

	[METRIC_TOTAL_INPUT_TOKENS] =
		{ "total_input_tokens", "tokens", KIND_TOTAL, "input" },
	[METRIC_TOTAL_OUTPUT_TOKENS] =
		{ "total_output_tokens", "tokens", KIND_TOTAL, "output" },
	[METRIC_PROCESSED_TOKENS] =
		{ "processed_tokens", "tokens",
		  KIND_TOTAL, "input and output" },
	[METRIC_TOTAL_IMAGES] =
		{ "total_images", "images", KIND_TOTAL, "images" },
	[METRIC_TOTAL_CLIPS] = { "total_clips", "clips", KIND_TOTAL, "clips" },
	[METRIC_TOTAL_CLIP_FRAMES] =
		{ "total_clip_frames", "frames", KIND_TOTAL, "sampled frames" },
	[METRIC_PREFIX_CACHE_REUSED_RATIO] =
		{ "prefix_cache_reused_ratio", "", KIND_SHARE, "reused" },
	[METRIC_FIRST_ADMISSION_PREFIX_CACHE_REUSED_RATIO] =
		{ "first_admission_prefix_cache_reused_ratio", "",
		  KIND_SHARE, "hit rate" },
	[METRIC_FIRST_ADMISSION_G1_REUSED_RATIO] =
		{ "first_admission_g1_reused_ratio", "",
		  KIND_SHARE, "on the GPU" },
	[METRIC_FIRST_ADMISSION_HOST_REUSED_RATIO] =
		{ "first_admission_host_reused_ratio", "",
		  KIND_SHARE, "through the host" },
	[METRIC_FIRST_ADMISSION_G3_REUSED_RATIO] =
		{ "first_admission_g3_reused_ratio", "",
		  KIND_SHARE, "from storage by way of it" },
	[METRIC_MEAN_ACCEPTANCE_LENGTH] =
		{ "mean_acceptance_length", "tokens a verify pass",
		  KIND_MEAN, "acceptance length" },

	[METRIC_DURATION_MS] = { "duration_ms", "ms", KIND_TOTAL, "duration" },
	[METRIC_REQUEST_THROUGHPUT_RPS] =
		{ "request_throughput_rps", "requests/s",
		  KIND_THROUGHPUT, "throughput" },
	[METRIC_INPUT_THROUGHPUT_TOK_S] =
		{ "input_throughput_tok_s", "input tokens/s",
		  KIND_THROUGHPUT, "throughput" },
	[METRIC_OUTPUT_THROUGHPUT_TOK_S] =
		{ "output_throughput_tok_s", "output tokens/s",
		  KIND_THROUGHPUT, "throughput" },
	[METRIC_TOTAL_THROUGHPUT_TOK_S] =
		{ "total_throughput_tok_s", "tokens/s",
		  KIND_THROUGHPUT, "throughput" },

	[METRIC_GOODPUT_COMPLETED_REQUESTS] =
		{ "goodput_completed_requests", "requests",
		  KIND_GOODPUT, "in SLA" },
	[METRIC_GOODPUT_REQUEST_THROUGHPUT_RPS] =
		{ "goodput_request_throughput_rps", "requests/s",
		  KIND_GOODPUT, "goodput" },
	[METRIC_GOODPUT_OUTPUT_THROUGHPUT_TOK_S] =
		{ "goodput_output_throughput_tok_s", "output tokens/s",
		  KIND_GOODPUT, "goodput" },

	[METRIC_PENDING_REQUESTS] =
		{ "pending_requests", "requests",
		  KIND_GOODPUT, "cut off within the SLA" },
	[METRIC_MINUTES_OUTSIDE_SLA] =
		{ "minutes_outside_sla", "min", KIND_OTHER, "outside the SLA" },
	[METRIC_RETRIED_REQUESTS] =
		{ "retried_requests", "requests", KIND_TOTAL, "retried" },
	[METRIC_TIME_TO_RECOVER_SECONDS] =
		{ "time_to_recover_seconds", "s", KIND_OTHER, "to recover" },
	[METRIC_OUTAGE] = { "outage", "", KIND_TEXT, "outage" },
	[METRIC_OUTLOOK] = { "outlook", "", KIND_TEXT, "outlook" },

	[METRIC_NUM_TTFT_SAMPLES] =
		{ "num_ttft_samples", "samples", KIND_TOTAL, "TTFT" },
	[METRIC_NUM_TPOT_SAMPLES] =
		{ "num_tpot_samples", "samples", KIND_TOTAL, "TPOT" },
	[METRIC_NUM_E2E_LATENCY_SAMPLES] =
		{ "num_e2e_latency_samples", "samples",
		  KIND_TOTAL, "end to end" },

	[METRIC_MEAN_RETRY_MS] =
		{ "mean_retry_ms", "ms", KIND_MEAN, "failed attempts" },
	[METRIC_ENCODER_LATENCY_MS] =
		{ "encoder_latency_ms", "ms", KIND_MEAN, "encoder pool" },
	[METRIC_MEAN_FRONTEND_MS] =
		{ "mean_frontend_ms", "ms", KIND_MEAN, "frontend" },
	[METRIC_MEAN_SCHEDULER_INBOX_WAIT_MS] =
		{ "mean_scheduler_inbox_wait_ms", "ms",
		  KIND_MEAN, "scheduler's inbox" },
	[METRIC_MEAN_RECEIVE_TO_ADMIT_MS] =
		{ "mean_receive_to_admit_ms", "ms", KIND_MEAN, "queue" },
	[METRIC_MEAN_KV_LOAD_WAIT_MS] =
		{ "mean_kv_load_wait_ms", "ms", KIND_MEAN, "loading KV" },
	[METRIC_MEAN_PREFILL_ELAPSED_MS] =
		{ "mean_prefill_elapsed_ms", "ms",
		  KIND_MEAN, "encode and prefill" },
	[METRIC_MEAN_RESULT_OBSERVATION_DELAY_MS] =
		{ "mean_result_observation_delay_ms", "ms",
		  KIND_MEAN, "observation" },
	[METRIC_MEAN_HANDOFF_TO_FIRST_TOKEN_MS] =
		{ "mean_handoff_to_first_token_ms", "ms",
		  KIND_MEAN, "hand-off" },

	[METRIC_MEAN_KV_TRANSFER_MS] =
		{ "mean_kv_transfer_ms", "ms", KIND_MEAN, "KV transfer" },
	[METRIC_COMMITTED_PREFILL_TOKENS] =
		{ "committed_prefill_tokens", "tokens",
		  KIND_TOTAL, "prefilled" },
	[METRIC_PREEMPTIONS] =
		{ "preemptions", "preemptions", KIND_TOTAL, "preemptions" },
	[METRIC_GPU_BUSY_RATIO] = { "gpu_busy_ratio", "", KIND_SHARE, "busy" },
	[METRIC_ENCODER_BUSY_RATIO] =
		{ "encoder_busy_ratio", "", KIND_SHARE, "encoders busy" },
	[METRIC_PREFILL_BUSY_RATIO] =
		{ "prefill_busy_ratio", "",
		  KIND_SHARE, "prefill workers busy" },
	[METRIC_DECODE_BUSY_RATIO] =
		{ "decode_busy_ratio", "", KIND_SHARE, "decode workers busy" },

	[METRIC_KV_COPY_STALL_RATIO] =
		{ "kv_copy_stall_ratio", "",
		  KIND_SHARE, "of passes waiting for KV copies" },
	[METRIC_G2_OFFLOAD] = { "g2_offload", "", KIND_TEXT, "host" },
	[METRIC_G2_DOMAINS] = { "g2_domains", "", KIND_TEXT, "shared hosts" },
	[METRIC_G3_OFFLOAD] = { "g3_offload", "", KIND_TEXT, "storage" },

	[METRIC_KV_CAPACITY_TOKENS] =
		{ "kv_capacity_tokens", "tokens", KIND_TOTAL, "KV capacity" },
	[METRIC_SEQUENCE_LIMIT] =
		{ "sequence_limit", "requests", KIND_TOTAL, "schedulers run" },
	[METRIC_WINDOW_LIMIT] =
		{ "window_limit", "requests", KIND_TOTAL, "window pools hold" },
	[METRIC_STATE_LIMIT] =
		{ "state_limit", "requests", KIND_TOTAL, "state pools hold" },
	[METRIC_PREFILL_WORKER_SECONDS] =
		{ "prefill_worker_seconds", "s",
		  KIND_TOTAL, "prefill workers" },
	[METRIC_DECODE_WORKER_SECONDS] =
		{ "decode_worker_seconds", "s", KIND_TOTAL, "decode workers" },
	[METRIC_PREFILL_GPUS_PER_WORKER] =
		{ "prefill_gpus_per_worker", "GPUs",
		  KIND_TOTAL, "a prefill worker" },
	[METRIC_DECODE_GPUS_PER_WORKER] =
		{ "decode_gpus_per_worker", "GPUs",
		  KIND_TOTAL, "a decode worker" },
	[METRIC_ENCODER_GPUS] =
		{ "encoder_gpus", "GPUs", KIND_TOTAL, "encoder pool" },
	[METRIC_TOTAL_GPUS] = { "total_gpus", "GPUs", KIND_TOTAL, "all roles" },
	[METRIC_GPU_HOURS] =
		{ "gpu_hours", "GPU hours", KIND_TOTAL, "GPU time" },
	[METRIC_MEAN_GPUS] = { "mean_gpus", "GPUs", KIND_OTHER, "on average" },
	[METRIC_FIXED_FLEET] = { "fixed_fleet", "", KIND_TEXT, "fixed fleet" },
	[METRIC_TOTAL_COST] = { "total_cost", "in all", KIND_TOTAL, "cost" },
	[METRIC_COST_PER_HOUR] =
		{ "cost_per_hour", "an hour", KIND_OTHER, "cost" },
	[METRIC_COST_PER_MILLION_OUTPUT_TOKENS] =
		{ "cost_per_million_output_tokens", "a million output tokens",
		  KIND_OTHER, "cost" },
	[METRIC_POWER_W] = { "power_w", "W", KIND_OTHER, "power" },
	[METRIC_POWER_COVERAGE] =
		{ "power_coverage", "", KIND_SHARE, "power coverage" },
	[METRIC_ENERGY_J_PER_OUTPUT_TOKEN] =
		{ "energy_j_per_output_token", "J", KIND_OTHER,
		  "energy per token" },

	[METRIC_CAPACITY_RPS] =
		{ "capacity_rps", "requests/s", KIND_OTHER, "capacity" },
	[METRIC_CAPACITY_SPEEDUP] =
		{ "capacity_speedup", "times the trace's pace",
		  KIND_OTHER, "capacity" },
	[METRIC_CAPACITY_LIMIT] =
		{ "capacity_limit", "", KIND_TEXT, "limited by" },

	[METRIC_GSM8K_ACCURACY] = { "gsm8k_accuracy", "", KIND_SHARE, "GSM8K" },

	[METRIC_SEMANTICS] = { "metric_semantics", "", KIND_TEXT, "semantics" },
	[METRIC_KV_EVICTION_POLICY] =
		{ "kv_eviction_policy", "", KIND_TEXT, "KV eviction" },
	[METRIC_KV_CACHE_PRECISION] =
		{ "kv_cache_precision", "", KIND_TEXT, "KV cache" },
	[METRIC_PREDICTION_PROVENANCE] =
		{ "prediction_provenance", "", KIND_TEXT, "provenance" },
	[METRIC_PREDICTION_STATUS] =
		{ "prediction_status", "", KIND_TEXT, "status" },
	[METRIC_STOP_REASON] = { "stop_reason", "", KIND_TEXT, "stop reason" },
	[METRIC_DIAGNOSTIC] = { "diagnostic", "", KIND_TEXT, "diagnostic" },

	FAMILY(FAMILY_TTFT, "ttft_ms", "ms", "TTFT, first token")
	FAMILY(FAMILY_TTST, "ttst_ms", "ms", "TTST, second token")
	FAMILY(FAMILY_TPOT, "tpot_ms", "ms", "TPOT, per output token")
	FAMILY(FAMILY_E2E_LATENCY, "e2e_latency_ms", "ms", "End to end")
	FAMILY(FAMILY_ITL, "itl_ms", "ms", "ITL, between tokens")
	FAMILY(FAMILY_CHUNK_GAP, "chunk_gap_ms", "ms", "Between chunks")
	FAMILY(FAMILY_USER_SPEED, "output_token_throughput_per_user",
	       "output tokens/s", "per user")
	FAMILY(FAMILY_LONGEST_ITL, "longest_itl_ms", "ms",
	       "Longest ITL of a reply")
	FAMILY(FAMILY_TRAJECTORY, "trajectory_e2e_latency_ms", "ms",
	       "Whole task")
};
/* clang-format on */

const struct metric_info *metric_info(enum metric metric)
{
	INVARIANT(metric < METRICS && table[metric].key);
	return &table[metric];
}

const char *metric_key(enum metric metric)
{
	return metric_info(metric)->key;
}

const char *metric_statistic_name(enum metric_statistic statistic)
{
	return statistic_names[statistic];
}

enum metric metric_of_stage(size_t stage)
{
	INVARIANT(stage < TTFT_STAGES);
	return (enum metric)(METRIC_MEAN_RETRY_MS + stage);
}

double metric_get(const json_t *metrics, enum metric metric)
{
	return json_number_at(metrics, metric_key(metric));
}

json_t *metric_get_json(const json_t *metrics, enum metric metric)
{
	return json_at(metrics, metric_key(metric));
}

void metric_put(json_t *metrics, enum metric metric, double value)
{
	metric_put_json(metrics, metric, json_finite_or_null(value));
}

void metric_put_json(json_t *metrics, enum metric metric, json_t *value)
{
	json_put(metrics, metric_key(metric), value);
}

double report_metric(const json_t *report, enum metric metric)
{
	return metric_get(json_at(report, "metrics"), metric);
}

json_t *report_metric_json(const json_t *report, enum metric metric)
{
	return metric_get_json(json_at(report, "metrics"), metric);
}

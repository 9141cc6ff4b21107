#include "record/result.h"

#include "record/flat/flat_table.h"

const char *const terminal_status_names[] = {
	"completed", "rejected", "canceled", "failed", "incomplete", NULL,
};

/* Makes the struct label of a word, which is its text in JSON's quotes. */
#define REASON(word)                             \
	{                                        \
		"\"" word "\"", sizeof(word) + 1 \
	}

const struct outcome_text outcome_texts[OUTCOMES] = {
	[OUTCOME_COMPLETED] = { TERMINAL_COMPLETED },
	[OUTCOME_CANCELED] = { TERMINAL_CANCELED },
	[OUTCOME_OVER_CONTEXT] = { TERMINAL_REJECTED,
				   REASON("prompt_exceeds_context_length"),
				   "the prompt must be under the context "
				   "length, and on SGLang by 7 tokens or "
				   "more" },
	[OUTCOME_OVER_CACHE] = { TERMINAL_REJECTED,
				 REASON("prompt_exceeds_kv_cache"),
				 "the prompt is too long for the KV cache; see "
				 "aisim-compile --emit memory" },
	[OUTCOME_OVER_BUDGET] = { TERMINAL_REJECTED,
				  REASON("prompt_exceeds_token_budget"),
				  "without chunked prefill, the prompt must "
				  "fit in scheduler.max_batched_tokens" },
	[OUTCOME_OVER_ENCODER] = { TERMINAL_REJECTED,
				   REASON("image_exceeds_encoder_cache"),
				   "an image has more tokens than both "
				   "scheduler.max_batched_tokens and the "
				   "model's largest image" },
	[OUTCOME_NO_TOWER] = { TERMINAL_REJECTED,
			       REASON("model_takes_no_images"),
			       "the model has no vision tower for the images" },
	[OUTCOME_IMAGE_SHAPE] = { TERMINAL_REJECTED,
				  REASON("image_aspect_ratio"),
				  "an image is too long and thin for the "
				  "model's processor" },
	[OUTCOME_NO_VIDEO] = { TERMINAL_REJECTED,
			       REASON("model_takes_no_video"),
			       "video is modelled only for the Qwen families" },
	[OUTCOME_CLIP_SHAPE] = { TERMINAL_REJECTED, REASON("video_shape"),
				 "a clip has a single frame, is too long and "
				 "thin, or has too many tokens" },
	[OUTCOME_MANY_IMAGES] = { TERMINAL_REJECTED, REASON("too_many_images"),
				  "a prompt is over engine.max_images or "
				  "engine.max_clips" },
	[OUTCOME_CUT_OFF] = { TERMINAL_INCOMPLETE, REASON("cut_off"),
			      "cut off by "
			      "traffic.stop.max_virtual_time_seconds" },
	[OUTCOME_NOT_ARRIVED] = { TERMINAL_INCOMPLETE, REASON("not_arrived"),
				  "not sent by "
				  "traffic.stop.max_virtual_time_seconds, and "
				  "left out of the figures" },
	[OUTCOME_ABANDONED] = { TERMINAL_CANCELED, REASON("play_failed"),
				"never sent, as another request of the same "
				"task did not complete" },
	[OUTCOME_WORKER_LOST] = { TERMINAL_FAILED, REASON("worker_lost"),
				  "on a worker when it was lost; more "
				  "router.retries would send them to another" },
	[OUTCOME_WORKER_DOWN] = { TERMINAL_FAILED, REASON("worker_unreachable"),
				  "sent to a lost worker before the router "
				  "noticed; see router.retries and "
				  "router.health_check" },
	[OUTCOME_NO_WORKER] = { TERMINAL_FAILED, REASON("no_worker"),
				"every worker of a role was down; a spare "
				"replica on another node would serve them" },
	[OUTCOME_WORKER_REMOVED] = { TERMINAL_FAILED, REASON("worker_removed"),
				     "on a worker that the autoscaler killed; "
				     "see autoscaler.grace_seconds and "
				     "router.retries" },
};

static const char *const play_status_names[] = { "completed", "incomplete",
						 NULL };

static const char *const pool_names[] = { "agg", "prefill", "decode", NULL };

static const struct column admission_columns[] = {
	{ COLUMN(COUNT, "admission_ordinal", admission_record, ordinal) },
	{ COLUMN(COUNT, "pool_admission_ordinal", admission_record,
		 pool_ordinal) },
	{ COLUMN(WORD, "pool", admission_record, pool), .words = pool_names },
	{ COLUMN(TIME, "at_ms", admission_record, at_ns) },
	{ COLUMN(COUNT, "reused_input_tokens", admission_record,
		 reused_tokens) },
	{ COLUMN(BOOL, "is_readmission", admission_record, is_readmission),
	  .keep_false = true },
};

FLAT_TABLE(static, admission_table, NULL, admission_record, admission_columns);

/* Far above any cache, and low enough to add. */
#define LENGTH_MAX (INT64_MAX / 2)

static const struct column result_columns[] = {
	{ COLUMN(COUNT, "id", result_record, id) },
	{ COLUMN(LABEL, "request_id", result_record, request_id) },
	{ COLUMN(LABEL, "session_id", result_record, session_id) },
	{ COLUMN(LABEL, "play_id", result_record, play_id) },
	{ COLUMN(COUNT, "turn_index", result_record, turn_index) },
	{ COLUMN(WORD, "terminal_status", result_record, status),
	  .required = true, .words = terminal_status_names },
	{ COLUMN(LABEL, "reason", result_record, reason) },
	{ COLUMN(WORD, "play_status", result_record, play_status),
	  .words = play_status_names },
	{ COLUMN(TIME, "arrival_time_ms", result_record, at.arrival_ns) },
	{ COLUMN(TIME, "retried_ms", result_record, retried_ns) },
	{ COLUMN(TIME, "encoder_ready_ms", result_record, encoder_ready_ns) },
	{ COLUMN(TIME, "tokenized_ms", result_record, tokenized_ns) },
	{ COLUMN(TIME, "frontend_ready_ms", result_record,
		 at.frontend_ready_ns) },
	{ COLUMN(TIME, "scheduler_received_ms", result_record,
		 at.received_ns) },
	{ COLUMN(TIME, "selected_ms", result_record, at.selected_ns) },
	{ COLUMN(TIME, "first_admit_ms", result_record, first_admit_ns) },
	{ COLUMN(TIME, "prefill_complete_ms", result_record,
		 at.prefill_complete_ns) },
	{ COLUMN(TIME, "prefill_admit_ms", result_record,
		 handoff.prefill_admit_ns) },
	{ COLUMN(TIME, "source_held_ms", result_record,
		 handoff.source_held_ns) },
	{ COLUMN(TIME, "destination_reserved_ms", result_record,
		 handoff.destination_reserved_ns) },
	{ COLUMN(TIME, "destination_activated_ms", result_record,
		 handoff.destination_activated_ns) },
	{ COLUMN(TIME, "source_released_ms", result_record,
		 handoff.source_released_ns) },
	{ COLUMN(TIME, "decode_admit_ms", result_record,
		 handoff.decode_admit_ns) },
	{ COLUMN(TIME, "first_token_ms", result_record, at.first_token_ns) },
	{ COLUMN(TIME, "last_token_ms", result_record, last_token_ns) },
	{ COLUMN(TIME, "terminal_time_ms", result_record, terminal_ns) },
	{ COLUMN(TIME, "ttft_ms", result_record, ttft_ns) },
	{ COLUMN(TIME, "ttst_ms", result_record, ttst_ns) },
	{ COLUMN(TIME, "itl_ms", result_record, tpot_ns) },
	{ COLUMN(TIME, "max_itl_ms", result_record, longest_gap_ns) },
	{ COLUMN(TIME, "e2e_latency_ms", result_record, latency_ns) },
	{ COLUMN(TIME, "trajectory_e2e_latency_ms", result_record,
		 play_latency_ns) },
	{ COLUMN(COUNT, "input_length", result_record, input_length),
	  .max = LENGTH_MAX },
	{ COLUMN(COUNT, "requested_output_length", result_record,
		 requested_output_length) },
	{ COLUMN(COUNT, "output_length", result_record, output_length),
	  .max = LENGTH_MAX },
	{ COLUMN(COUNT, "reused_input_tokens", result_record, reused_tokens) },
	{ COLUMN(COUNT, "first_admission_reused_input_tokens", result_record,
		 first_reused_tokens) },
	{ COLUMN(COUNT, "first_admission_g1_reused_input_tokens", result_record,
		 first_gpu_reused_tokens) },
	{ COLUMN(COUNT, "first_admission_host_reused_input_tokens",
		 result_record, first_host_reused_tokens) },
	{ COLUMN(COUNT, "first_admission_g3_reused_input_tokens", result_record,
		 first_storage_reused_tokens) },
	{ COLUMN(TIME, "load_wait_ms", result_record, load_wait_ns) },
	{ COLUMN(COUNT, "decode_reused_input_tokens", result_record,
		 decode_reused_tokens) },
	{ COLUMN(COUNT, "prefill_route_overlap_tokens", result_record,
		 prefill_route_overlap) },
	{ COLUMN(COUNT, "decode_route_overlap_tokens", result_record,
		 route_overlap) },
	{ COLUMN(COUNT, "prefill_worker_idx", result_record, prefill_worker) },
	{ COLUMN(COUNT, "decode_worker_idx", result_record, worker) },
	{ COLUMN(COUNT, "retries", result_record, retries) },
	{ COLUMN(COUNT, "admission_count", result_record, admission_count) },
	{ COLUMN(COUNT, "readmission_count", result_record,
		 readmission_count) },
	{ COLUMN(ROWS, "admission_history", result_record, admissions),
	  .table = &admission_table },
};

FLAT_TABLE(, result_table, "result", result_record, result_columns);

static bool require(int64_t value, const char *key, struct error *error)
{
	return value != UNSET ||
	       error_key(error, key, "missing from a completed request");
}

bool result_record_check(const struct result_record *result,
			 struct error *error)
{
	if (result->status != TERMINAL_COMPLETED)
		return true;
	if (!require(result->at.arrival_ns, "arrival_time_ms", error) ||
	    !require(result->input_length, "input_length", error) ||
	    !require(result->output_length, "output_length", error))
		return false;
	if (result->output_length == 0)
		return require(result->terminal_ns, "terminal_time_ms", error);
	if (!require(result->at.first_token_ns, "first_token_ms", error) ||
	    !require(result->last_token_ns, "last_token_ms", error))
		return false;
	if (result->at.first_token_ns < result->at.arrival_ns)
		return error_key(error, "first_token_ms",
				 "comes before arrival_time_ms");
	if (result->last_token_ns < result->at.first_token_ns)
		return error_key(error, "last_token_ms",
				 "comes before first_token_ms");
	return true;
}

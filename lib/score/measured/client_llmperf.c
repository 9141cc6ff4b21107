/*
 * This file reads the two files of LLMPerf's token_benchmark_ray.py: its
 * summary, whose keys are flattened with underscores, and its list of
 * individual responses. Times are in seconds.
 */
#include "score/measured/request_totals.h"

static const struct figure_rule figures[] = {
	{ "results_num_requests_started", METRIC_NUM_REQUESTS },
	{ "results_num_completed_requests", METRIC_COMPLETED_REQUESTS },
	{ "results_number_errors", METRIC_FAILED_REQUESTS },
	{ "results_mean_output_throughput_token_per_s",
	  METRIC_OUTPUT_THROUGHPUT_TOK_S },
	{ 0 },
};

/* inter_token_latency_s includes the first token, so it is not our TPOT. */
static const struct latency_rule latencies[] = {
	{ "results_ttft_s", FAMILY_TTFT, AS_SECONDS },
	{ "results_end_to_end_latency_s", FAMILY_E2E_LATENCY, AS_SECONDS },
	{ 0 },
};

static const struct statistic_spelling spelling = {
	.separator = "_",
	.percentile_prefix = "quantiles_",
	.std = "stddev",
};

static const struct setting_rule settings[] = {
	{ "model", "engine.model", AS_TEXT },
	{ "num_concurrent_requests", LOAD "concurrency" },
	{ "mean_input_tokens", "client.input_tokens.mean" },
	{ "stddev_input_tokens", "client.input_tokens.std" },
	{ "mean_output_tokens", "client.output_tokens.mean" },
	{ "stddev_output_tokens", "client.output_tokens.std" },
	{ 0 },
};

/* The summary has no totals, only their means and their rate. */
static bool derive_totals(struct measurement *measurement, const json_t *run)
{
	struct error *error = measurement->error;
	double completed =
		measurement_get(measurement, METRIC_COMPLETED_REQUESTS);
	double per_minute, input, output;

	if (!client_number_at(run, "results_num_completed_requests_per_min",
			      &per_minute, error) ||
	    !client_number_at(run, "results_number_input_tokens_mean", &input,
			      error) ||
	    !client_number_at(run, "results_number_output_tokens_mean", &output,
			      error))
		return false;
	measurement_put(measurement, METRIC_DURATION_MS,
			completed / per_minute * 60 * 1000);
	measurement_put(measurement, METRIC_TOTAL_INPUT_TOKENS,
			round(completed * input));
	measurement_put(measurement, METRIC_TOTAL_OUTPUT_TOKENS,
			round(completed * output));
	return true;
}

static bool read_summary(struct measurement *measurement, const json_t *run)
{
	if (json_at(run, "results_inter_token_latency_s_mean"))
		json_append_printf(
			measurement->warnings,
			"LLMPerf's inter-token latency includes the wait for "
			"the first token, so it is left out; its "
			"individual_responses file gives TPOT");
	return measurement_take_figures(measurement, run, figures) &&
	       measurement_take_latencies(measurement, run, latencies,
					  &spelling) &&
	       derive_totals(measurement, run) &&
	       measurement_take_settings(measurement, run, settings);
}

static bool is_summary(const json_t *run)
{
	return json_object_get(run, "results_end_to_end_latency_s_mean");
}

/* A response does not say when it was sent, so the run has no duration. */
static bool add_response(struct request_totals *totals, const json_t *response,
			 struct error *error)
{
	struct reply reply;

	request_totals_send(totals, 0);
	if (json_at(response, "error_code"))
		return true;
	if (!client_number_at(response, "number_input_tokens",
			      &reply.input_tokens, error) ||
	    !client_number_at(response, "number_output_tokens",
			      &reply.output_tokens, error) ||
	    !client_time(response, "ttft_s", 1000, &reply.ttft_ms, error) ||
	    !client_time(response, "end_to_end_latency_s", 1000,
			 &reply.e2e_latency_ms, error))
		return false;
	if (reply.ttft_ms == 0) /* no token came */
		reply.ttft_ms = NAN;
	reply_derive_tpot(&reply);
	request_totals_complete(totals, &reply);
	return true;
}

static bool is_response(const json_t *response)
{
	return json_object_get(response, "end_to_end_latency_s") &&
	       json_object_get(response, "error_code");
}

const struct client_reader llmperf_client = {
	.name = "llmperf",
	.recognises = is_summary,
	.read = read_summary,
	.recognises_request = is_response,
	.add_request = add_response,
};

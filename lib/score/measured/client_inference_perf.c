/*
 * This file reads the lifecycle reports of inference-perf, the Kubernetes
 * project's benchmark client: the summary of a whole run or of one stage, and
 * the list of requests. Times are in seconds.
 */
#include "score/measured/request_totals.h"

static const struct figure_rule figures[] = {
	{ "load_summary.count", METRIC_NUM_REQUESTS },
	{ "successes.count", METRIC_COMPLETED_REQUESTS },
	{ "failures.count", METRIC_FAILED_REQUESTS },
	{ "successes.throughput.requests_per_sec",
	  METRIC_REQUEST_THROUGHPUT_RPS },
	{ "successes.throughput.input_tokens_per_sec",
	  METRIC_INPUT_THROUGHPUT_TOK_S },
	{ "successes.throughput.output_tokens_per_sec",
	  METRIC_OUTPUT_THROUGHPUT_TOK_S },
	{ 0 },
};

#define LATENCY "successes.latency."

static const struct latency_rule latencies[] = {
	{ LATENCY "time_to_first_token", FAMILY_TTFT, AS_SECONDS },
	{ LATENCY "time_per_output_token", FAMILY_TPOT, AS_SECONDS },
	{ LATENCY "inter_token_latency", FAMILY_ITL, AS_SECONDS },
	{ LATENCY "request_latency", FAMILY_E2E_LATENCY, AS_SECONDS },
	{ 0 },
};

static const struct statistic_spelling spelling = {
	.separator = ".",
	.percentile_prefix = "",
	.std = "std",
};

/* Its "constant" load draws random gaps too, so any rate is a Poisson load. */
static const struct setting_rule open_load[] = {
	{ "load_summary.requested_rate", RATE },
	{ 0 },
};

/* A stage of fixed concurrency has a rate as well, which limits nothing. */
static const struct setting_rule closed_load[] = {
	{ "load_summary.concurrency", LOAD "concurrency" },
	{ 0 },
};

/* Every release gives the rates, but only later ones the totals. */
static void derive_totals(struct measurement *measurement)
{
	double seconds =
		measurement_get(measurement, METRIC_COMPLETED_REQUESTS) /
		measurement_get(measurement, METRIC_REQUEST_THROUGHPUT_RPS);
	double input_rate =
		measurement_get(measurement, METRIC_INPUT_THROUGHPUT_TOK_S);
	double output_rate =
		measurement_get(measurement, METRIC_OUTPUT_THROUGHPUT_TOK_S);

	measurement_put(measurement, METRIC_DURATION_MS, seconds * 1000);
	measurement_put(measurement, METRIC_TOTAL_INPUT_TOKENS,
			round(input_rate * seconds));
	measurement_put(measurement, METRIC_TOTAL_OUTPUT_TOKENS,
			round(output_rate * seconds));
}

static bool read_summary(struct measurement *measurement, const json_t *run)
{
	bool closed = json_at(run, closed_load->from);

	if (!measurement_take_figures(measurement, run, figures) ||
	    !measurement_take_latencies(measurement, run, latencies, &spelling))
		return false;
	derive_totals(measurement);
	return measurement_take_settings(measurement, run,
					 closed ? closed_load : open_load);
}

static bool is_summary(const json_t *run)
{
	return json_at(run, "load_summary") &&
	       json_at(run, "successes.latency");
}

/* Where releases keep a request's figures. Each list ends with NULL. */
static const char *const input_paths[] = {
	"info.request_metrics.text.input_tokens",
	"info.input_tokens",
	"computed_metrics.input_tokens",
	NULL,
};
static const char *const output_paths[] = {
	"info.response_metrics.output_tokens",
	"info.response_info.output_tokens",
	"info.output_tokens",
	"computed_metrics.output_tokens",
	NULL,
};
static const char *const token_time_paths[] = {
	"info.response_metrics.output_token_times",
	"info.response_info.output_token_times",
	"info.output_token_times",
	NULL,
};

/* Returns the first of the paths that the request has, or else the last. */
static const char *path_in(const json_t *request, const char *const *paths)
{
	while (paths[1] && !json_at(request, *paths))
		paths++;
	return *paths;
}

/*
 * Takes a reply's TTFT, TPOT and gaps from the times at which its tokens came.
 * Like the client, it takes a reply with one such time as not streamed.
 */
static bool take_token_times(struct request_totals *totals, struct reply *reply,
			     const json_t *request, struct error *error)
{
	const char *path = path_in(request, token_time_paths);
	const json_t *times = json_at(request, path);
	double start = json_number_at(request, "start_time");
	double end = json_number_at(request, "end_time");
	double last = start;

	if (json_array_size(times) < 2)
		return true;

	json_t *gaps = json_array();

	for (size_t i = 0; i < json_array_size(times); i++) {
		const json_t *time = json_array_get(times, i);
		double now = json_number_value(time);

		if (!json_is_number(time) || now < last || now > end) {
			json_decref(gaps);
			return error_key(
				error, path,
				"expected rising times from start_time "
				"to end_time, got %s",
				json_show(time).text);
		}
		if (i == 0)
			reply->ttft_ms = (now - start) * 1000;
		else
			json_array_append_new(gaps, json_real(now - last));
		last = now;
	}
	if (reply->output_tokens >= 2)
		reply->tpot_ms =
			(last - json_number_value(json_array_get(times, 0))) *
			1000 / (reply->output_tokens - 1);

	bool ok = chunk_gaps_add(&totals->gaps, gaps, 1000, path, error);

	json_decref(gaps);
	return ok;
}

static bool add_request(struct request_totals *totals, const json_t *request,
			struct error *error)
{
	struct reply reply;
	double start_ms, end_ms;

	if (!client_time(request, "start_time", 1000, &start_ms, error) ||
	    !client_time(request, "end_time", 1000, &end_ms, error))
		return false;
	if (!(start_ms <= end_ms))
		return error_key(error, "end_time",
				 "expected a time from start_time on");
	request_totals_send(totals, ns_from_ms(start_ms));
	totals->end_ns = max64(totals->end_ns, ns_from_ms(end_ms));
	if (json_at(request, "error"))
		return true;
	reply.e2e_latency_ms = end_ms - start_ms;
	/* The report may have been told to keep computed_metrics, not info. */
	if (!client_number_at(request, path_in(request, input_paths),
			      &reply.input_tokens, error) ||
	    !client_number_at(request, path_in(request, output_paths),
			      &reply.output_tokens, error) ||
	    !client_time(request, "computed_metrics.time_to_first_token", 1000,
			 &reply.ttft_ms, error) ||
	    !client_time(request, "computed_metrics.time_per_output_token",
			 1000, &reply.tpot_ms, error) ||
	    !take_token_times(totals, &reply, request, error))
		return false;
	request_totals_complete(totals, &reply);
	return true;
}

static bool is_request(const json_t *request)
{
	return json_at(request, "start_time") && json_at(request, "end_time") &&
	       json_object_get(request, "error") &&
	       (json_object_get(request, "info") ||
		json_object_get(request, "computed_metrics") ||
		json_at(request, "error.error_type"));
}

const struct client_reader inference_perf_client = {
	.name = "inference-perf",
	.recognises = is_summary,
	.read = read_summary,
	.recognises_request = is_request,
	.add_request = add_request,
};

/* This file reads one item of the "benchmarks" list in a GuideLLM report. */
#include <ctype.h>

#include "score/measured/client.h"

/* We warn if GuideLLM's token rate differs from ours by over this fraction. */
#define RATE_TOLERANCE 0.05

/*
 * GuideLLM's token rates are means over bursts of tokens, not totals over the
 * duration, so they are left to be derived. Before 0.4, the counts of requests
 * were outside the metrics.
 */
static const struct figure_rule figures[] = {
	{ "request_totals.total", METRIC_NUM_REQUESTS },
	{ "request_totals.successful", METRIC_COMPLETED_REQUESTS },
	{ "request_totals.errored", METRIC_FAILED_REQUESTS },
	{ "request_totals.incomplete", METRIC_INCOMPLETE_REQUESTS },
	{ "prompt_token_count.successful.total_sum", METRIC_TOTAL_INPUT_TOKENS,
	  AS_COUNT },
	{ "output_token_count.successful.total_sum", METRIC_TOTAL_OUTPUT_TOKENS,
	  AS_COUNT },
	{ "duration", METRIC_DURATION_MS, AS_SECONDS },
	{ 0 },
};

/* time_per_output_token_ms includes the first token, so it is not our TPOT. */
static const struct latency_rule latencies[] = {
	{ "time_to_first_token_ms", FAMILY_TTFT },
	{ "inter_token_latency_ms", FAMILY_TPOT },
	{ "request_latency", FAMILY_E2E_LATENCY, AS_SECONDS },
	{ 0 },
};

static const struct setting_rule settings[] = {
	{ "worker.backend_model", "engine.model", AS_TEXT },
	{ "config.backend.model", "engine.model", AS_TEXT },
	{ 0 },
};

static const struct setting_rule strategy_settings[] = {
	{ "type_", LOAD "type", AS_WORD },
	{ "max_concurrency", LOAD "concurrency" },
	{ "streams", LOAD "concurrency" },
	{ "rate", RATE },
	{ 0 },
};

static const struct setting_rule data_settings[] = {
	{ "prompt_tokens", "client.input_tokens.mean" },
	{ "prompt_tokens_stdev", "client.input_tokens.std" },
	{ "prompt_tokens_min", "client.input_tokens.min" },
	{ "prompt_tokens_max", "client.input_tokens.max" },
	{ "prefix_tokens", "client.input_tokens.prefix" },
	{ "output_tokens", "client.output_tokens.mean" },
	{ "output_tokens_stdev", "client.output_tokens.std" },
	{ "output_tokens_min", "client.output_tokens.min" },
	{ "output_tokens_max", "client.output_tokens.max" },
	{ 0 },
};

static bool take_metrics(struct measurement *measurement, const json_t *metrics)
{
	static const struct statistic_spelling spelling = {
		.separator = ".successful.",
		.percentile_prefix = "percentiles.",
		.std = "std_dev",
	};

	return measurement_take_latencies(measurement, metrics, latencies,
					  &spelling) &&
	       measurement_take_figures(measurement, metrics, figures);
}

/*
 * Takes the lengths from the --data option. GuideLLM keeps it as text:
 * "a=1,b=2", JSON, or Python's repr() of either. So this looks for each name
 * that is followed by a number.
 */
static bool take_data(struct measurement *measurement, const char *text)
{
	json_t *data = json_object();

	for (const char *at = text; *at;) {
		const char *key = at;
		size_t length = strspn(key, "abcdefghijklmnopqrstuvwxyz_");

		at += length;

		const char *value = at + strspn(at, "\\'\":= ");

		if (length && value > at && isdigit((unsigned char)*value))
			json_object_setn_new(
				data, key, length,
				json_finite_or_null(strtod(value, NULL)));
		if (*at)
			at++;
	}

	bool ok = measurement_take_settings(measurement, data, data_settings);

	json_decref(data);
	return ok;
}

static bool take_strategy(struct measurement *measurement,
			  const json_t *strategy)
{
	const char *type = json_text_at(strategy, "type_");

	if (strcmp(type, "synchronous") == 0)
		json_put_at(measurement->config, LOAD "concurrency",
			    json_integer(1));
	if (strcmp(type, "throughput") == 0)
		json_put_at(measurement->config, RATE, json_string("inf"));
	return measurement_take_settings(measurement, strategy,
					 strategy_settings) ||
	       error_under(measurement->error, "strategy");
}

static void warn_of_rate(struct measurement *measurement, const json_t *run)
{
	double theirs = json_number_at(
		run, "metrics.output_tokens_per_second.successful.mean");
	double ours = measurement_get(measurement, METRIC_TOTAL_OUTPUT_TOKENS) /
		      measurement_get(measurement, METRIC_DURATION_MS) * 1000;

	if (fabs(theirs - ours) > RATE_TOLERANCE * ours)
		json_append_printf(
			measurement->warnings,
			"GuideLLM says %.1f output tokens a second; its tokens "
			"over its duration give the %.1f shown here",
			theirs, ours);
}

static bool read_guidellm(struct measurement *measurement, const json_t *run)
{
	/* Later releases keep their settings under "config". */
	bool recent = json_at(run, "config");
	const char *strategy = recent ? "config.strategy" : "args.strategy";
	const char *data =
		recent ? "config.requests.data" : "request_loader.data";

	if (!take_metrics(measurement, json_at(run, "metrics")))
		return error_under(measurement->error, "metrics");
	if (!measurement_take_figures(measurement, run, figures))
		return false;
	warn_of_rate(measurement, run);
	return measurement_take_settings(measurement, run, settings) &&
	       take_strategy(measurement, json_at(run, strategy)) &&
	       take_data(measurement, json_text_at(run, data));
}

void guidellm_share_data(json_t *report)
{
	const json_t *data = json_at(report, "config.spec.data");
	const json_t *runs = json_at(report, "benchmarks");

	for (size_t i = 0; data && i < json_array_size(runs); i++) {
		json_t *loader =
			json_at(json_array_get(runs, i), "config.requests");
		struct buffer text = { 0 };

		if (!json_is_object(loader))
			continue;
		json_write(&text, data, JSON_LINE);
		json_put(loader, "data", json_take_text(&text));
	}
}

static bool is_guidellm(const json_t *run)
{
	return json_at(run, "metrics.request_latency.successful");
}

const struct client_reader guidellm_client = {
	.name = "guidellm",
	.recognises = is_guidellm,
	.read = read_guidellm,
};

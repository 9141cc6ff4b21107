#include "score/render/rows.h"

#include <stdio.h>

#include "record/engine_spec.h"
#include "score/metrics/bottleneck.h"
#include "score/metrics/report.h"
#include "score/render/sheet.h"

/* Sets the figure at prefix + name, unless it is not finite. */
static void put(json_t *row, const char *prefix, const char *name, double value)
{
	struct buffer key = { 0 };

	if (!isfinite(value))
		return;
	buffer_printf(&key, "%s%s", prefix, name);
	json_put(row, buffer_string(&key), json_real(value));
	buffer_release(&key);
}

/*
 * Returns the source of the run's timing in words. Where its roles differ, the
 * least trustworthy one counts.
 */
static json_t *timing_of(const json_t *report)
{
	static const struct {
		const char *source, *words;
	} sources[] = {
		{ "fixed", "fixed" },
		{ "polynomial", "polynomial" },
		{ "roofline", "roofline (SOL)" },
		{ "borrowed_fit", "fitted, partly borrowed" },
		{ "measured_fit", "fitted" },
	};
	const json_t *provenance =
		json_at(report, "metrics.prediction_provenance");

	for (size_t i = 0; i < COUNT_OF(sources); i++)
		for (size_t role = 0; role < ROLES; role++)
			if (strcmp(json_text_at(json_at(provenance,
							role_names[role]),
						"timing_source"),
				   sources[i].source) == 0)
				return json_string(sources[i].words);
	return json_null();
}

/* Returns the label with marks such as "(failed)" and "(baseline)". */
static json_t *marked_label(const json_t *report)
{
	struct buffer text = { 0 };

	if (!report_completed(report))
		buffer_puts(&text, "(failed) ");
	else if (json_at(report, "misses"))
		buffer_puts(&text, "(misses) ");
	if (json_is_true(json_at(report, "too_close_to_call")))
		buffer_puts(&text, "(tied) ");
	buffer_puts(&text, json_text_at(report, "label"));
	if (json_is_true(json_at(report, "baseline")))
		buffer_puts(&text, " (baseline)");
	return json_take_text(&text);
}

static void put_identity(json_t *row, const json_t *report)
{
	static const char *const keys[] = {
		"rank",	    "label",  "source", "status", "group",
		"baseline", "client", "file",	"pareto", "too_close_to_call",
		"used_gpus"
	};
	struct buffer reason = { 0 };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_at(report, keys[i]))
			json_object_set(row, keys[i], json_at(report, keys[i]));
	json_put(row, "run", marked_label(report));
	json_put(row, "timing", timing_of(report));
	json_put(row, "bottleneck", bottleneck_name(report));
	report_describe_misses(&reason, report);
	if (reason.length)
		json_put(row, "reason", json_take_text(&reason));
	buffer_release(&reason);
}

/*
 * Adds the derived figures. In a comparison, a user's speed comes from TPOT,
 * because clients agree on TPOT but not on what they call that speed.
 */
static void put_rates(json_t *row, const json_t *report)
{
	put(row, "", "score", json_number_at(report, "score"));
	put(row, "", "output_tok_s_per_gpu",
	    json_number_at(row, "output_throughput_tok_s") /
		    json_number_at(row, "used_gpus"));
	put(row, "", "output_tok_s_per_user",
	    json_at(report, "group")
		    ? 1000 / json_number_at(row, "mean_tpot_ms")
		    : json_number_at(row,
				     "mean_output_token_throughput_per_user"));
	put(row, "", "sla_attainment", report_attainment(report));
}

static void put_range(json_t *row, const char *name, const json_t *range)
{
	const json_t *low = json_array_get(range, 0);
	const json_t *high = json_array_get(range, 1);

	if (!json_is_number(low) || !json_is_number(high))
		return;
	put(row, LOW, name, json_number_value(low));
	put(row, HIGH, name, json_number_value(high));
}

/* Adds the differences from the baseline and the error ranges. */
static void put_annotations(json_t *row, const json_t *report)
{
	const char *name;
	json_t *value;

	json_object_foreach(json_at(report, "versus"), name, value)
		if (json_is_number(value))
			put(row, VERSUS, name, json_number_value(value));
	json_object_foreach(json_at(report, "ranges"), name, value)
		put_range(row, name, value);
}

static json_t *row_of(const json_t *report)
{
	static const char *const always[] = {
		"num_requests", "completed_requests", "failed_requests",
		"rejected_requests", "gsm8k_accuracy"
	};
	json_t *metrics = json_at(report, "metrics");
	json_t *row =
		report_completed(report) ? json_copy(metrics) : json_object();

	for (size_t i = 0; i < COUNT_OF(always); i++)
		put(row, "", always[i], json_number_at(metrics, always[i]));
	put(row, "", "completed_ratio",
	    json_number_at(row, "completed_requests") /
		    json_number_at(row, "num_requests"));
	put_identity(row, report);
	if (report_completed(report)) {
		put_rates(row, report);
		put_annotations(row, report);
	}
	return row;
}

/*
 * Adds the differences from the baseline of the derived figures. A report's own
 * "versus" covers only its metrics.
 */
static void compare(json_t *row, const json_t *baseline)
{
	static const char *const derived[] = { "output_tok_s_per_gpu",
					       "output_tok_s_per_user" };

	for (size_t i = 0; row != baseline && i < COUNT_OF(derived); i++)
		put(row, VERSUS, derived[i],
		    json_number_at(row, derived[i]) /
				    json_number_at(baseline, derived[i]) -
			    1);
}

json_t *rows_of_reports(const json_t *reports, size_t count)
{
	json_t *rows = json_array();
	json_t *baselines = json_object();

	for (size_t i = 0; i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);
		bool is_baseline = json_is_true(json_at(report, "baseline"));
		json_t *row = i < count || is_baseline ? row_of(report) : NULL;

		if (i < count)
			json_array_append(rows, row);
		if (is_baseline)
			json_put(baselines, json_text_at(row, "group"),
				 json_incref(row));
		json_decref(row);
	}
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);

		compare(row,
			json_object_get(baselines, json_text_at(row, "group")));
	}
	json_decref(baselines);
	return rows;
}

json_t *rows_of_latencies(const json_t *row)
{
	static const char *const statistics[] = {
		"mean", "median", "p90", "p99", "max", LOW "mean", HIGH "mean"
	};
	static const char *const latencies[][2] = {
		{ "ttft", "TTFT, first token" },
		{ "tpot", "TPOT, per output token" },
		{ "itl", "ITL, between tokens" },
		{ "e2e_latency", "End to end" },
	};
	json_t *rows = json_array();

	for (size_t i = 0; i < COUNT_OF(latencies); i++) {
		json_t *latency = json_pack("{s:s}", "name", latencies[i][1]);

		for (size_t j = 0; j < COUNT_OF(statistics); j++) {
			char key[64];

			snprintf(key, sizeof(key), "%s_%s_ms", statistics[j],
				 latencies[i][0]);
			put(latency, "", statistics[j],
			    json_number_at(row, key));
		}
		if (json_object_size(latency) > 1)
			json_array_append(rows, latency);
		json_decref(latency);
	}
	return rows;
}

json_t *rows_of_stages(const json_t *row)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < TTFT_STAGES; i++) {
		double ms = json_number_at(row, ttft_stages[i].key);
		double share = ms / json_number_at(row, "mean_ttft_ms");

		if (ms > 0 && isfinite(share))
			json_array_append_new(
				rows, json_pack("{s:s, s:f, s:f}", "name",
						ttft_stages[i].title, "ms", ms,
						"share", share));
	}
	return rows;
}

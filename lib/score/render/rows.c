#include "score/render/rows.h"

#include <stdio.h>

#include "record/engine_spec.h"
#include "record/what_if.h"
#include "score/decision/why.h"
#include "score/metrics/bottleneck.h"
#include "score/metrics/chunks.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"

const char *row_key_text(struct row_key key)
{
	return key.metric == METRIC_NONE ? key.name : metric_key(key.metric);
}

struct annotation_key annotation_key(const char *prefix, const char *key)
{
	struct annotation_key joined;

	snprintf(joined.text, sizeof(joined.text), "%s%s", prefix, key);
	return joined;
}

double row_annotation(const json_t *row, const char *prefix, const char *key)
{
	return json_number_at(row, annotation_key(prefix, key).text);
}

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
		report_metric_json(report, METRIC_PREDICTION_PROVENANCE);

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
	if (report_is_robust(report) && json_number_at(report, "rank") > 1)
		buffer_puts(&text, "(robust) ");
	buffer_puts(&text, json_text_at(report, "label"));
	if (json_is_true(json_at(report, "baseline")))
		buffer_puts(&text, " (baseline)");
	return json_take_text(&text);
}

/* Returns a report's warnings as one text, or null if it has none. */
static json_t *warnings_of(const json_t *report)
{
	const json_t *warnings = json_at(report, "warnings");
	struct buffer text = { 0 };

	for (size_t i = 0; i < json_array_size(warnings); i++) {
		const char *warning =
			json_string_value(json_array_get(warnings, i));

		if (warning)
			buffer_printf(&text, "%s%s", text.length ? " | " : "",
				      warning);
	}
	return text.length ? json_take_text(&text) : json_null();
}

static void put_identity(json_t *row, const json_t *report)
{
	static const char *const keys[] = { "rank",	  "label",
					    "source",	  "status",
					    "group",	  "baseline",
					    "client",	  "file",
					    "pareto",	  "too_close_to_call",
					    "used_gpus",  "fleet",
					    "fleet_rank", "scenario" };
	struct buffer reason = { 0 };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_at(report, keys[i]))
			json_object_set(row, keys[i], json_at(report, keys[i]));
	if (what_if_of(report).resized)
		json_put(row, "resized", json_true());
	json_put(row, "run", marked_label(report));
	json_put(row, "timing", timing_of(report));
	json_put(row, "bottleneck", bottleneck_name(report));
	json_put(row, "warnings", warnings_of(report));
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
	double per_user = metrics_user_speed(row);
	double gpus = metric_get(row, METRIC_MEAN_GPUS);

	if (isnan(gpus))
		gpus = json_number_at(row, "used_gpus");
	if (json_at(report, "group"))
		per_user = 1000 / metric_get(row, METRIC_MEAN_TPOT_MS);
	put(row, "", "score", json_number_at(report, "score"));
	put(row, "", ROW_TOKENS_PER_GPU,
	    metric_get(row, METRIC_OUTPUT_THROUGHPUT_TOK_S) / gpus);
	put(row, "", ROW_TOKENS_PER_USER, per_user);
	put(row, "", ROW_SLA_ATTAINMENT, report_attainment(report));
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

json_t *row_of_report(const json_t *report)
{
	/* These are all that a failed run's row keeps of its metrics. */
	static const enum metric always[] = {
		METRIC_NUM_REQUESTS,	METRIC_COMPLETED_REQUESTS,
		METRIC_FAILED_REQUESTS, METRIC_REJECTED_REQUESTS,
		METRIC_GSM8K_ACCURACY,
	};
	json_t *metrics = json_at(report, "metrics");
	json_t *row =
		report_completed(report) ? json_copy(metrics) : json_object();

	for (size_t i = 0; i < COUNT_OF(always); i++)
		put(row, "", metric_key(always[i]),
		    metric_get(metrics, always[i]));
	put(row, "", ROW_COMPLETED_SHARE,
	    metric_get(row, METRIC_COMPLETED_REQUESTS) /
		    metric_get(row, METRIC_NUM_REQUESTS));
	put_identity(row, report);
	if (report_completed(report)) {
		put_rates(row, report);
		put_annotations(row, report);
	}
	return row;
}

void row_set_holds(json_t *row, bool holds)
{
	json_put(row, "tone", json_string(holds ? "holds" : "misses"));
}

/*
 * Adds the differences from the baseline of the derived figures. A report's own
 * "versus" covers only its metrics.
 */
static void compare(json_t *row, const json_t *baseline)
{
	static const char *const derived[] = { ROW_TOKENS_PER_GPU,
					       ROW_TOKENS_PER_USER };

	for (size_t i = 0; row != baseline && i < COUNT_OF(derived); i++)
		put(row, VERSUS, derived[i],
		    json_number_at(row, derived[i]) /
				    json_number_at(baseline, derived[i]) -
			    1);
}

json_t *rows_of_reports(const json_t *reports, int target)
{
	json_t *rows = json_array();
	json_t *baselines = json_object();

	for (size_t i = 0; i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);
		json_t *row = row_of_report(report);
		struct buffer why = { 0 };

		if (target != UNSET)
			why_it_lost(&why, report, json_array_get(reports, 0),
				    target);
		if (why.length)
			json_put(row, "why", json_take_text(&why));
		json_array_append(rows, row);
		if (json_is_true(json_at(report, "baseline")))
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

/* Returns a row of one latency's statistics, with their ranges. */
static json_t *latency_row(const json_t *row, enum metric_family family)
{
	static const enum metric_statistic shown[] = {
		STATISTIC_MEAN, STATISTIC_MEDIAN, STATISTIC_P90, STATISTIC_P99,
		STATISTIC_MAX
	};
	const struct metric_info *mean =
		metric_info(METRIC_OF(family, STATISTIC_MEAN));
	json_t *latency = json_pack("{s:s}", "name", mean->title);

	for (size_t i = 0; i < COUNT_OF(shown); i++) {
		const char *name = metric_statistic_name(shown[i]);
		enum metric metric = METRIC_OF(family, shown[i]);

		put(latency, "", name, metric_get(row, metric));
		put(latency, LOW, name,
		    row_annotation(row, LOW, metric_key(metric)));
		put(latency, HIGH, name,
		    row_annotation(row, HIGH, metric_key(metric)));
	}
	return latency;
}

json_t *rows_of_latencies(const json_t *row)
{
	static const enum metric_family families[] = {
		FAMILY_TTFT,	   FAMILY_TPOT,	       FAMILY_ITL,
		FAMILY_CHUNK_GAP,  FAMILY_LONGEST_ITL, FAMILY_E2E_LATENCY,
		FAMILY_TRAJECTORY,
	};
	json_t *rows = json_array();

	for (size_t i = 0; i < COUNT_OF(families); i++) {
		json_t *latency = latency_row(row, families[i]);

		if (json_object_size(latency) > 1) /* it has more than a name */
			json_array_append(rows, latency);
		json_decref(latency);
	}
	return rows;
}

json_t *rows_of_stages(const json_t *row)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < TTFT_STAGES; i++) {
		enum metric stage = metric_of_stage(i);
		double ms = metric_get(row, stage);
		double share = ms / metric_get(row, METRIC_MEAN_TTFT_MS);

		if (ms > 0 && isfinite(share))
			json_array_append_new(
				rows, json_pack("{s:s, s:f, s:f}", "name",
						metric_info(stage)->title, "ms",
						ms, "share", share));
	}
	return rows;
}

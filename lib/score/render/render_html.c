/*
 * This file fills in share/templates/report.html with the page and the runs as
 * JSON. The template's scripts build the tables and charts from that.
 */
#include "score/render/render.h"

#include "base/number.h"
#include "base/text.h"
#include "io/data_path.h"
#include "io/input.h"
#include "record/goal.h"
#include "score/metrics/bottleneck.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/render/facts.h"
#include "score/render/page.h"
#include "score/render/rows.h"

enum {
	CHART_DIGITS = 5
};

/* The latencies that have a chart, under the names that charts.js uses. */
static const struct {
	const char *name;
	enum metric_family family;
} latencies[] = {
	{ "ttft", FAMILY_TTFT },
	{ "tpot", FAMILY_TPOT },
	{ "itl", FAMILY_ITL },
	{ "longest_itl", FAMILY_LONGEST_ITL },
	{ "e2e_latency", FAMILY_E2E_LATENCY },
	{ "trajectory", FAMILY_TRAJECTORY },
};

/* The points of such a chart, from left to right. */
static const enum metric_statistic statistics[] = {
	STATISTIC_MIN, STATISTIC_MEDIAN, STATISTIC_P75, STATISTIC_P90,
	STATISTIC_P95, STATISTIC_P99,	 STATISTIC_MAX,
};

/* Rounds a figure for the charts. Full precision would double a large page. */
static json_t *plotted(double value)
{
	if (isnan(value))
		return json_null();
	return json_finite_or_null(number_shortened(value, CHART_DIGITS));
}

static json_t *percentiles_of(const json_t *row)
{
	json_t *percentiles = json_object();

	for (size_t i = 0; i < COUNT_OF(latencies); i++) {
		json_t *values = json_array();

		for (size_t j = 0; j < COUNT_OF(statistics); j++) {
			enum metric metric =
				METRIC_OF(latencies[i].family, statistics[j]);

			json_array_append_new(values,
					      plotted(metric_get(row, metric)));
		}
		json_put(percentiles, latencies[i].name, values);
	}
	return percentiles;
}

static void copy_value(json_t *run, const json_t *row, const char *key)
{
	if (json_at(row, key))
		json_object_set(run, key, json_at(row, key));
}

static void copy_figure(json_t *run, const json_t *row, const char *key)
{
	if (json_at(row, key))
		json_put(run, key, plotted(json_number_at(row, key)));
}

static void copy_with_range(json_t *run, const json_t *row, const char *key)
{
	copy_figure(run, row, key);
	copy_figure(run, row, annotation_key(LOW, key).text);
	copy_figure(run, row, annotation_key(HIGH, key).text);
}

/* The stages of TTFT that a page charts. */
struct stages {
	enum metric items[TTFT_STAGES];
	size_t count;
};

/* A stage that no run has, such as the wait for a load of KV, is left out. */
static struct stages stages_of(const json_t *rows)
{
	struct stages stages = { 0 };

	for (size_t i = 0; i < TTFT_STAGES; i++) {
		bool any = false;

		for (size_t j = 0; j < json_array_size(rows) && !any; j++)
			any = metric_get_json(json_array_get(rows, j),
					      metric_of_stage(i));
		if (any)
			stages.items[stages.count++] = metric_of_stage(i);
	}
	return stages;
}

/* Returns what the charts need to know of one run. */
/* Returns the lowest attainment under a scenario that a run fails, or NAN. */
static double attainment_under_scenario(const json_t *report)
{
	double least = NAN;
	json_t *scenario, *miss;
	size_t i, j;

	json_array_foreach(json_at(report, "misses"), i, scenario)
		json_array_foreach(json_at(scenario, "misses"), j, miss)
			if (ends_with(json_text_at(miss, "metric"),
				      ROW_SLA_ATTAINMENT))
				least = fmin(least,
					     json_number_at(miss, "value"));
	return least;
}

static json_t *run_of(const json_t *report, const json_t *row,
		      const struct stages *charted)
{
	static const char *const keys[] = { "rank",	  "label",     "source",
					    "status",	  "reason",    "group",
					    "baseline",	  "client",    "file",
					    "bottleneck", "used_gpus", "fleet",
					    "why" };
	json_t *stages = json_array();
	struct buffer limit = { 0 };

	for (size_t i = 0; i < charted->count; i++)
		json_array_append_new(
			stages, plotted(metric_get(row, charted->items[i])));
	bottleneck_explain(&limit, report);

	json_t *run = alloc_checked(
		json_pack("{s:o, s:o, s:o, s:O*, s:O*, s:O*, s:O*}", "stages",
			  stages, "percentiles", percentiles_of(row), "limit",
			  json_take_text(&limit), "load",
			  json_at(report, "config.traffic.load"), "sla",
			  json_at(report, "config.evaluation.sla"), "warnings",
			  json_at(report, "warnings"), "series",
			  json_at(report, "series")));

	if (report_is_compared(report))
		json_object_set(run, "compared",
				json_at(report, "search.compared"));
	if (report_is_searched(report))
		json_put(run, "settings", report_settings(report));
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		copy_value(run, row, keys[i]);
	copy_value(run, row, metric_key(METRIC_KV_CAPACITY_TOKENS));
	copy_figure(run, row, metric_key(METRIC_REQUEST_THROUGHPUT_RPS));
	copy_figure(run, row, metric_key(METRIC_OUTPUT_THROUGHPUT_TOK_S));
	copy_figure(run, row, metric_key(METRIC_COST_PER_HOUR));
	copy_figure(run, row, metric_key(METRIC_MEAN_GPUS));
	copy_figure(run, row, ROW_SLA_ATTAINMENT);
	if (json_at(row, ROW_SLA_ATTAINMENT))
		json_put(run, "share_in_sla",
			 json_string(figure_text(report_attainment(report),
						 CELL_SHARE)
					     .text));
	if (report_only_fails_scenario(report) &&
	    !isnan(attainment_under_scenario(report)))
		json_put(run, "attainment_under_scenario",
			 json_real(attainment_under_scenario(report)));
	copy_figure(run, row, ROW_TOKENS_PER_GPU);
	copy_figure(run, row, ROW_TOKENS_PER_USER);
	copy_with_range(run, row, metric_key(METRIC_MEAN_TTFT_MS));
	copy_with_range(run, row, metric_key(METRIC_MEAN_TPOT_MS));
	return run;
}

static json_t *data_of(const struct answer *answer)
{
	json_t *rows = rows_of_reports(answer->reports, answer->target);
	struct stages stages = stages_of(rows);
	json_t *data = alloc_checked(
		json_pack("{s:o, s:[], s:[], s:[]}", "page",
			  page_full(answer, answer->reports, rows), "stages",
			  "statistics", "runs"));

	if (answer->target != UNSET)
		json_put(data, "target",
			 json_string(target_names[answer->target]));
	for (size_t i = 0; i < stages.count; i++)
		json_append_printf(json_at(data, "stages"), "%s",
				   metric_info(stages.items[i])->title);
	for (size_t i = 0; i < COUNT_OF(statistics); i++)
		json_append_printf(json_at(data, "statistics"), "%s",
				   metric_statistic_name(statistics[i]));
	for (size_t i = 0; i < json_array_size(rows); i++)
		json_array_append_new(json_at(data, "runs"),
				      run_of(json_array_get(answer->reports, i),
					     json_array_get(rows, i), &stages));
	json_decref(rows);
	return data;
}

/*
 * Appends the JSON with each '<' escaped, so that no text can end the script
 * element that holds it.
 */
static void put_data(struct buffer *out, const struct answer *answer)
{
	json_t *data = data_of(answer);
	struct buffer text = { 0 };

	json_write(&text, data, JSON_LINE);
	for (const char *at = buffer_string(&text); *at;) {
		size_t length = strcspn(at, "<");

		buffer_add(out, at, length);
		at += length;
		if (*at == '<') {
			buffer_puts(out, "\\u003c");
			at++;
		}
	}
	buffer_release(&text);
	json_decref(data);
}

static bool put_template(struct buffer *out, const char *name,
			 struct error *error)
{
	struct arena arena = { 0 };
	const char *path = data_path_find("templates", name, &arena, error);
	bool ok = path && input_read_file(path, out, error);

	arena_release(&arena);
	return ok;
}

/*
 * Appends the text, with the JSON in place of {{data}} and the template of that
 * name in place of {{NAME.EXT}}. Overwrites parts of the text.
 */
static bool fill_in(struct buffer *out, char *text, const struct answer *answer,
		    struct error *error)
{
	for (char *open, *close;
	     (open = strstr(text, "{{")) && (close = strstr(open, "}}"));
	     text = close + 2) {
		const char *name = open + 2;

		buffer_add(out, text, (size_t)(open - text));
		*close = '\0';
		if (strcmp(name, "data") == 0)
			put_data(out, answer);
		else if (!strchr(name, '.'))
			return error_fail(error,
					  "templates/report.html: {{%s}} is "
					  "neither {{data}} nor a file",
					  name);
		else if (!put_template(out, name, error))
			return false;
	}
	buffer_puts(out, text);
	return true;
}

bool render_html(struct buffer *out, const struct answer *answer,
		 struct error *error)
{
	struct buffer frame = { 0 };
	size_t start = out->length;
	bool ok = put_template(&frame, "report.html", error) &&
		  fill_in(out, (char *)buffer_string(&frame), answer, error);

	if (!ok)
		out->length = start;
	buffer_release(&frame);
	return ok;
}

#include "report/report.h"

#include <string.h>

#include "base/table.h"
#include "record/engine.h"

enum {
	PAGE_WIDTH = 79
};

/* NAN for a figure that is null or missing. */
static double figure(const json_t *object, const char *path)
{
	const json_t *value = json_at(object, path);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Three digits or more, which is all that a prediction is good for. */
static struct grouped rounded(double value)
{
	if (isnan(value))
		return (struct grouped){ "-" };
	if (value > 0 && value < 0.1)
		return number_grouped(value, value < 0.001 ? 6 : 4);
	return number_grouped(value, (value < 100) + (value < 10));
}

static struct grouped whole(double value)
{
	return isnan(value) ? rounded(value) : number_grouped(value, 0);
}

static void add_figure(struct table *table, double value)
{
	table_cell(table, "%s", rounded(value).text);
}

/* Of roles that differ, the least trustworthy. */
static const char *timing_of(const json_t *report)
{
	static const char *const sources[][2] = {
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
				   sources[i][0]) == 0)
				return sources[i][1];
	return "";
}

struct fleet {
	struct grouped gpus;
	const char *hardware;
	char layout[160];
};

static struct fleet fleet_of(const json_t *engine, enum role_kind role)
{
	const json_t *worker =
		json_at(json_at(engine, "workers"), role_names[role]);
	const json_t *sizes =
		role == ROLE_ENCODER ? worker : json_at(worker, "parallelism");
	double replicas = figure(sizes, "replicas");
	double tensor = figure(sizes, "tensor");
	double ranks = fmax(1, figure(sizes, "attention_data"));
	double stages = fmax(1, figure(sizes, "pipeline"));
	struct fleet fleet = {
		whole(replicas * tensor * ranks * stages),
		json_text_at(json_at(worker, "hardware") ? worker : engine,
			     "hardware")
	};

	snprintf(fleet.layout, sizeof(fleet.layout),
		 "%.24s x TP %.24s%s%.24s%s%.24s", whole(replicas).text,
		 whole(tensor).text, ranks > 1 ? " x DP " : "",
		 ranks > 1 ? whole(ranks).text : "", stages > 1 ? " x PP " : "",
		 stages > 1 ? whole(stages).text : "");
	return fleet;
}

static void add_deployment(struct table *table, const json_t *report)
{
	const json_t *engine = json_at(report, "config.engine");
	const json_t *workers = json_at(engine, "workers");
	const char *model = json_text_at(engine, "model");
	const char *backend = json_text_at(engine, "backend");
	struct fleet fleet = fleet_of(engine, ROLE_AGGREGATED);

	if (json_object_size(workers) <= 1) {
		table_cell(table, "%s on %s x %s (%s, %s)", model,
			   fleet.gpus.text, fleet.hardware, backend,
			   fleet.layout);
		table_end_row(table);
		return;
	}
	table_cell(table, "%s on %s GPUs (%s)", model,
		   whole(figure(report, "used_gpus")).text, backend);
	table_end_row(table);
	for (enum role_kind role = 0; role < ROLES; role++) {
		if (!json_at(workers, role_names[role]))
			continue;
		fleet = fleet_of(engine, role);
		table_cell(table, "  %-10s  %s x %s (%s)", role_names[role],
			   fleet.gpus.text, fleet.hardware, fleet.layout);
		table_end_row(table);
	}
}

static void render_heading(struct buffer *out, const json_t *report)
{
	const json_t *metrics = json_at(report, "metrics");
	struct table table = { 0 };

	add_deployment(&table, report);
	table_cell(
		&table,
		"Simulated with %s timing: %s of %s requests completed in %s s",
		timing_of(report),
		whole(figure(metrics, "completed_requests")).text,
		whole(figure(metrics, "num_requests")).text,
		rounded(figure(metrics, "duration_ms") / 1000).text);
	table_end_row(&table);
	table_finish(&table, out, "");
}

static void render_latencies(struct buffer *out, const json_t *metrics)
{
	static const char *const statistics[] = { "mean", "median", "p90",
						  "p99", "max" };
	static const char *const rows[][2] = {
		{ "ttft", "TTFT, first token" },
		{ "tpot", "TPOT, per output token" },
		{ "itl", "ITL, between tokens" },
		{ "e2e_latency", "End to end" },
	};
	struct table table = { 0 };

	table_row(&table, "Latency, ms|mean|median|p90|p99|max");
	for (size_t row = 0; row < COUNT_OF(rows); row++) {
		table_cell(&table, "  %s", rows[row][1]);
		for (size_t i = 0; i < COUNT_OF(statistics); i++) {
			char key[64];

			snprintf(key, sizeof(key), "%s_%s_ms", statistics[i],
				 rows[row][0]);
			add_figure(&table, figure(metrics, key));
		}
		table_end_row(&table);
	}
	buffer_puts(out, "\n");
	table_finish(&table, out, "");
}

static void render_stages(struct buffer *out, const json_t *metrics)
{
	double ttft_ms = figure(metrics, "mean_ttft_ms");
	struct table table = { 0 };

	if (!(ttft_ms > 0) || isnan(figure(metrics, "mean_frontend_ms")))
		return;
	table_row(&table, "Mean TTFT by stage|ms|share");
	for (size_t i = 0; i < TTFT_STAGES; i++) {
		double ms = figure(metrics, ttft_stages[i].key);

		if (!(ms > 0))
			continue;
		table_cell(&table, "  %s", ttft_stages[i].title);
		add_figure(&table, ms);
		table_cell(&table, "%.0f%%", 100 * ms / ttft_ms);
		table_end_row(&table);
	}
	buffer_puts(out, "\n");
	table_finish(&table, out, "");
}

static void render_rates(struct buffer *out, const json_t *metrics)
{
	double tokens = figure(metrics, "output_throughput_tok_s");
	double good = figure(metrics, "goodput_completed_requests");

	buffer_printf(out,
		      "\nThroughput    %s requests/s, %s output tokens/s\n",
		      rounded(figure(metrics, "request_throughput_rps")).text,
		      rounded(tokens).text);
	buffer_printf(
		out,
		"              %s tokens/s for each GPU, %s for each user\n",
		rounded(tokens / figure(metrics, "total_gpus")).text,
		rounded(figure(metrics,
			       "mean_output_token_throughput_per_user"))
			.text);
	if (!isnan(good))
		buffer_printf(
			out,
			"Goodput       %s requests/s, %s output tokens/s; %s%% "
			"meet the SLA\n",
			rounded(figure(metrics,
				       "goodput_request_throughput_rps"))
				.text,
			rounded(figure(metrics,
				       "goodput_output_throughput_tok_s"))
				.text,
			number_grouped(
				100 * good / figure(metrics, "num_requests"), 1)
				.text);
	buffer_printf(out,
		      "Prefix reuse  %.1f%% at first admission, %.1f%% at any; "
		      "%s preemptions\n",
		      100 * figure(metrics,
				   "first_admission_prefix_cache_reused_ratio"),
		      100 * figure(metrics, "prefix_cache_reused_ratio"),
		      whole(figure(metrics, "preemptions")).text);
	buffer_printf(out, "GPU time      %s hours, %s%% busy\n",
		      rounded(figure(metrics, "gpu_hours")).text,
		      whole(100 * figure(metrics, "gpu_busy_ratio")).text);
}

/* Wraps at spaces, under the start of the text. */
static void render_warning(struct buffer *out, const char *lead,
			   const char *text)
{
	size_t indent = strlen(lead);
	size_t column = indent;

	buffer_puts(out, lead);
	while (*text) {
		size_t length = 0;

		while ((unsigned char)text[length] > ' ')
			length++;
		if (column > indent && column + 1 + length > PAGE_WIDTH) {
			buffer_printf(out, "\n%*s", (int)indent, "");
			column = indent;
		}
		buffer_printf(out, " %.*s", (int)length, text);
		column += 1 + length;
		text += length + (text[length] != '\0');
	}
	buffer_puts(out, "\n");
}

static bool has_warning(const json_t *report, const json_t *warning)
{
	const json_t *warnings = json_at(report, "warnings");

	for (size_t i = 0; i < json_array_size(warnings); i++)
		if (json_equal(json_array_get(warnings, i), warning))
			return true;
	return false;
}

static bool is_common(const json_t *reports, const json_t *warning)
{
	for (size_t i = 0; i < json_array_size(reports); i++)
		if (!has_warning(json_array_get(reports, i), warning))
			return false;
	return true;
}

/* A warning that every report has is shown once; the others, by rank. */
static void render_warnings(struct buffer *out, const json_t *reports)
{
	size_t start = out->length;

	for (size_t rank = 0; rank < json_array_size(reports); rank++) {
		const json_t *warnings =
			json_at(json_array_get(reports, rank), "warnings");

		for (size_t i = 0; i < json_array_size(warnings); i++) {
			const json_t *warning = json_array_get(warnings, i);
			bool common = is_common(reports, warning);
			char lead[48] = "warning:";

			if (!json_is_string(warning) || (common && rank > 0))
				continue;
			if (!common)
				snprintf(lead, sizeof(lead),
					 "warning, #%zu:", rank + 1);
			buffer_add(out, "\n", out->length == start);
			render_warning(out, lead, json_string_value(warning));
		}
	}
}

static void render_one(struct buffer *out, const json_t *report)
{
	const json_t *metrics = json_at(report, "metrics");

	render_heading(out, report);
	if (!report_is_feasible(report))
		return;
	render_latencies(out, metrics);
	render_stages(out, metrics);
	render_rates(out, metrics);
}

static void render_several(struct buffer *out, const json_t *reports)
{
	struct table table = { .left = 1 << 1 | 1 << 9 };

	buffer_puts(out, "Simulated runs, by output tokens/s; latencies are "
			 "means in ms\n\n");
	table_row(&table, "#|run|GPUs|completed|tokens/s|per GPU|TTFT|TPOT|end "
			  "to end|timing");
	for (size_t i = 0; i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);
		const json_t *metrics = json_at(report, "metrics");
		double tokens = figure(metrics, "output_throughput_tok_s");

		table_cell(&table, "%zu", i + 1);
		table_cell(&table, "%s", json_text_at(report, "label"));
		table_cell(&table, "%s",
			   whole(figure(report, "used_gpus")).text);
		table_cell(&table, "%s/%s",
			   whole(figure(metrics, "completed_requests")).text,
			   whole(figure(metrics, "num_requests")).text);
		add_figure(&table, tokens);
		add_figure(&table, tokens / figure(report, "used_gpus"));
		add_figure(&table, figure(metrics, "mean_ttft_ms"));
		add_figure(&table, figure(metrics, "mean_tpot_ms"));
		add_figure(&table, figure(metrics, "mean_e2e_latency_ms"));
		table_cell(&table, "%s", timing_of(report));
		table_end_row(&table);
	}
	table_finish(&table, out, "");
}

void reports_render(struct buffer *out, const json_t *reports)
{
	if (json_array_size(reports) == 1)
		render_one(out, json_array_get(reports, 0));
	else
		render_several(out, reports);
	render_warnings(out, reports);
}

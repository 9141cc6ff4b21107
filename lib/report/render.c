#include "report/answer.h"

#include <string.h>

#include "base/table.h"
#include "record/engine.h"
#include "report/ranking.h"

enum {
	PAGE_WIDTH = 79
};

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
	double replicas = json_number_at(sizes, "replicas");
	double tensor = json_number_at(sizes, "tensor");
	double ranks = fmax(1, json_number_at(sizes, "attention_data"));
	double stages = fmax(1, json_number_at(sizes, "pipeline"));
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
		   whole(json_number_at(report, "used_gpus")).text, backend);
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
		whole(json_number_at(metrics, "completed_requests")).text,
		whole(json_number_at(metrics, "num_requests")).text,
		rounded(json_number_at(metrics, "duration_ms") / 1000).text);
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
			add_figure(&table, json_number_at(metrics, key));
		}
		table_end_row(&table);
	}
	buffer_puts(out, "\n");
	table_finish(&table, out, "");
}

static void render_stages(struct buffer *out, const json_t *metrics)
{
	double ttft_ms = json_number_at(metrics, "mean_ttft_ms");
	struct table table = { 0 };

	if (!(ttft_ms > 0) ||
	    isnan(json_number_at(metrics, "mean_frontend_ms")))
		return;
	table_row(&table, "Mean TTFT by stage|ms|share");
	for (size_t i = 0; i < TTFT_STAGES; i++) {
		double ms = json_number_at(metrics, ttft_stages[i].key);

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
	double tokens = json_number_at(metrics, "output_throughput_tok_s");
	double good = json_number_at(metrics, "goodput_completed_requests");

	buffer_printf(
		out, "\nThroughput    %s requests/s, %s output tokens/s\n",
		rounded(json_number_at(metrics, "request_throughput_rps")).text,
		rounded(tokens).text);
	buffer_printf(
		out,
		"              %s tokens/s for each GPU, %s for each user\n",
		rounded(tokens / json_number_at(metrics, "total_gpus")).text,
		rounded(json_number_at(metrics,
				       "mean_output_token_throughput_per_user"))
			.text);
	if (!isnan(good))
		buffer_printf(
			out,
			"Goodput       %s requests/s, %s output tokens/s; %s%% "
			"meet the SLA\n",
			rounded(json_number_at(
					metrics,
					"goodput_request_throughput_rps"))
				.text,
			rounded(json_number_at(
					metrics,
					"goodput_output_throughput_tok_s"))
				.text,
			number_grouped(
				100 * good /
					json_number_at(metrics, "num_requests"),
				1)
				.text);
	buffer_printf(
		out,
		"Prefix reuse  %.1f%% at first admission, %.1f%% at any; "
		"%s preemptions\n",
		100 * json_number_at(
			      metrics,
			      "first_admission_prefix_cache_reused_ratio"),
		100 * json_number_at(metrics, "prefix_cache_reused_ratio"),
		whole(json_number_at(metrics, "preemptions")).text);
	buffer_printf(
		out, "GPU time      %s hours, %s%% busy\n",
		rounded(json_number_at(metrics, "gpu_hours")).text,
		whole(100 * json_number_at(metrics, "gpu_busy_ratio")).text);
	if (json_at(metrics, "cost_per_hour"))
		buffer_printf(
			out,
			"Cost          %s an hour, %s for a million output "
			"tokens\n",
			rounded(json_number_at(metrics, "cost_per_hour")).text,
			rounded(json_number_at(
					metrics,
					"cost_per_million_output_tokens"))
				.text);
	if (!json_at(metrics, "capacity_rps"))
		return;
	buffer_printf(out, "Capacity      %s requests/s",
		      rounded(json_number_at(metrics, "capacity_rps")).text);
	if (json_at(metrics, "capacity_speedup"))
		buffer_printf(
			out, ", %s times the trace's pace",
			rounded(json_number_at(metrics, "capacity_speedup"))
				.text);
	buffer_printf(out, "; limited by %s\n",
		      json_text_at(metrics, "capacity_limit"));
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
	if (!report_completed(report))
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
		double tokens =
			json_number_at(metrics, "output_throughput_tok_s");

		table_cell(&table, "%zu", i + 1);
		table_cell(&table, "%s%s",
			   json_at(report, "misses") ? "(misses) " : "",
			   json_text_at(report, "label"));
		table_cell(&table, "%s",
			   whole(json_number_at(report, "used_gpus")).text);
		table_cell(&table, "%s/%s",
			   whole(json_number_at(metrics, "completed_requests"))
				   .text,
			   whole(json_number_at(metrics, "num_requests")).text);
		add_figure(&table, tokens);
		add_figure(&table,
			   tokens / json_number_at(report, "used_gpus"));
		add_figure(&table, json_number_at(metrics, "mean_ttft_ms"));
		add_figure(&table, json_number_at(metrics, "mean_tpot_ms"));
		add_figure(&table,
			   json_number_at(metrics, "mean_e2e_latency_ms"));
		table_cell(&table, "%s", timing_of(report));
		table_end_row(&table);
	}
	table_finish(&table, out, "");
}

static void add_candidate(struct table *table, const json_t *report,
			  bool capacity)
{
	const json_t *metrics = json_at(report, "metrics");
	double tokens = json_number_at(metrics, "output_throughput_tok_s");

	table_cell(table, "%s", whole(json_number_at(report, "rank")).text);
	add_figure(table, fabs(json_number_at(report, "score")));
	table_cell(table, "%s",
		   whole(json_number_at(report, "used_gpus")).text);
	add_figure(table, json_number_at(metrics,
					 capacity ? "capacity_rps"
						  : "request_throughput_rps"));
	add_figure(table, tokens / json_number_at(report, "used_gpus"));
	add_figure(table,
		   json_number_at(metrics,
				  "mean_output_token_throughput_per_user"));
	add_figure(table, json_number_at(metrics, "mean_ttft_ms"));
	add_figure(table, json_number_at(metrics, "mean_tpot_ms"));
	table_cell(table, "%s%s",
		   report_is_feasible(report) ? ""
		   : report_completed(report) ? "(misses) "
					      : "(failed) ",
		   json_text_at(report, "label"));
	table_end_row(table);
}

static void render_ranking(struct buffer *out, const struct answer *answer,
			   const json_t *shown)
{
	bool capacity =
		json_at(json_array_get(shown, 0), "metrics.capacity_limit");
	struct table table = { .left = 1 << 8 };
	size_t feasible = 0;

	for (size_t i = 0; i < json_array_size(answer->reports); i++)
		feasible +=
			report_is_feasible(json_array_get(answer->reports, i));
	buffer_printf(out,
		      "Simulated candidates, by %s: %zu of %zu qualify. "
		      "Latencies are means in ms\n\n",
		      target_names[answer->target], feasible,
		      json_array_size(answer->reports));
	table_row(&table, capacity ? "#|score|GPUs|capacity/s|tokens/s/GPU|per "
				     "user|TTFT|TPOT|candidate"
				   : "#|score|GPUs|requests/s|tokens/s/GPU|per "
				     "user|TTFT|TPOT|candidate");
	for (size_t i = 0; i < json_array_size(shown); i++)
		add_candidate(&table, json_array_get(shown, i), capacity);
	table_finish(&table, out, "");
	if (!feasible)
		return;
	buffer_puts(out, "\nFirst is ");
	add_deployment(&table, json_array_get(shown, 0));
	table_finish(&table, out, "");
}

static void render_skipped(struct buffer *out, const json_t *skipped)
{
	struct table table = { .left = 1 << 1 };

	for (size_t i = 0; i < json_array_size(skipped); i++) {
		table_cell(&table, "%s skipped:",
			   whole(json_number_at(json_array_get(skipped, i),
						"count"))
				   .text);
		table_cell(&table, "%s",
			   json_text_at(json_array_get(skipped, i), "reason"));
		table_end_row(&table);
	}
	buffer_add(out, "\n", json_array_size(skipped) > 0);
	table_finish(&table, out, "");
}

void answer_render(struct buffer *out, const struct answer *answer)
{
	json_t *shown = json_array();

	for (size_t i = 0, count = answer_shown(answer); i < count; i++)
		json_array_append(shown, json_array_get(answer->reports, i));
	if (json_array_size(answer->reports) == 1)
		render_one(out, json_array_get(shown, 0));
	else if (answer->target != UNSET)
		render_ranking(out, answer, shown);
	else
		render_several(out, shown);
	render_skipped(out, answer->skipped);
	render_warnings(out, shown);
	json_decref(shown);
}

#include "report/answer.h"

#include "report/ranking.h"
#include "report/render.h"
#include "report/sheet.h"

enum {
	USUAL_TOP = 10
};

const char *const format_names[] = { "table",	 "json", "csv",
				     "markdown", "html", NULL };

bool answer_is_comparison(const struct answer *answer)
{
	return json_at(json_array_get(answer->reports, 0), "group");
}

size_t answer_listed(const struct answer *answer)
{
	size_t count = json_array_size(answer->reports);

	return answer->top && answer->top < count ? answer->top : count;
}

size_t answer_shown(const struct answer *answer)
{
	size_t count = answer_listed(answer);
	size_t front = 0;

	if (answer->top || answer_is_comparison(answer))
		return count;
	while (json_is_true(
		json_at(json_array_get(answer->reports, front), "pareto")))
		front++;
	if (front)
		return front;
	return answer->target == UNSET || count < USUAL_TOP ? count : USUAL_TOP;
}

static json_t *or_null(json_t *value)
{
	return value ? json_incref(value) : json_null();
}

static json_t *candidate_of(const json_t *report, size_t rank, size_t saved)
{
	struct buffer reason = { 0 };
	const json_t *metrics = json_at(report, "metrics");
	double paid_gpus = json_number_at(metrics, "gpu_hours") /
			   (json_number_at(metrics, "duration_ms") / 3.6e6);

	report_describe_misses(&reason, report);
	buffer_puts(&reason, json_text_at(metrics, "diagnostic"));

	json_t *candidate = json_pack(
		"{s:o, s:I, s:o, s:o, s:s?, s:o, s:o, s:o?, s:{s:o, s:o}, s:o, "
		"s:o, s:o, s:O*, s:O*}",
		"candidate_id", json_sprintf("candidate-%06zu", rank), "rank",
		(json_int_t)rank, "label", or_null(json_at(report, "label")),
		"status", or_null(json_at(report, "status")), "reason",
		reason.length ? buffer_string(&reason) : NULL, "used_gpus",
		or_null(json_at(report, "used_gpus")), "score",
		or_null(json_at(report, "score")), "config_path",
		rank <= saved ? json_sprintf(RECOMMENDATION_FILE, rank) : NULL,
		"objectives", "throughput_per_gpu",
		json_figure(json_number_at(metrics, "output_throughput_tok_s") /
			    paid_gpus),
		"throughput_per_user",
		or_null(json_at(metrics,
				"mean_output_token_throughput_per_user")),
		"config", or_null(json_at(report, "config")), "metrics",
		or_null(json_at(report, "metrics")), "warnings",
		or_null(json_at(report, "warnings")), "ranges",
		json_at(report, "ranges"), "too_close_to_call",
		json_at(report, "too_close_to_call"));

	buffer_release(&reason);
	return alloc_checked(candidate);
}

static void count_as(json_t *counts, const char *key, json_int_t count)
{
	json_put(
		counts, key,
		json_integer(json_integer_value(json_at(counts, key)) + count));
}

void answer_write_json(struct buffer *out, const struct answer *answer,
		       size_t saved)
{
	json_t *candidates = json_array();
	json_t *view = json_array();
	json_t *counts = json_pack("{s:i, s:i, s:i, s:i}", "feasible", 0,
				   "infeasible", 0, "failed", 0, "skipped", 0);

	for (size_t i = 0; i < json_array_size(answer->reports); i++) {
		json_t *candidate = candidate_of(
			json_array_get(answer->reports, i), i + 1, saved);

		count_as(counts, json_text_at(candidate, "status"), 1);
		if (i < saved)
			json_array_append(view,
					  json_at(candidate, "candidate_id"));
		json_array_append_new(candidates, candidate);
	}
	for (size_t i = 0; i < json_array_size(answer->skipped); i++)
		count_as(counts, "skipped",
			 json_integer_value(json_at(
				 json_array_get(answer->skipped, i), "count")));

	json_t *file = json_pack(
		"{s:i, s:s, s:o, s:O, s:{s:o}, s:o}", "schema_version", 1,
		"target",
		target_names[answer->target == UNSET ? TARGET_THROUGHPUT
						     : answer->target],
		"counts", counts, "skipped", answer->skipped, "views",
		answer->target == TARGET_PARETO ? "pareto_front" : "top_n",
		view, "candidates", candidates);

	json_write(out, file, JSON_INDENTED);
	buffer_puts(out, "\n");
	json_decref(file);
}

void answer_write_csv(struct buffer *out, const struct answer *answer,
		      size_t saved)
{
	static const char *const columns[] = {
		"candidate_id", "rank",	 "label",	"status", "reason",
		"used_gpus",	"score", "config_path", NULL
	};
	json_t *rows = json_array();

	for (size_t i = 0; i < json_array_size(answer->reports); i++) {
		json_t *row = candidate_of(json_array_get(answer->reports, i),
					   i + 1, saved);

		json_object_update_missing(row, json_at(row, "metrics"));
		json_array_append_new(rows, row);
	}
	sheet_write_csv(out, rows, columns, NULL);
	json_decref(rows);
}

static void write_lines(struct buffer *out, const struct answer *answer)
{
	for (size_t i = 0, count = answer_listed(answer); i < count; i++)
		json_write_line(out, json_array_get(answer->reports, i));
}

bool answer_write(struct buffer *out, const struct answer *answer,
		  enum format format, struct error *error)
{
	switch (format) {
	case FORMAT_TABLE:
		render_terminal(out, answer);
		break;
	case FORMAT_JSON:
		write_lines(out, answer);
		break;
	case FORMAT_CSV:
		render_csv(out, answer);
		break;
	case FORMAT_MARKDOWN:
		render_markdown(out, answer);
		break;
	case FORMAT_HTML:
		return render_html(out, answer, error);
	}
	return true;
}

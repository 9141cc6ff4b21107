#include "report/answer.h"

#include "base/csv.h"
#include "report/ranking.h"

enum {
	USUAL_TOP = 10
};

size_t answer_shown(const struct answer *answer)
{
	size_t count = json_array_size(answer->reports);
	size_t front = 0;

	while (json_is_true(
		json_at(json_array_get(answer->reports, front), "pareto")))
		front++;

	size_t wanted = answer->top		  ? answer->top
			: front			  ? front
			: answer->target == UNSET ? count
						  : USUAL_TOP;

	return wanted < count ? wanted : count;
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
		"s:o, s:o}",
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
		or_null(json_at(report, "warnings")));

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

static void put_cell(struct buffer *out, const json_t *value)
{
	if (json_is_string(value))
		csv_put_text(out, json_string_value(value));
	else if (json_is_number(value))
		json_write(out, value, JSON_LINE);
}

/* Of all the reports, in the order in which they first appear. */
static json_t *metric_names(const json_t *reports)
{
	json_t *names = json_object();
	const char *name;
	json_t *value;

	for (size_t i = 0; i < json_array_size(reports); i++)
		json_object_foreach(
			json_at(json_array_get(reports, i), "metrics"), name,
			value)
			if (json_is_number(value) &&
			    !json_object_get(names, name))
				json_put(names, name, json_null());
	return names;
}

void answer_write_csv(struct buffer *out, const struct answer *answer,
		      size_t saved)
{
	static const char *const columns[] = { "candidate_id", "rank",
					       "label",	       "status",
					       "reason",       "used_gpus",
					       "score",	       "config_path" };
	json_t *names = metric_names(answer->reports);
	const char *name;
	json_t *unused;

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		buffer_printf(out, "%s%s", i ? "," : "", columns[i]);
	json_object_foreach(names, name, unused) {
		buffer_puts(out, ",");
		csv_put_text(out, name);
	}
	for (size_t row = 0; row < json_array_size(answer->reports); row++) {
		json_t *candidate = candidate_of(
			json_array_get(answer->reports, row), row + 1, saved);

		for (size_t i = 0; i < COUNT_OF(columns); i++) {
			buffer_puts(out, i ? "," : "\n");
			put_cell(out, json_at(candidate, columns[i]));
		}
		json_object_foreach(names, name, unused) {
			buffer_puts(out, ",");
			put_cell(out,
				 json_object_get(json_at(candidate, "metrics"),
						 name));
		}
		json_decref(candidate);
	}
	buffer_puts(out, "\n");
	json_decref(names);
}

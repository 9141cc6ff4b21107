#include "score/recommendation.h"

#include "record/goal.h"
#include "score/metrics/chunks.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/derived.h"
#include "score/ranking/scenario_ranking.h"
#include "score/render/sheet.h"

static void copy_member(json_t *to, const json_t *from, const char *key)
{
	json_put(to, key, json_or_null(json_at(from, key)));
}

/* Returns why the candidate failed or does not qualify, or else null. */
static json_t *reason_of(const json_t *report)
{
	struct buffer reason = { 0 };

	report_describe_misses(&reason, report);
	buffer_puts(&reason, json_text_at(json_at(report, "metrics"),
					  metric_key(METRIC_DIAGNOSTIC)));
	return reason.length ? json_take_text(&reason) : json_null();
}

static json_t *objectives_of(const json_t *report)
{
	const json_t *metrics = json_at(report, "metrics");
	double tokens = metric_get(metrics, METRIC_OUTPUT_THROUGHPUT_TOK_S);
	json_t *objectives = json_object();

	json_put(objectives, "throughput_per_gpu",
		 json_finite_or_null(tokens / report_paid_gpus(report)));
	json_put(objectives, "throughput_per_user",
		 json_finite_or_null(metrics_user_speed(metrics)));
	return objectives;
}

static json_t *candidate_of(const json_t *report, size_t rank, size_t saved)
{
	json_t *candidate = json_object();

	json_put(candidate, "candidate_id",
		 json_sprintf("candidate-%06zu", rank));
	json_put(candidate, "rank", json_integer((json_int_t)rank));
	copy_member(candidate, report, "label");
	copy_member(candidate, report, "status");
	json_put(candidate, "reason", reason_of(report));
	copy_member(candidate, report, "used_gpus");
	copy_member(candidate, report, "score");
	json_put(candidate, "config_path",
		 rank <= saved ? json_sprintf(RECOMMENDATION_FILE, rank)
			       : json_null());
	if (rank > saved && report_is_robust(report))
		json_put(candidate, "config_path", json_string(ROBUST_FILE));
	json_put(candidate, "objectives", objectives_of(report));
	copy_member(candidate, report, "config");
	copy_member(candidate, report, "metrics");
	copy_member(candidate, report, "warnings");
	if (report_is_compared(report))
		json_put(candidate, "compared",
			 json_incref(json_at(report, "search.compared")));
	if (json_at(report, "search.slack"))
		copy_member(candidate, json_at(report, "search"), "slack");
	if (json_at(report, "search.slow_end"))
		copy_member(candidate, json_at(report, "search"), "slow_end");
	if (json_at(report, "search.headroom"))
		copy_member(candidate, json_at(report, "search"), "headroom");
	if (report_is_unprotected(report))
		copy_member(candidate, report, "best_without_survive");
	if (json_at(report, "ranges"))
		copy_member(candidate, report, "ranges");
	if (json_at(report, "too_close_to_call"))
		copy_member(candidate, report, "too_close_to_call");
	return candidate;
}

static json_t *outcome_of(const json_t *run)
{
	json_t *outcome = json_object();

	copy_member(outcome, run, "scenario");
	copy_member(outcome, json_at(run, "what_if"), "kind");
	json_put(outcome, "resized", json_boolean(report_is_resized(run)));
	copy_member(outcome, run, "status");
	json_put(outcome, "reason", reason_of(run));
	copy_member(outcome, run, "used_gpus");
	copy_member(outcome, run, "config");
	copy_member(outcome, run, "metrics");
	return outcome;
}

void recommendation_put_scenarios(json_t *object, const json_t *report,
				  const struct answer *answer)
{
	bool is_first = report == json_array_get(answer->reports, 0);
	json_t *run;
	size_t i;

	json_array_foreach(answer->scenarios, i, run)
		if (run_is_of(run, report) ||
		    (is_first && report_is_resized(run) &&
		     scenario_run_concerns(run, report)))
			json_append_under(object, "scenarios", outcome_of(run));
}

static void put_count(json_t *counts, const char *key, size_t count)
{
	json_put(counts, key, json_integer((json_int_t)count));
}

static json_t *counts_of(const struct answer *answer)
{
	static const char *const statuses[] = { "feasible", "infeasible",
						"failed" };
	const struct effort *effort = &answer->tally.effort;
	json_t *counts = json_object();

	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		put_count(counts, statuses[i],
			  answer_count(answer, statuses[i]));
	put_count(counts, "skipped", answer_skipped(answer));
	if (effort->ruled_out || effort->timed_out)
		json_object_update_new(counts, effort_json(effort));
	return counts;
}

void recommendation_write_json(struct buffer *out, const struct answer *answer,
			       size_t saved)
{
	json_t *candidates = json_array();
	json_t *view = json_array();
	json_t *counts = counts_of(answer);

	for (size_t i = 0; i < json_array_size(answer->reports); i++) {
		json_t *candidate = candidate_of(
			json_array_get(answer->reports, i), i + 1, saved);

		recommendation_put_scenarios(
			candidate, json_array_get(answer->reports, i), answer);
		if (i < saved)
			json_array_append(view,
					  json_at(candidate, "candidate_id"));
		json_array_append_new(candidates, candidate);
	}

	int target =
		answer->target == UNSET ? TARGET_THROUGHPUT : answer->target;
	const char *view_name =
		target == TARGET_PARETO ? "pareto_front" : "top_n";
	json_t *file =
		json_pack("{s:i, s:s, s:o, s:O, s:{s:o}, s:o}",
			  "schema_version", 1, "target", target_names[target],
			  "counts", counts, "skipped", answer->skipped, "views",
			  view_name, view, "candidates", candidates);

	json_write(out, file, JSON_INDENTED);
	buffer_puts(out, "\n");
	json_decref(file);
}

void recommendation_write_csv(struct buffer *out, const struct answer *answer,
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

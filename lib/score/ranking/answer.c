#include "score/ranking/answer.h"

#include <string.h>

#include "base/number.h"
#include "record/goal.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/derived.h"
#include "score/ranking/labels.h"
#include "score/ranking/scenario_ranking.h"

enum {
	USUAL_TOP = 10
};

bool answer_is_comparison(const struct answer *answer)
{
	return json_at(json_array_get(answer->reports, 0), "group");
}

static bool is_always_shown(const json_t *report)
{
	return report_is_compared(report) || report_is_robust(report) ||
	       report_is_unprotected(report);
}

/* Appends a copy of a report, with the rank that its place gives it. */
static void add_choice(struct answer *choices, json_t *report)
{
	json_t *copy = json_copy(report);
	json_int_t rank = (json_int_t)json_array_size(choices->reports) + 1;

	json_put(copy, "rank", json_integer(rank));
	if (choices->by_fleet && json_at(copy, "fleet_rank"))
		json_put(copy, "fleet_rank", json_integer(rank));
	json_array_append_new(choices->reports, copy);
}

struct answer answer_of_choices(const struct answer *answer)
{
	struct answer choices = *answer;

	if (answer_is_comparison(answer)) {
		json_incref(choices.reports);
		return choices;
	}
	choices.reports = json_array();
	choices.by_fleet =
		!answer->all && candidates_differ_in_fleet(answer->reports);
	for (size_t i = 0; i < json_array_size(answer->reports); i++) {
		json_t *report = json_array_get(answer->reports, i);
		bool is_repeat = choices.by_fleet &&
				 report_is_proposed(report) &&
				 !json_at(report, "fleet_rank");
		bool is_late = answer->top && !is_always_shown(report) &&
			       json_array_size(choices.reports) >= answer->top;

		if (is_repeat || is_late)
			tally_add_run(&choices.tally,
				      json_text_at(report, "status"));
		else
			add_choice(&choices, report);
		if (is_late && !is_repeat)
			choices.is_cut = true;
	}
	if (choices.by_fleet)
		reports_label(choices.reports);
	return choices;
}

json_t *answer_with_scenarios(const struct answer *answer)
{
	json_t *derived = json_object();
	json_t *all = json_array();
	json_t *report;
	size_t i, next = 0;

	json_array_foreach(answer->scenarios, i, report)
		derived_add(derived, report);

	json_t *runs = derived_list(derived, answer->reports);

	json_array_foreach(answer->reports, i, report) {
		json_array_append(all, report);
		while (next < json_array_size(runs) &&
		       run_is_of(json_array_get(runs, next), report))
			json_array_append(all, json_array_get(runs, next++));
	}
	for (; next < json_array_size(runs); next++) {
		report = json_array_get(runs, next);
		if (!answer->top || !report_is_searched(report) ||
		    report_is_resized(report) ||
		    report_is_best_under_scenario(report))
			json_array_append(all, report);
	}
	json_decref(runs);
	json_decref(derived);
	return all;
}

size_t answer_count(const struct answer *answer, const char *status)
{
	size_t count = tally_runs(&answer->tally, status);

	for (size_t i = 0; i < json_array_size(answer->reports); i++) {
		const json_t *report = json_array_get(answer->reports, i);

		if (strcmp(json_text_at(report, "status"), status) == 0)
			count++;
	}
	return count;
}

size_t answer_run_count(const struct answer *answer)
{
	const struct tally *tally = &answer->tally;

	return json_array_size(answer->reports) + tally->feasible +
	       tally->infeasible + tally->failed;
}

size_t answer_skipped(const struct answer *answer)
{
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(answer->skipped); i++)
		count += tally_count_at(json_array_get(answer->skipped, i),
					"count");
	return count;
}

size_t answer_leaders(const struct answer *answer)
{
	size_t count = json_array_size(answer->reports);
	size_t front = 0;

	if (answer->top || answer_is_comparison(answer))
		return count;
	while (json_is_true(
		json_at(json_array_get(answer->reports, front), "pareto")))
		front++;
	if (front)
		return front;
	if (answer->target != UNSET && count > USUAL_TOP)
		return USUAL_TOP;
	return count;
}

static const char *gpu_type_at(const json_t *reports, size_t index)
{
	return json_text_at(json_array_get(reports, index),
			    "config.engine.hardware");
}

/* Returns whether a report is the first to qualify on its type of GPU. */
static bool leads_its_gpu_type(const json_t *reports, size_t index)
{
	if (!report_is_feasible(json_array_get(reports, index)))
		return false;
	for (size_t i = 0; i < index; i++)
		if (strcmp(gpu_type_at(reports, i),
			   gpu_type_at(reports, index)) == 0)
			return false;
	return true;
}

json_t *answer_shown(const struct answer *answer)
{
	size_t leaders = answer_leaders(answer);
	json_t *shown = json_array();

	for (size_t i = 0; i < json_array_size(answer->reports); i++) {
		json_t *report = json_array_get(answer->reports, i);

		if (i < leaders || is_always_shown(report) ||
		    (answer->target != TARGET_PARETO &&
		     leads_its_gpu_type(answer->reports, i)))
			json_array_append(shown, report);
	}
	return shown;
}

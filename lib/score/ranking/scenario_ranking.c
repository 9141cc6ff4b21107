#include "score/ranking/scenario_ranking.h"

#include "record/fleet.h"
#include "record/goal.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/derived.h"
#include "score/ranking/order.h"

#define BEST_MARK "best_under_scenario"

/*
 * Each shard replays its own first fleets under the scenarios. Only this many
 * of a merge's first are sure to be among those of one whole search too.
 */
enum {
	SURE_FINALISTS = 3
};

bool report_is_best_under_scenario(const json_t *report)
{
	return json_is_true(json_at(report, BEST_MARK));
}

bool scenario_run_concerns(const json_t *run, const json_t *base)
{
	if (!report_is_searched(base))
		return reports_share_base(run, base);
	return json_equal(json_at(run, "search.id"),
			  json_at(base, "search.id"));
}

static void write_verdict(const struct contender *contender)
{
	json_t *report = contender->report;
	struct buffer label = { 0 };

	contender_write_verdict(contender);
	json_put(report, "rank", json_null());
	json_object_del(report, BEST_MARK);
	fleet_describe(&label, json_at(report, "config"));
	if (report_is_resized(report))
		buffer_puts(&label, ", sized anew");
	if (json_at(report, "scenario"))
		buffer_printf(&label, ": %s", json_text_at(report, "scenario"));
	json_put(report, "label", json_take_text(&label));
}

static bool is_of_finalist(const json_t *run, const json_t *ranked)
{
	json_t *base;
	size_t i;

	json_array_foreach(ranked, i, base) {
		double place = json_number_at(base, "fleet_rank");

		if (!report_is_feasible(base) || place > SURE_FINALISTS)
			break;
		if (!isnan(place) && reports_share_base(run, base))
			return true;
	}
	return false;
}

/*
 * A finalist's run under a scenario does not show that it would still survive
 * what it must. A fleet that is sized anew has been tried under both at once.
 */
static bool yields_to_resized(const json_t *run, int target)
{
	return json_array_size(json_at(run, "search.constraints.survive")) &&
	       !json_is_true(json_at(run, "what_if.must_survive")) &&
	       target != UNSET && target_seeks_least((enum target)target);
}

/* Returns whether the set lacked the run's question and scenario; adds them. */
static bool is_first_of_scenario(json_t *seen, const json_t *run)
{
	const char *question =
		report_is_searched(run) ? "search.id" : "what_if.base";
	struct buffer key = { 0 };

	buffer_printf(&key, "%s\n%s", json_text_at(run, question),
		      json_text_at(run, "scenario"));

	bool is_first = !json_object_get(seen, buffer_string(&key));

	json_put(seen, buffer_string(&key), json_true());
	buffer_release(&key);
	return is_first;
}

/* Marks the best runs, and takes the resized ones that lose off the list. */
static void mark_best(json_t *list, struct contenders runs,
		      const json_t *ranked, int target)
{
	bool *is_outdone = xcalloc(runs.count, sizeof(*is_outdone));
	json_t *has_best = json_object();
	json_t *has_resized = json_object();

	contenders_sort_by_score(runs);
	for (size_t i = 0; i < runs.count; i++) {
		json_t *run = runs.items[i].report;

		if (report_is_resized(run))
			is_outdone[runs.items[i].position] =
				!is_first_of_scenario(has_resized, run);
		else if (!is_of_finalist(run, ranked) ||
			 yields_to_resized(run, target))
			continue;
		if (report_is_feasible(run) &&
		    is_first_of_scenario(has_best, run))
			json_put(run, BEST_MARK, json_true());
	}
	for (size_t i = runs.count; i--;)
		if (is_outdone[i])
			json_array_remove(list, i);
	json_decref(has_resized);
	json_decref(has_best);
	free(is_outdone);
}

json_t *scenarios_rank(const json_t *ranked, const struct criteria *criteria,
		       struct error *error)
{
	json_t *list = derived_list(criteria->derived, ranked);
	struct contenders runs;
	bool ok = contenders_judge(&runs, list, criteria, error);

	for (size_t i = 0; ok && i < runs.count; i++)
		write_verdict(&runs.items[i]);
	if (ok && runs.count)
		mark_best(list, runs, ranked, criteria->target);
	contenders_release(&runs);
	if (ok)
		return list;
	json_decref(list);
	return NULL;
}

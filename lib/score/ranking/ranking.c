#include "score/ranking/ranking.h"

#include "record/fleet.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/labels.h"
#include "score/ranking/order.h"

/* These warnings are about one ranking, so the next one removes them. */
#define BUDGET_WARNING "the GPU budget binds"
#define PART_WARNING \
	"this may be only a part of the search: its last line never came"
#define PIXELS_WARNING "it shrinks images more than another candidate"
#define UNRANKED_WARNING "its file lacks the figures to rank it"

/*
 * Returns whether a contender is within the prediction's margin of error of the
 * leader. Only simulated runs have a margin, and the wider of the two counts.
 */
static bool is_too_close(const struct contender *first,
			 const struct contender *other)
{
	double own = json_number_at(first->report, "margin");
	double others = json_number_at(other->report, "margin");
	double best = first->verdict.score;
	double gap = best - other->verdict.score;

	if (other->verdict.standing != STANDING_QUALIFIES || isnan(own) ||
	    isnan(others))
		return false;
	/* GPUs and prices are certain, but what breaks their tie is not. */
	if (target_seeks_least(first->verdict.target)) {
		if (gap > 0)
			return false;
		best = first->verdict.goodput_rps;
		gap = best - other->verdict.goodput_rps;
	}
	return gap <= fmax(own, others) * fabs(best);
}

/* Returns whether the set lacked the contender's fleet, and adds it. */
static bool is_new_fleet(json_t *fleets, const struct contender *contender)
{
	if (!contender->fleet.length)
		return true;
	if (json_object_get(fleets, contender->fleet.data))
		return false;
	json_put(fleets, contender->fleet.data, json_true());
	return true;
}

static void mark_too_close(struct contenders contenders)
{
	const struct contender *first = contenders.items;
	json_t *fleets = json_object();

	for (size_t i = 0; i < contenders.count; i++) {
		const struct contender *other = &contenders.items[i];

		if (!is_new_fleet(fleets, other) || other == first ||
		    !is_too_close(first, other))
			continue;
		json_put(first->report, "too_close_to_call", json_true());
		json_put(other->report, "too_close_to_call", json_true());
	}
	json_decref(fleets);
}

/* Names each candidate's fleet, and numbers those that stand for theirs. */
static void mark_fleets(struct contenders contenders)
{
	json_t *fleets = json_object();
	json_t *front = json_object();
	json_int_t rows = 0;

	for (size_t i = 0; i < contenders.count; i++) {
		const struct contender *contender = &contenders.items[i];
		json_t *report = contender->report;
		struct buffer name = { 0 };
		bool has_row = true;

		if (contender->is_proposed) {
			has_row = is_new_fleet(fleets, contender);
			if (contender_extends_front(contender, front) ||
			    report_is_robust(report) ||
			    report_is_unprotected(report))
				has_row = true;
		}
		if (has_row)
			rows++;
		if (!report_is_searched(report))
			continue;
		fleet_describe(&name, json_at(report, "config"));
		json_put(report, "fleet", json_take_text(&name));
		if (has_row)
			json_put(report, "fleet_rank", json_integer(rows));
	}
	json_decref(fleets);
	json_decref(front);
}

static void warn_unranked(const struct contender *contender)
{
	const char *cure = "";

	if (isnan(contender->verdict.figures.gpus))
		cure = "; --gpus after the file gives its GPUs";
	json_append_printf(json_at(contender->report, "warnings"),
			   UNRANKED_WARNING " by %s%s",
			   target_names[contender->verdict.target], cure);
}

static void write_rank(const struct contender *contender, size_t rank)
{
	json_put(contender->report, "rank", json_integer((json_int_t)rank));
	contender_write_verdict(contender);
	if (contender->verdict.target == TARGET_PARETO)
		json_put(contender->report, "pareto",
			 json_boolean(contender->verdict.standing ==
				      STANDING_QUALIFIES));
	report_drop_warnings(contender->report, BUDGET_WARNING);
	report_drop_warnings(contender->report, PIXELS_WARNING);
	report_drop_warnings(contender->report, PART_WARNING);
	report_drop_warnings(contender->report, UNRANKED_WARNING);
	if (contender->verdict.standing == STANDING_UNRANKED)
		warn_unranked(contender);
}

/* Warns if the search tried a larger pixel budget than that of the first. */
static void warn_of_pixels(struct contenders contenders)
{
	const struct contender *first = contenders.items;

	for (size_t i = 1; i < contenders.count; i++) {
		const struct contender *other = &contenders.items[i];

		if (!other->is_proposed ||
		    pixel_budget_compare(other->pixels, first->pixels) <= 0)
			continue;
		json_append_printf(
			json_at(first->report, "warnings"), PIXELS_WARNING
			". Fewer pixels are faster, and the quality of "
			"the answers is not predicted: choose the budget "
			"first, "
			"and take the best candidate that has it");
		return;
	}
}

/* Removes the marks that an earlier ranking left in a report. */
static void forget_ranking(json_t *report)
{
	json_object_del(report, "pareto");
	json_object_del(report, "too_close_to_call");
	json_object_del(report, "fleet");
	json_object_del(report, "fleet_rank");
	json_object_del(report, "best_without_survive");
}

/* Returns whether a report is still held to the limits that its search set. */
static bool keeps_its_goal(const json_t *report,
			   const struct overrides *overrides)
{
	if (json_object_size(overrides->sla) || overrides->strict != UNSET)
		return false;
	return overrides->target == UNSET ||
	       strcmp(json_text_at(report, "search.target"),
		      target_names[overrides->target]) == 0;
}

static void forget_slack(json_t *report)
{
	json_object_del(json_at(report, "search"), "slack");
	json_object_del(json_at(report, "search"), "slow_end");
	json_object_del(json_at(report, "search"), "headroom");
}

/*
 * Which other candidates were replayed slowed depends on the shards, so only
 * the first and the best robust one keep what was found.
 */
static void trim_slack(json_t *reports)
{
	const json_t *robust = reports_robust(reports);

	for (size_t i = 1; i < json_array_size(reports); i++) {
		json_t *report = json_array_get(reports, i);

		if (!report_is_searched(report))
			continue;
		json_object_del(json_at(report, "search"), "slack");
		json_object_del(json_at(report, "search"), "headroom");
		if (report != robust)
			forget_slack(report);
	}
}

/*
 * Sorts the contenders, and refills the array from them. Their references keep
 * the reports alive while the array's slots are overwritten.
 */
static void put_in_order(json_t *reports, struct contenders contenders,
			 const struct criteria *criteria)
{
	contenders_sort(contenders);
	for (size_t i = 0; i < contenders.count; i++) {
		json_t *report = contenders.items[i].report;

		forget_ranking(report);
		if (criteria->overrides->target != UNSET)
			json_put_at(
				report, "search.target",
				json_string(target_names[criteria->target]));
		write_rank(&contenders.items[i], i + 1);
		json_array_set(reports, i, report);
	}

	const struct contender *unprotected =
		contenders_unprotected(contenders);

	if (unprotected)
		json_put(unprotected->report, "best_without_survive",
			 json_true());
	if (criteria->target != TARGET_PARETO)
		mark_too_close(contenders);
	warn_of_pixels(contenders);
	trim_slack(reports);
	mark_fleets(contenders);
	reports_label(reports);
}

bool reports_rank(json_t *reports, const json_t *derived,
		  const struct overrides *overrides, int *target,
		  struct error *error)
{
	if (!overrides_target(target, overrides, reports, error))
		return false;
	for (size_t i = 0; i < json_array_size(reports); i++)
		if (!keeps_its_goal(json_array_get(reports, i), overrides))
			forget_slack(json_array_get(reports, i));

	struct criteria criteria = {
		.overrides = overrides,
		.target = *target,
		.least_whole_share =
			most_whole_share(reports) - WHOLE_SHARE_SLACK,
		.derived = derived,
	};
	struct contenders contenders;
	bool ok = contenders_judge(&contenders, reports, &criteria, error);

	if (ok)
		put_in_order(reports, contenders, &criteria);
	contenders_release(&contenders);
	return ok;
}

void reports_warn_of_budget(json_t *reports)
{
	json_t *best = json_array_get(reports, 0);
	const json_t *metrics = json_at(best, "metrics");
	double budget =
		json_number_at(best, "search.constraints.max_candidate_gpus");
	double prefill = metric_get(metrics, METRIC_PREFILL_GPUS_PER_WORKER);
	double worker = metric_get(metrics, METRIC_DECODE_GPUS_PER_WORKER);
	const char *target = json_text_at(best, "search.target");
	bool wants_least = strcmp(target, target_names[TARGET_MIN_GPUS]) == 0 ||
			   strcmp(target, target_names[TARGET_COST]) == 0;

	/* Aggregated deployments report prefill workers of 0 GPUs. */
	if (prefill > 0)
		worker = fmin(worker, prefill);
	if (json_number_at(best, "used_gpus") + worker > budget &&
	    !(wants_least && report_is_feasible(best)))
		json_append_printf(
			json_at(best, "warnings"),
			BUDGET_WARNING
			": one more worker would take this candidate over "
			"max_candidate_gpus, %.0f, so a larger budget may do "
			"better",
			budget);
}

void reports_warn_of_part(json_t *reports)
{
	json_append_printf(json_at(json_array_get(reports, 0), "warnings"),
			   PART_WARNING);
}

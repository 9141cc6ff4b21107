#include "score/ranking/ranking.h"

#include "score/metrics/report.h"
#include "score/ranking/labels.h"
#include "score/ranking/verdict.h"

/* These are about a ranking, and do not outlast it. */
#define BUDGET_WARNING "the GPU budget binds"
#define PART_WARNING \
	"this may be only a part of the search: its last line never came"
#define UNRANKED_WARNING "its file lacks the figures to rank it"

/* How far a candidate's whole_share() may fall below the highest. */
static const double whole_share_slack = 0.01;

struct entry {
	json_t *report;
	struct verdict verdict;
	struct buffer text; /* the whole configuration, to break ties */
	size_t position;
};

/* What is not known comes after all that is. */
static int higher_first(double a, double b)
{
	return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b)
				    : (a < b) - (a > b);
}

static int lower_first(double a, double b)
{
	return higher_first(-a, -b);
}

static int compare_verdicts(const struct verdict *a, const struct verdict *b)
{
	const struct figures *x = &a->figures, *y = &b->figures;
	bool thrift = target_is_thrift(a->target);
	int order = compare64(a->standing, b->standing);

	if (!order)
		order = lower_first(a->miss, b->miss);
	if (!order && a->target == TARGET_PARETO && a->standing == BEST)
		order = lower_first(x->tokens_per_user, y->tokens_per_user);
	if (!order)
		order = higher_first(a->score, b->score);
	if (!order && thrift)
		order = higher_first(x->good_tokens_per_second,
				     y->good_tokens_per_second);
	if (!order && thrift)
		order = lower_first(x->e2e_ms, y->e2e_ms);
	return order ? order : lower_first(x->gpus, y->gpus);
}

static int best_first(const void *left, const void *right)
{
	const struct entry *a = left;
	const struct entry *b = right;
	int order = compare_verdicts(&a->verdict, &b->verdict);

	if (!order)
		order = strcmp(a->text.data, b->text.data);
	return order ? order
		     : compare64((int64_t)a->position, (int64_t)b->position);
}

static double user_speed(const struct entry *entry)
{
	return entry->verdict.figures.tokens_per_user;
}

/* Those that qualify come first, by rising user speed. Equal points stay. */
static void mark_dominated(struct entry *entries, size_t count)
{
	double faster_score = -INFINITY; /* the best with faster users */

	while (count && entries[count - 1].verdict.standing != BEST)
		count--;
	while (count) {
		size_t first = count - 1;

		while (first && user_speed(&entries[first - 1]) ==
					user_speed(&entries[first]))
			first--;

		double top_score = entries[first].verdict.score;

		for (; count > first; count--) {
			struct verdict *verdict = &entries[count - 1].verdict;

			if (verdict->score <= faster_score ||
			    verdict->score < top_score)
				verdict->standing = DOMINATED;
		}
		faster_score = fmax(faster_score, top_score);
	}
}

/* Only predictions have a margin, and the wider of the two counts. */
static bool is_too_close(const struct entry *first, const struct entry *other)
{
	double own = json_number_at(first->report, "margin");
	double others = json_number_at(other->report, "margin");
	double best = first->verdict.score;
	double gap = best - other->verdict.score;

	if (other->verdict.standing != BEST || isnan(own) || isnan(others))
		return false;
	/* GPUs and prices are certain, but what breaks their tie is not. */
	if (target_is_thrift(first->verdict.target)) {
		if (gap > 0)
			return false;
		best = first->verdict.figures.good_tokens_per_second;
		gap = best - other->verdict.figures.good_tokens_per_second;
	}
	return gap <= fmax(own, others) * fabs(best);
}

static void mark_too_close(const struct entry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (!is_too_close(entries, &entries[i]))
			continue;
		json_put(entries->report, "too_close_to_call", json_true());
		json_put(entries[i].report, "too_close_to_call", json_true());
	}
}

static void write_rank(const struct entry *entry, size_t rank)
{
	static const char *const statuses[] = {
		[BEST] = "feasible",	 [DOMINATED] = "feasible",
		[UNRANKED] = "feasible", [MISSES] = "infeasible",
		[FAILED] = "failed",
	};

	json_put(entry->report, "rank", json_integer((json_int_t)rank));
	json_put(entry->report, "status",
		 json_string(statuses[entry->verdict.standing]));
	json_put(entry->report, "score", json_figure(entry->verdict.score));
	if (entry->verdict.target == TARGET_PARETO)
		json_put(entry->report, "pareto",
			 json_boolean(entry->verdict.standing == BEST));
	report_drop_warnings(entry->report, BUDGET_WARNING);
	report_drop_warnings(entry->report, PART_WARNING);
	report_drop_warnings(entry->report, UNRANKED_WARNING);
	if (entry->verdict.standing == UNRANKED)
		json_say(json_at(entry->report, "warnings"),
			 UNRANKED_WARNING " by %s%s",
			 target_names[entry->verdict.target],
			 isnan(entry->verdict.figures.gpus)
				 ? "; --gpus after the file gives its GPUs"
				 : "");
}

static double most_whole_share(const json_t *reports)
{
	double most = 0;

	for (size_t i = 0; i < json_array_size(reports); i++)
		most = fmax(most, whole_share(json_array_get(reports, i)));
	return most;
}

static bool judge(struct entry *entry, const struct criteria *criteria,
		  struct arena *arena, struct error *error)
{
	json_t *report = entry->report;

	json_object_del(report, "pareto");
	json_object_del(report, "too_close_to_call");
	if (!verdict_reach(&entry->verdict, report, criteria, arena, error))
		return false;
	if (criteria->overrides->target != UNSET)
		json_put_at(report, "search.target",
			    json_string(target_names[criteria->target]));
	json_write(&entry->text, json_at(report, "config"), JSON_SORTED);
	buffer_string(&entry->text);
	return true;
}

/* Refills the array, whose reports the entries keep alive meanwhile. */
static void put_in_order(json_t *reports, struct entry *entries, size_t count,
			 int target)
{
	qsort(entries, count, sizeof(*entries), best_first);
	if (target == TARGET_PARETO) {
		mark_dominated(entries, count);
		qsort(entries, count, sizeof(*entries), best_first);
	} else {
		mark_too_close(entries, count);
	}
	for (size_t i = 0; i < count; i++) {
		write_rank(&entries[i], i + 1);
		json_array_set(reports, i, entries[i].report);
	}
	reports_label(reports);
}

bool reports_rank(json_t *reports, const struct overrides *overrides,
		  int *target, struct error *error)
{
	if (!overrides_target(target, overrides, reports, error))
		return false;

	struct criteria criteria = { overrides, *target,
				     most_whole_share(reports) -
					     whole_share_slack };
	size_t count = json_array_size(reports);
	struct entry *entries = xcalloc(count, sizeof(*entries));
	struct arena arena = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < count; i++) {
		entries[i].report = json_incref(json_array_get(reports, i));
		entries[i].position = i;
		ok = judge(&entries[i], &criteria, &arena, error);
		arena_reset(&arena);
	}
	if (ok)
		put_in_order(reports, entries, count, *target);
	for (size_t i = 0; i < count; i++) {
		json_decref(entries[i].report);
		buffer_release(&entries[i].text);
	}
	arena_release(&arena);
	free(entries);
	return ok;
}

void reports_warn_of_budget(json_t *reports)
{
	json_t *best = json_array_get(reports, 0);
	const json_t *metrics = json_at(best, "metrics");
	double budget =
		json_number_at(best, "search.constraints.max_candidate_gpus");
	double prefill = json_number_at(metrics, "prefill_gpus_per_worker");
	double worker = fmin(json_number_at(metrics, "decode_gpus_per_worker"),
			     prefill > 0 ? prefill : INFINITY);
	const char *target = json_text_at(best, "search.target");
	bool wants_least = strcmp(target, target_names[TARGET_MIN_GPUS]) == 0 ||
			   strcmp(target, target_names[TARGET_COST]) == 0;

	if (json_number_at(best, "used_gpus") + worker > budget &&
	    !(wants_least && report_is_feasible(best)))
		json_say(json_at(best, "warnings"),
			 BUDGET_WARNING
			 ": one more worker would take this candidate over "
			 "max_candidate_gpus, %.0f, so a larger budget may do "
			 "better",
			 budget);
}

void reports_warn_of_part(json_t *reports)
{
	json_say(json_at(json_array_get(reports, 0), "warnings"), PART_WARNING);
}

#include "score/ranking/ranking.h"

#include "score/metrics/report.h"
#include "score/ranking/labels.h"
#include "score/ranking/verdict.h"

/* These warnings are about one ranking, so the next one removes them. */
#define BUDGET_WARNING "the GPU budget binds"
#define PART_WARNING \
	"this may be only a part of the search: its last line never came"
#define UNRANKED_WARNING "its file lacks the figures to rank it"

/* How far a candidate's share_served_whole() may fall below the highest. */
static const double whole_share_slack = 0.01;

struct entry {
	json_t *report;
	struct verdict verdict;
	struct buffer text; /* the whole configuration, to break ties */
	size_t position;    /* in the input, to break the ties that remain */
};

/*
 * Orders two figures for qsort(). NAN, which is unknown, comes after the rest.
 */
static int higher_first(double a, double b)
{
	if (isnan(a))
		return isnan(b) ? 0 : 1;
	if (isnan(b) || a > b)
		return -1;
	return a < b ? 1 : 0;
}

static int lower_first(double a, double b)
{
	return higher_first(-a, -b);
}

static int compare_verdicts(const struct verdict *a, const struct verdict *b)
{
	const struct figures *x = &a->figures, *y = &b->figures;
	bool seeks_least = target_seeks_least(a->target);
	int order = compare64(a->standing, b->standing);

	if (!order)
		order = lower_first(a->miss, b->miss);
	if (!order && a->target == TARGET_PARETO &&
	    a->standing == STANDING_QUALIFIES)
		order = lower_first(x->tokens_per_user, y->tokens_per_user);
	if (!order)
		order = higher_first(a->score, b->score);
	if (!order && seeks_least)
		order = higher_first(x->good_tokens_per_second,
				     y->good_tokens_per_second);
	if (!order && seeks_least)
		order = lower_first(x->e2e_ms, y->e2e_ms);
	if (!order)
		order = lower_first(x->gpus, y->gpus);
	return order;
}

static int best_first(const void *left, const void *right)
{
	const struct entry *a = left;
	const struct entry *b = right;
	int order = compare_verdicts(&a->verdict, &b->verdict);

	if (!order)
		order = strcmp(a->text.data, b->text.data);
	if (!order)
		order = compare64((int64_t)a->position, (int64_t)b->position);
	return order;
}

static double user_speed(const struct entry *entry)
{
	return entry->verdict.figures.tokens_per_user;
}

/*
 * Takes off the Pareto front each entry that another beats in score or in user
 * speed, and at least equals in both. The entries that qualify must come first,
 * by rising user speed and then by falling score. This walks back from the
 * fastest, one run of equal speeds at a time.
 */
static void mark_dominated(struct entry *entries, size_t count)
{
	double faster_score = -INFINITY; /* the best among faster entries */

	while (count &&
	       entries[count - 1].verdict.standing != STANDING_QUALIFIES)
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
				verdict->standing = STANDING_DOMINATED;
		}
		faster_score = fmax(faster_score, top_score);
	}
}

/*
 * Returns whether an entry is within the prediction's margin of error of the
 * leader. Only simulated runs have a margin, and the wider of the two counts.
 */
static bool is_too_close(const struct entry *first, const struct entry *other)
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

static void warn_unranked(const struct entry *entry)
{
	const char *cure = "";

	if (isnan(entry->verdict.figures.gpus))
		cure = "; --gpus after the file gives its GPUs";
	json_append_printf(json_at(entry->report, "warnings"),
			   UNRANKED_WARNING " by %s%s",
			   target_names[entry->verdict.target], cure);
}

static void write_rank(const struct entry *entry, size_t rank)
{
	static const char *const statuses[] = {
		[STANDING_QUALIFIES] = "feasible",
		[STANDING_DOMINATED] = "feasible",
		[STANDING_UNRANKED] = "feasible",
		[STANDING_MISSES] = "infeasible",
		[STANDING_FAILED] = "failed",
	};

	json_put(entry->report, "rank", json_integer((json_int_t)rank));
	json_put(entry->report, "status",
		 json_string(statuses[entry->verdict.standing]));
	json_put(entry->report, "score",
		 json_finite_or_null(entry->verdict.score));
	if (entry->verdict.target == TARGET_PARETO)
		json_put(entry->report, "pareto",
			 json_boolean(entry->verdict.standing ==
				      STANDING_QUALIFIES));
	report_drop_warnings(entry->report, BUDGET_WARNING);
	report_drop_warnings(entry->report, PART_WARNING);
	report_drop_warnings(entry->report, UNRANKED_WARNING);
	if (entry->verdict.standing == STANDING_UNRANKED)
		warn_unranked(entry);
}

static double most_whole_share(const json_t *reports)
{
	double most = 0;

	for (size_t i = 0; i < json_array_size(reports); i++)
		most = fmax(most,
			    share_served_whole(json_array_get(reports, i)));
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

/*
 * Sorts the entries, and refills the array from them. Their references keep the
 * reports alive while the array's slots are overwritten.
 */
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

	struct criteria criteria = {
		.overrides = overrides,
		.target = *target,
		.least_whole_share =
			most_whole_share(reports) - whole_share_slack,
	};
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

/*
 * A later candidate with a higher whole share can disqualify earlier ones. But
 * it strikes all of one share alike, and leaves their order as it is. So the
 * candidates are pruned class by class, where a class has one share.
 */
#include "score/ranking/prune.h"

#include "record/what_if.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/derived.h"
#include "score/ranking/order.h"

struct sieve {
	size_t rows;   /* to keep of each class */
	bool by_fleet; /* a fleet's further candidates are no rows */
	bool *keep;    /* by position in the input */
	json_t *outranked;
};

/* All shares that no other can disqualify are one class, that of 1. */
static double class_of(const struct contender *contender)
{
	double share = share_served_whole(contender->report);

	return share < 1 - WHOLE_SHARE_SLACK && isfinite(share) ? share : 1;
}

static int by_class(const void *left, const void *right)
{
	double a = class_of(left), b = class_of(right);

	if (a == b)
		return 0;
	return a < b ? -1 : 1;
}

/* Any point of the front may come to lead, once others are dominated. */
static void keep_front(struct sieve *sieve, struct contenders class)
{
	json_t *seen = json_object();

	contenders_sort(class);
	for (size_t i = 0; i < class.count; i++) {
		const struct contender *contender = &class.items[i];

		if (contender->verdict.standing != STANDING_QUALIFIES)
			break;
		if (!sieve->by_fleet ||
		    contender_extends_front(contender, seen))
			sieve->keep[contender->position] = true;
	}
	json_decref(seen);
}

/* A finalist has runs under more scenarios than it must survive. */
static bool is_finalist(const json_t *report)
{
	return json_array_size(json_at(report, "what_if.scenarios")) >
	       json_array_size(json_at(report, "search.constraints.survive"));
}

static void keep_best(struct sieve *sieve, struct contenders class)
{
	json_t *fleets = json_object();
	size_t rows = 0;

	contenders_sort_by_score(class);
	for (size_t i = 0; i < class.count && rows < sieve->rows; i++) {
		const struct contender *contender = &class.items[i];

		if (sieve->by_fleet &&
		    json_object_get(fleets, contender->fleet.data))
			continue;
		json_put(fleets, contender->fleet.data, json_true());
		sieve->keep[contender->position] = true;
		rows++;
	}
	for (size_t i = 0; i < class.count; i++)
		if (class.items[i].leads_pixels ||
		    report_is_robust(class.items[i].report) ||
		    is_finalist(class.items[i].report))
			sieve->keep[class.items[i].position] = true;

	const struct contender *unprotected = contenders_unprotected(class);

	if (unprotected)
		sieve->keep[unprotected->position] = true;
	json_decref(fleets);
}

/* Returns the counts of a class, which are added to the array if need be. */
static json_t *counts_of(json_t *outranked, double share)
{
	json_t *counts;
	size_t i;

	json_array_foreach(outranked, i, counts)
		if (json_number_at(counts, "whole_share") == share)
			return counts;
	counts = json_pack("{s:f}", "whole_share", share);
	json_array_append_new(outranked, counts);
	return counts;
}

static void count_outranked(struct sieve *sieve, struct contenders class)
{
	for (size_t i = 0; i < class.count; i++) {
		const struct contender *contender = &class.items[i];

		if (sieve->keep[contender->position])
			continue;

		json_t *counts =
			counts_of(sieve->outranked, class_of(contender));
		const char *status = contender_status(contender);

		json_put(counts, status,
			 json_integer(
				 (json_int_t)tally_count_at(counts, status) +
				 1));
	}
}

static void sift(struct sieve *sieve, struct contenders contenders)
{
	struct contender *end = contenders.items + contenders.count;

	qsort(contenders.items, contenders.count, sizeof(*end), by_class);
	for (struct contender *first = contenders.items; first < end;) {
		struct contenders class = { .items = first, .count = 1 };

		while (first + class.count < end &&
		       by_class(first, first + class.count) == 0)
			class.count++;
		if (first->verdict.target == TARGET_PARETO)
			keep_front(sieve, class);
		keep_best(sieve, class);
		count_outranked(sieve, class);
		first += class.count;
	}
}

/* The highest whole share sets the bar for all, so one that has it stays. */
static void keep_most_whole(struct sieve *sieve, const json_t *proposed)
{
	double most = most_whole_share(proposed);

	for (size_t i = 0; i < json_array_size(proposed); i++) {
		if (share_served_whole(json_array_get(proposed, i)) == most) {
			sieve->keep[i] = true;
			return;
		}
	}
}

static bool may_be_pruned(const json_t *report, const json_t *derived)
{
	return report_is_proposed(report) && derived_is_whole(derived, report);
}

/* keep has an element for each report that may be pruned. */
static void remove_unkept(json_t *reports, json_t *derived, const bool *keep)
{
	json_t *kept = json_array();
	json_t *dropped = json_array();
	json_t *tokens =
		json_object(); /* of those kept: a repeat shares runs */
	json_t *report;
	size_t i;

	json_array_foreach(reports, i, report) {
		if (may_be_pruned(report, derived) && !*keep++) {
			json_array_append(dropped, report);
			continue;
		}
		json_array_append(kept, report);
		json_put(tokens, what_if_of(report).base, json_true());
	}
	json_array_foreach(dropped, i, report)
		if (!json_object_get(tokens, what_if_of(report).base))
			derived_drop(derived, report);
	json_decref(tokens);
	json_decref(dropped);
	json_array_clear(reports);
	json_array_extend(reports, kept);
	json_decref(kept);
}

bool reports_prune(json_t *reports, json_t *derived, json_t *outranked,
		   const struct pruning *pruning, struct error *error)
{
	struct criteria criteria = { .overrides = pruning->overrides,
				     .derived = derived };
	struct contenders contenders;
	json_t *report;
	size_t i;

	if (!overrides_target(&criteria.target, pruning->overrides, reports,
			      error))
		return false;

	json_t *proposed = json_array();

	json_array_foreach(reports, i, report)
		if (may_be_pruned(report, derived))
			json_array_append(proposed, report);

	/* One row more shows whether the last is tied, and that more follow. */
	struct sieve sieve = {
		.rows = pruning->top + 1,
		.by_fleet =
			!pruning->all && candidates_differ_in_fleet(proposed),
		.keep = xcalloc(json_array_size(proposed), sizeof(bool)),
		.outranked = outranked,
	};
	bool ok = contenders_judge(&contenders, proposed, &criteria, error);

	if (ok && contenders.count) {
		keep_most_whole(&sieve, proposed);
		sift(&sieve, contenders);
		remove_unkept(reports, derived, sieve.keep);
	}
	contenders_release(&contenders);
	free(sieve.keep);
	json_decref(proposed);
	return ok;
}

void tally_add_outranked(struct tally *tally, const json_t *outranked,
			 const json_t *reports)
{
	if (!json_array_size(outranked))
		return;

	double least = most_whole_share(reports) - WHOLE_SHARE_SLACK;

	for (size_t i = 0; i < json_array_size(outranked); i++) {
		const json_t *counts = json_array_get(outranked, i);
		size_t feasible = tally_count_at(counts, "feasible");

		if (json_number_at(counts, "whole_share") < least)
			tally->infeasible += feasible;
		else
			tally->feasible += feasible;
		tally->infeasible += tally_count_at(counts, "infeasible");
		tally->failed += tally_count_at(counts, "failed");
	}
}

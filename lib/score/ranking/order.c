#include "score/ranking/order.h"

#include "score/metrics/features.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/derived.h"

int higher_first(double a, double b)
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

static double user_speed(const struct contender *contender)
{
	return contender->verdict.figures.tokens_per_user;
}

/* Where the score is GPUs or a price, the goodput tells equal ones apart. */
static double merit_of(const struct contender *contender)
{
	const struct verdict *verdict = &contender->verdict;
	double figure = target_seeks_least(verdict->target)
				? verdict->goodput_rps
				: verdict->score;

	return discount_for_router(figure, contender->router, verdict->target);
}

/* Orders two contenders that the target cannot tell apart. */
static int compare_images(const struct contender *a, const struct contender *b)
{
	int order = pixel_budget_compare(b->pixels, a->pixels);

	return order ? order : lower_first(a->cpu_cores, b->cpu_cores);
}

static const char *config_text(const struct contender *contender)
{
	if (!contender->config->length)
		json_write(contender->config,
			   json_at(contender->report, "config"), JSON_SORTED);
	return buffer_string(contender->config);
}

/* Orders two contenders of one standing. */
static int compare_merits(const struct contender *a, const struct contender *b)
{
	const struct figures *x = &a->verdict.figures, *y = &b->verdict.figures;
	bool seeks_least = target_seeks_least(a->verdict.target);
	int order = compare64(b->only_fails_scenario, a->only_fails_scenario);

	if (!order)
		order = lower_first(a->verdict.miss, b->verdict.miss);
	/* So those of one whole share keep their order, whoever else comes. */
	if (!order)
		order = lower_first(a->own_miss, b->own_miss);
	if (!order && seeks_least)
		order = higher_first(a->verdict.score, b->verdict.score);
	if (!order && seeks_least)
		order = compare_images(a, b);
	/* A change that saves nothing is not worth making. */
	if (!order && seeks_least)
		order = compare64(report_is_compared(b->report),
				  report_is_compared(a->report));
	if (!order)
		order = higher_first(merit_of(a), merit_of(b));
	if (!order && seeks_least)
		order = lower_first(x->e2e_ms, y->e2e_ms);
	if (!order)
		order = lower_first(x->gpus, y->gpus);
	if (!order)
		order = compare_images(a, b);
	if (!order)
		order = lower_first(a->offload_size, b->offload_size);
	if (!order)
		order = compare64(a->router, b->router);
	if (!order)
		order = strcmp(config_text(a), config_text(b));
	if (!order)
		order = compare64((int64_t)a->position, (int64_t)b->position);
	return order;
}

static bool is_on_front(const struct contender *contender)
{
	return contender->verdict.target == TARGET_PARETO &&
	       contender->verdict.standing == STANDING_QUALIFIES;
}

static int best_first(const void *left, const void *right)
{
	const struct contender *a = left;
	const struct contender *b = right;
	int order = compare64(a->verdict.standing, b->verdict.standing);

	if (!order && is_on_front(a))
		order = lower_first(user_speed(a), user_speed(b));
	return order ? order : compare_merits(a, b);
}

static int pixel_leaders_first(const void *left, const void *right)
{
	const struct contender *a = left;
	const struct contender *b = right;

	if (a->verdict.standing == b->verdict.standing && !is_on_front(a) &&
	    a->leads_pixels != b->leads_pixels)
		return a->leads_pixels ? -1 : 1;
	return best_first(a, b);
}

/*
 * Marks the first proposed contender of each pixel budget, if there are several
 * budgets, and returns whether there are. A compared run is marked if it comes
 * before them all, so that it keeps its lead.
 */
static bool mark_pixel_leaders(struct contenders contenders)
{
	VECTOR(struct pixel_budget) budgets = { 0 };

	for (size_t i = 0; i < contenders.count; i++) {
		struct contender *contender = &contenders.items[i];
		bool is_new = contender->is_proposed;

		for (size_t k = 0; is_new && k < budgets.count; k++)
			is_new = pixel_budget_compare(budgets.items[k],
						      contender->pixels) != 0;
		contender->leads_pixels = is_new || !budgets.count;
		if (is_new)
			VECTOR_PUSH(budgets, contender->pixels);
	}
	free(budgets.items);
	for (size_t i = 0; budgets.count < 2 && i < contenders.count; i++)
		contenders.items[i].leads_pixels = false;
	return budgets.count > 1;
}

static enum standing standing_of_its_own(const struct contender *contender)
{
	if (contender->verdict.standing == STANDING_DOMINATED)
		return STANDING_QUALIFIES;
	return contender->verdict.standing;
}

static int best_score_first(const void *left, const void *right)
{
	int order = compare64(standing_of_its_own(left),
			      standing_of_its_own(right));

	return order ? order : compare_merits(left, right);
}

/*
 * Takes off the Pareto front each contender that another beats in score or in
 * user speed, and at least equals in both. The entries that qualify must come
 * first, by rising user speed and then by falling score. This walks back from
 * the fastest, one run of equal speeds at a time.
 */
static void mark_dominated(struct contender *entries, size_t count)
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

void contenders_sort(struct contenders contenders)
{
	struct contender *items = contenders.items;

	if (!contenders.count)
		return;
	qsort(items, contenders.count, sizeof(*items), best_first);
	if (items->verdict.target == TARGET_PARETO) {
		mark_dominated(items, contenders.count);
		qsort(items, contenders.count, sizeof(*items), best_first);
	}
	if (mark_pixel_leaders(contenders))
		qsort(items, contenders.count, sizeof(*items),
		      pixel_leaders_first);
}

void contenders_sort_by_score(struct contenders contenders)
{
	qsort(contenders.items, contenders.count, sizeof(*contenders.items),
	      best_score_first);
	mark_pixel_leaders(contenders);
}

bool contender_extends_front(const struct contender *contender, json_t *seen)
{
	const json_t *last = json_object_get(seen, contender->fleet.data);

	if (!is_on_front(contender) ||
	    (last && json_number_value(last) == user_speed(contender)))
		return false;
	json_put(seen, contender->fleet.data,
		 json_finite_or_null(user_speed(contender)));
	return true;
}

const struct contender *contenders_unprotected(struct contenders contenders)
{
	const struct contender *best = NULL;
	struct contender best_as_it_is = { 0 };

	for (size_t i = 0; i < contenders.count; i++) {
		struct contender as_it_is = contenders.items[i];

		if (!as_it_is.is_proposed)
			continue;
		if (as_it_is.only_fails_scenario) {
			as_it_is.verdict.standing = STANDING_QUALIFIES;
			as_it_is.verdict.miss = 0;
			as_it_is.only_fails_scenario = false;
		}
		if (!best || best_score_first(&as_it_is, &best_as_it_is) < 0) {
			best = &contenders.items[i];
			best_as_it_is = as_it_is;
		}
	}
	return best && best->only_fails_scenario ? best : NULL;
}

void contender_write_verdict(const struct contender *contender)
{
	json_put(contender->report, "status",
		 json_string(contender_status(contender)));
	json_put(contender->report, "score",
		 json_finite_or_null(contender->verdict.score));
}

const char *contender_status(const struct contender *contender)
{
	static const char *const statuses[] = {
		[STANDING_QUALIFIES] = "feasible",
		[STANDING_DOMINATED] = "feasible",
		[STANDING_UNRANKED] = "feasible",
		[STANDING_MISSES] = "infeasible",
		[STANDING_FAILED] = "failed",
	};

	return statuses[contender->verdict.standing];
}

double most_whole_share(const json_t *reports)
{
	double most = 0;

	for (size_t i = 0; i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);

		if (report_is_proposed(report))
			most = fmax(most, share_served_whole(report));
	}
	return most;
}

/* A search proposes nothing over its budget, but a compared fleet may be. */
static void hold_to_budget(struct verdict *verdict, json_t *report)
{
	double gpus = verdict->figures.gpus;
	double budget =
		json_number_at(report, "search.constraints.max_candidate_gpus");

	if (!report_is_compared(report) || !report_completed(report) ||
	    report_is_derived(report) || !(gpus > budget))
		return;
	json_append_under(report, "misses",
			  json_pack("{s:s, s:f, s:f}", "metric", "used_gpus",
				    "value", gpus, "at_most", budget));
	verdict->miss = fmax(verdict->miss, gpus / budget);
	verdict->standing = STANDING_MISSES;
}

/* Returns a new miss of a scenario. run is NULL if the base has none there. */
static json_t *survival_miss(const json_t *base, const char *scenario,
			     const json_t *run)
{
	const char *left_out = report_left_out(base, scenario);
	struct buffer reason = { 0 };

	buffer_printf(&reason, "under '%s', ", scenario);
	if (!run)
		buffer_puts(&reason, left_out ? left_out : "it has no run");
	else if (!report_completed(run))
		buffer_puts(&reason, "no request completed");
	else if (!json_at(run, "misses"))
		buffer_puts(&reason, "the run ends before any worker is lost");
	else
		report_describe_misses(&reason, run);
	return json_pack("{s:s, s:n, s:s, s:o, s:O*}", "metric", "survive",
			 "value", "scenario", scenario, "reason",
			 json_take_text(&reason), "misses",
			 json_at(run, "misses"));
}

/* Holds a candidate that qualifies as it is to constraints.survive. */
static bool hold_to_scenarios(struct contender *contender,
			      const struct criteria *criteria,
			      struct arena *arena, struct error *error)
{
	json_t *base = contender->report, *name;
	size_t i;

	if (contender->verdict.standing != STANDING_QUALIFIES ||
	    report_is_derived(base))
		return true;
	json_array_foreach(json_at(base, "search.constraints.survive"), i,
			   name) {
		const char *scenario = json_string_value(name);
		json_t *run = derived_find(criteria->derived, base, scenario);
		struct verdict under = { .standing = STANDING_FAILED };

		if (run && !verdict_reach(&under, run, criteria, arena, error))
			return false;
		if (under.standing == STANDING_QUALIFIES &&
		    !report_ends_before_faults(run))
			continue;
		if (under.standing != STANDING_MISSES)
			under.miss = INFINITY;
		json_append_under(base, "misses",
				  survival_miss(base, scenario, run));
		contender->verdict.miss =
			fmax(contender->verdict.miss, under.miss);
		contender->verdict.standing = STANDING_MISSES;
		contender->only_fails_scenario = true;
	}
	return true;
}

static enum router_policy router_of(const json_t *report)
{
	static const struct field section = { .type = FIELD_SECTION,
					      .fields = router_fields };
	const char *name = json_text_at(report, "config.router.policy");
	const char *const *policies = field_find(&section, "policy")->choices;

	for (int i = 0; name && policies[i]; i++)
		if (strcmp(name, policies[i]) == 0)
			return (enum router_policy)i;
	return ROUTER_ROUND_ROBIN;
}

static bool judge(struct contender *contender, const struct criteria *criteria,
		  struct arena *arena, struct error *error)
{
	json_t *report = contender->report;
	struct criteria own = *criteria;

	own.least_whole_share = 0;
	if (!verdict_reach(&contender->verdict, report, &own, arena, error))
		return false;
	contender->own_miss = contender->verdict.miss;
	if (share_served_whole(report) < criteria->least_whole_share &&
	    !verdict_reach(&contender->verdict, report, criteria, arena, error))
		return false;
	hold_to_budget(&contender->verdict, report);
	if (!hold_to_scenarios(contender, &own, arena, error))
		return false;
	if (report_is_searched(report))
		candidate_fleet_key(&contender->fleet, report);
	contender->is_proposed = report_is_proposed(report);
	if (contender->is_proposed)
		contender->router = router_of(report);
	contender->offload_size =
		features_offload_size(json_at(report, "config"));
	contender->pixels = features_pixel_budget(json_at(report, "config"));
	contender->cpu_cores = features_cpu_cores(json_at(report, "config"));
	buffer_string(&contender->fleet);
	return true;
}

bool contenders_judge(struct contenders *contenders, const json_t *reports,
		      const struct criteria *criteria, struct error *error)
{
	struct arena arena = { 0 };
	bool ok = true;

	contenders->count = json_array_size(reports);
	contenders->items =
		xcalloc(contenders->count, sizeof(*contenders->items));
	for (size_t i = 0; ok && i < contenders->count; i++) {
		struct contender *contender = &contenders->items[i];

		contender->report = json_incref(json_array_get(reports, i));
		contender->config = xcalloc(1, sizeof(struct buffer));
		contender->position = i;
		ok = judge(contender, criteria, &arena, error);
		arena_reset(&arena);
	}
	arena_release(&arena);
	return ok;
}

void contenders_release(struct contenders *contenders)
{
	for (size_t i = 0; i < contenders->count; i++) {
		json_decref(contenders->items[i].report);
		buffer_release(&contenders->items[i].fleet);
		if (contenders->items[i].config)
			buffer_release(contenders->items[i].config);
		free(contenders->items[i].config);
	}
	free(contenders->items);
}

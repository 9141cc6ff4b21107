#include "report/ranking.h"

#include <string.h>

#include "record/spec.h"

/* These are about a ranking, and do not outlast it. */
#define BUDGET_WARNING "the GPU budget binds"
#define PART_WARNING \
	"this may be only a part of the search: its last line never came"
#define UNRANKED_WARNING "its file lacks the figures to rank it"

/* In the order of the ranking. */
enum standing {
	BEST,
	DOMINATED,
	UNRANKED, /* measured, but not what the target needs */
	MISSES,
	FAILED
};

struct entry {
	json_t *report;
	enum standing standing;
	double score, miss; /* the second is the worst ratio to a limit */
	struct figures figures;
	enum target target;
	double least_whole_share;
	bool pareto, thrift;
	struct buffer text; /* the whole configuration, to break ties */
	size_t position;
};

bool wishes_evaluation(struct evaluation *evaluation,
		       const struct wishes *wishes, const json_t *record,
		       struct arena *arena, struct error *error)
{
	*evaluation = (struct evaluation){ 0 };
	if (!spec_read_evaluation(record, evaluation, arena, error))
		return false;
	if (!json_object_size(wishes->sla))
		return true;

	json_t *sla = field_write(&sla_field, &evaluation->sla);

	/* A bound on the whole latency takes the place of those on its parts,
	 * and they of it. */
	if (json_at(wishes->sla, "e2e_ms")) {
		json_object_del(sla, "ttft_ms");
		json_object_del(sla, "itl_ms");
	} else if (json_at(wishes->sla, "ttft_ms") ||
		   json_at(wishes->sla, "itl_ms")) {
		json_object_del(sla, "e2e_ms");
	}
	json_object_update(sla, wishes->sla);

	bool ok = field_read(&sla_field, sla, &evaluation->sla,
			     &(struct field_context){ arena, NULL, error }) ||
		  error_at(error, "--sla", 0);

	json_decref(sla);
	return ok;
}

static bool read_goal(struct goal *goal, const json_t *report,
		      struct arena *arena, struct error *error)
{
	static const struct field field = { "search", FIELD_SECTION,
					    .fields = goal_fields,
					    .open = true };

	*goal = (struct goal){ 0 };
	return field_read(&field, json_at(report, "search"), goal,
			  &(struct field_context){ arena, NULL, error });
}

static bool find_target(int *target, const json_t *reports, struct arena *arena,
			struct error *error)
{
	*target = UNSET;
	for (size_t i = 0; i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);
		struct goal goal;

		if (!json_at(report, "search.target"))
			continue;
		if (!read_goal(&goal, report, arena, error))
			return false;
		if (*target != UNSET && *target != goal.target) {
			error_set(error,
				  "the reports have mixed targets, %s and %s",
				  target_names[*target],
				  target_names[goal.target]);
			return error_hint(error, "choose one with --target");
		}
		*target = goal.target;
	}
	return true;
}

/* Most clients keep no token gaps. */
static double user_speed_of(const json_t *report)
{
	double speed = json_number_at(
		report, "metrics.mean_output_token_throughput_per_user");

	return isnan(speed) && report_is_measured(report)
		       ? 1000 / json_number_at(report, "metrics.mean_tpot_ms")
		       : speed;
}

static struct figures figures_of(const json_t *report)
{
	const json_t *metrics = json_at(report, "metrics");
	double gpus = json_number_at(report, "used_gpus");
	double paid_gpus = json_number_at(metrics, "gpu_hours") /
			   (json_number_at(metrics, "duration_ms") / 3.6e6);

	return (struct figures){
		.tokens_per_second =
			json_number_at(metrics, "output_throughput_tok_s"),
		.good_tokens_per_second = json_number_at(
			metrics, "goodput_output_throughput_tok_s"),
		.tokens_per_user = user_speed_of(report),
		.ttft_ms = json_number_at(metrics, "mean_ttft_ms"),
		.e2e_ms = json_number_at(metrics, "mean_e2e_latency_ms"),
		.gpus = gpus,
		.paid_gpus = isnan(paid_gpus) ? gpus : paid_gpus,
		.cost_per_hour = json_number_at(metrics, "cost_per_hour"),
	};
}

/* A figure without samples misses any limit. */
static void hold_to(struct entry *entry, const char *metric, double value,
		    const char *side, double limit)
{
	bool at_most = strcmp(side, "at_most") == 0;

	/* The means are sums of rounded samples. */
	if (limit == UNSET || (at_most ? value <= limit * (1 + 1e-12)
				       : value >= limit * (1 - 1e-12)))
		return;
	if (!json_at(entry->report, "misses"))
		json_put(entry->report, "misses", json_array());
	json_array_append_new(json_at(entry->report, "misses"),
			      json_pack("{s:s, s:o, s:f}", "metric", metric,
					"value", json_figure(value), side,
					limit));
	entry->miss = fmax(entry->miss, isnan(value) || value == 0 ? INFINITY
					: at_most ? value / limit
						  : limit / value);
	entry->standing = MISSES;
}

static void hold_metric(struct entry *entry, const char *metric,
			const char *side, double limit)
{
	hold_to(entry, metric,
		json_number_at(json_at(entry->report, "metrics"), metric), side,
		limit);
}

/* Of a search's candidate: the requests that it neither rejects nor cuts short.
 */
static double whole_share(const json_t *report)
{
	const json_t *metrics = json_at(report, "metrics");

	if (!json_at(report, "search.id"))
		return NAN;
	return 1 - (json_number_at(metrics, "rejected_requests") +
		    json_number_at(metrics, "shortened_requests")) /
			   json_number_at(metrics, "num_requests");
}

static void find_misses(struct entry *entry, const struct goal *goal,
			const struct sla *sla)
{
	const json_t *metrics = json_at(entry->report, "metrics");

	if (goal->strict_sla || target_is_thrift((enum target)goal->target)) {
		hold_metric(entry, "mean_ttft_ms", "at_most", sla->ttft_ms);
		hold_metric(entry, "mean_tpot_ms", "at_most", sla->itl_ms);
		hold_metric(entry, "mean_e2e_latency_ms", "at_most",
			    sla->e2e_ms);
	}
	hold_to(entry, "sla_attainment",
		json_number_at(metrics, "goodput_completed_requests") /
			json_number_at(metrics, "num_requests"),
		"at_least", sla->attainment);
	hold_metric(entry, "goodput_request_throughput_rps", "at_least",
		    goal->constraints.min_goodput_rps);
	/* Or turning the long requests away would pass for speed. */
	if (whole_share(entry->report) < entry->least_whole_share)
		hold_to(entry, "share_served_whole", whole_share(entry->report),
			"at_least", entry->least_whole_share);
	if (json_at(metrics, "capacity_limit"))
		hold_metric(entry, "capacity_rps", "at_least", 0);
}

/* Goodput was counted from the results, which a report no longer has. */
static bool check_counted(const json_t *report, const struct goal *goal,
			  const struct sla *sla, struct arena *arena,
			  struct error *error)
{
	struct evaluation own = { 0 };

	if (!target_is_goodput((enum target)goal->target) &&
	    sla->attainment == UNSET &&
	    goal->constraints.min_goodput_rps == UNSET)
		return true;
	if (!spec_read_evaluation(report, &own, arena, error))
		return false;
	if (own.sla.ttft_ms == sla->ttft_ms && own.sla.itl_ms == sla->itl_ms &&
	    own.sla.e2e_ms == sla->e2e_ms)
		return true;
	error_key(error, "--sla",
		  "a report's good requests were counted under its own SLA");
	return error_hint(error, "score the results again, or rank by a target "
				 "that needs only means");
}

static bool judge(struct entry *entry, const struct wishes *wishes, int target,
		  struct arena *arena, struct error *error)
{
	json_t *report = entry->report;
	bool measured = report_is_measured(report);
	struct evaluation evaluation;
	struct goal goal;

	if (!read_goal(&goal, report, arena, error) ||
	    !wishes_evaluation(&evaluation, wishes, report, arena, error))
		return false;
	goal.target = target == UNSET ? TARGET_THROUGHPUT : target;
	/* Bounds on the command line are there to bind. */
	if (wishes->strict != UNSET)
		goal.strict_sla = wishes->strict;
	else if (json_object_size(wishes->sla) &&
		 !target_is_goodput((enum target)goal.target) &&
		 !json_at(wishes->sla, "attainment"))
		goal.strict_sla = true;
	if (!measured &&
	    (!goal_check(&goal, &evaluation, error) ||
	     !check_counted(report, &goal, &evaluation.sla, arena, error)))
		return false;
	json_object_del(report, "misses");
	json_object_del(report, "pareto");
	json_object_del(report, "too_close_to_call");
	entry->figures = figures_of(report);
	entry->target = (enum target)goal.target;
	entry->score = target_score(entry->target, &entry->figures);
	entry->pareto = goal.target == TARGET_PARETO;
	entry->thrift = target_is_thrift(entry->target);
	if (!report_completed(report))
		entry->standing = FAILED;
	else
		find_misses(entry, &goal, &evaluation.sla);
	if (entry->standing == BEST &&
	    (!isfinite(entry->score) ||
	     (entry->pareto && isnan(entry->figures.tokens_per_user)))) {
		if (measured)
			entry->standing = UNRANKED;
		else
			hold_to(entry, target_names[goal.target], NAN,
				"at_least", 0);
	}
	if (wishes->target != UNSET)
		json_put_at(report, "search.target",
			    json_string(target_names[target]));
	json_write(&entry->text, json_at(report, "config"), JSON_SORTED);
	buffer_string(&entry->text);
	return true;
}

/* What is not known comes after all that is. */
static int higher_first(double a, double b)
{
	return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b)
				    : (a < b) - (a > b);
}

static int best_first(const void *left, const void *right)
{
	const struct entry *a = left;
	const struct entry *b = right;
	int order = compare64(a->standing, b->standing);

	if (!order)
		order = higher_first(-a->miss, -b->miss);
	if (!order && a->pareto && a->standing == BEST)
		order = higher_first(-a->figures.tokens_per_user,
				     -b->figures.tokens_per_user);
	if (!order)
		order = higher_first(a->score, b->score);
	if (!order && a->thrift)
		order = higher_first(a->figures.good_tokens_per_second,
				     b->figures.good_tokens_per_second);
	if (!order && a->thrift)
		order = higher_first(-a->figures.e2e_ms, -b->figures.e2e_ms);
	if (!order)
		order = higher_first(-a->figures.gpus, -b->figures.gpus);
	if (!order)
		order = strcmp(a->text.data, b->text.data);
	return order ? order
		     : compare64((int64_t)a->position, (int64_t)b->position);
}

/* Those that qualify come first, by rising speed for each user. Equal points
 * all stay. */
static void mark_dominated(struct entry *entries, size_t count)
{
	double faster_score =
		-INFINITY; /* the best among those with faster users */

	while (count && entries[count - 1].standing != BEST)
		count--;
	while (count) {
		size_t first = count - 1;

		while (first && entries[first - 1].figures.tokens_per_user ==
					entries[first].figures.tokens_per_user)
			first--;
		for (; count > first; count--)
			if (entries[count - 1].score <= faster_score ||
			    entries[count - 1].score < entries[first].score)
				entries[count - 1].standing = DOMINATED;
		faster_score = fmax(faster_score, entries[first].score);
	}
}

/* Only predictions have a margin, and the wider of the two counts. */
static bool is_too_close(const struct entry *first, const struct entry *other)
{
	double own = json_number_at(first->report, "margin");
	double others = json_number_at(other->report, "margin");
	double best = first->score;
	double gap = best - other->score;

	if (other->standing != BEST || isnan(own) || isnan(others))
		return false;
	/* GPUs and their prices are certain, but what breaks their tie is not.
	 */
	if (first->thrift) {
		if (gap > 0)
			return false;
		best = first->figures.good_tokens_per_second;
		gap = best - other->figures.good_tokens_per_second;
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

void report_drop_warnings(json_t *report, const char *start)
{
	json_t *warnings = json_at(report, "warnings");

	for (size_t i = json_array_size(warnings); i--;) {
		const char *text =
			json_string_value(json_array_get(warnings, i));

		if (text && strncmp(text, start, strlen(start)) == 0)
			json_array_remove(warnings, i);
	}
}

static void record(const struct entry *entry, size_t rank)
{
	static const char *const statuses[] = { "feasible", "feasible",
						"feasible", "infeasible",
						"failed" };

	json_put(entry->report, "rank", json_integer((json_int_t)rank));
	json_put(entry->report, "status",
		 json_string(statuses[entry->standing]));
	json_put(entry->report, "score", json_figure(entry->score));
	if (entry->pareto)
		json_put(entry->report, "pareto",
			 json_boolean(entry->standing == BEST));
	report_drop_warnings(entry->report, BUDGET_WARNING);
	report_drop_warnings(entry->report, PART_WARNING);
	report_drop_warnings(entry->report, UNRANKED_WARNING);
	if (entry->standing == UNRANKED)
		json_say(json_at(entry->report, "warnings"),
			 UNRANKED_WARNING " by %s%s",
			 target_names[entry->target],
			 isnan(entry->figures.gpus)
				 ? "; --gpus after the file gives its GPUs"
				 : "");
}

bool reports_rank(json_t *reports, const struct wishes *wishes, int *target,
		  struct error *error)
{
	size_t count = json_array_size(reports);
	struct entry *entries = xcalloc(count, sizeof(*entries));
	struct arena arena = { 0 };
	double most_whole = 0;
	bool ok = (*target = wishes->target) != UNSET ||
		  find_target(target, reports, &arena, error);

	for (size_t i = 0; i < count; i++)
		most_whole = fmax(most_whole,
				  whole_share(json_array_get(reports, i)));
	for (size_t i = 0; i < count; i++) {
		entries[i] =
			(struct entry){ json_incref(json_array_get(reports, i)),
					.least_whole_share = most_whole - 0.01,
					.position = i };
		ok = ok && judge(&entries[i], wishes, *target, &arena, error);
		arena_reset(&arena);
	}
	if (ok)
		qsort(entries, count, sizeof(*entries), best_first);
	if (ok && *target == TARGET_PARETO) {
		mark_dominated(entries, count);
		qsort(entries, count, sizeof(*entries), best_first);
	} else if (ok) {
		mark_too_close(entries, count);
	}
	for (size_t i = 0; i < count; i++) {
		record(&entries[i], i + 1);
		json_array_set_new(reports, i, entries[i].report);
		buffer_release(&entries[i].text);
	}
	reports_label(reports);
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

void report_describe_misses(struct buffer *out, const json_t *report)
{
	const json_t *misses = json_at(report, "misses");

	for (size_t i = 0; i < json_array_size(misses); i++) {
		const json_t *miss = json_array_get(misses, i);
		const char *metric = json_text_at(miss, "metric");
		bool at_most = json_at(miss, "at_most");

		buffer_puts(out, i ? "; " : "");
		if (strcmp(metric, "capacity_rps") == 0)
			buffer_printf(
				out, "no rate passes, for %s",
				json_text_at(report, "metrics.capacity_limit"));
		else if (!json_at(miss, "value"))
			buffer_printf(out, "%s has no samples", metric);
		else
			buffer_printf(
				out, "%s is %.4g, and must be at %s %.6g",
				metric, json_number_at(miss, "value"),
				at_most ? "most" : "least",
				json_number_at(miss, at_most ? "at_most"
							     : "at_least"));
	}
}

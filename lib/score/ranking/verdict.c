#include "score/ranking/verdict.h"

#include "record/spec.h"
#include "score/metrics/report.h"

enum side {
	AT_MOST,
	AT_LEAST
};

/* Most benchmark clients keep no gaps between tokens, so TPOT stands in. */
static double user_speed_of(const json_t *report)
{
	double speed = report_metric(
		report, METRIC_MEAN_OUTPUT_TOKEN_THROUGHPUT_PER_USER);

	if (isnan(speed) && report_is_measured(report))
		return 1000 / report_metric(report, METRIC_MEAN_TPOT_MS);
	return speed;
}

static struct figures figures_of(const json_t *report)
{
	const json_t *metrics = json_at(report, "metrics");
	double gpus = json_number_at(report, "used_gpus");
	double paid_gpus = report_paid_gpus(report);

	return (struct figures){
		.tokens_per_second =
			metric_get(metrics, METRIC_OUTPUT_THROUGHPUT_TOK_S),
		.good_tokens_per_second = metric_get(
			metrics, METRIC_GOODPUT_OUTPUT_THROUGHPUT_TOK_S),
		.tokens_per_user = user_speed_of(report),
		.ttft_ms = metric_get(metrics, METRIC_MEAN_TTFT_MS),
		.e2e_ms = metric_get(metrics, METRIC_MEAN_E2E_LATENCY_MS),
		.gpus = gpus,
		.paid_gpus = isnan(paid_gpus) ? gpus : paid_gpus,
		.cost_per_hour = metric_get(metrics, METRIC_COST_PER_HOUR),
	};
}

/* Allows for rounding, as the means are sums of rounded samples. */
static bool is_within(double value, enum side side, double limit)
{
	if (side == AT_MOST)
		return value <= limit * (1 + 1e-12);
	return value >= limit * (1 - 1e-12);
}

static double miss_ratio(double value, enum side side, double limit)
{
	if (isnan(value) || value == 0)
		return INFINITY;
	return side == AT_MOST ? value / limit : limit / value;
}

/*
 * Records a miss unless the value is on its side of the limit, or the limit is
 * UNSET. A figure without samples is NAN, and misses any limit.
 */
static void hold_to(struct verdict *verdict, json_t *report, const char *name,
		    double value, enum side side, double limit)
{
	const char *side_key = side == AT_MOST ? "at_most" : "at_least";

	if (limit == UNSET || is_within(value, side, limit))
		return;
	json_append_under(report, "misses",
			  json_pack("{s:s, s:o, s:f}", "metric", name, "value",
				    json_finite_or_null(value), side_key,
				    limit));
	verdict->miss = fmax(verdict->miss, miss_ratio(value, side, limit));
	verdict->standing = STANDING_MISSES;
}

static void hold_metric(struct verdict *verdict, json_t *report,
			enum metric metric, enum side side, double limit)
{
	hold_to(verdict, report, metric_key(metric),
		report_metric(report, metric), side, limit);
}

double share_served_whole(const json_t *report)
{
	const json_t *metrics = json_at(report, "metrics");

	if (!json_at(report, "search.id"))
		return NAN;
	return 1 - (metric_get(metrics, METRIC_REJECTED_REQUESTS) +
		    metric_get(metrics, METRIC_SHORTENED_REQUESTS)) /
			   metric_get(metrics, METRIC_NUM_REQUESTS);
}

static void find_misses(struct verdict *verdict, json_t *report,
			const struct goal *goal, const struct sla *sla,
			double least_whole_share)
{
	if (goal->strict_sla || target_seeks_least(verdict->target)) {
		hold_metric(verdict, report, METRIC_MEAN_TTFT_MS, AT_MOST,
			    sla->ttft_ms);
		hold_metric(verdict, report, METRIC_MEAN_TPOT_MS, AT_MOST,
			    sla->itl_ms);
		hold_metric(verdict, report, METRIC_MEAN_LONGEST_ITL_MS,
			    AT_MOST, sla->max_itl_ms);
		hold_metric(verdict, report, METRIC_MEAN_E2E_LATENCY_MS,
			    AT_MOST, sla->e2e_ms);
	}
	hold_to(verdict, report, "sla_attainment", report_attainment(report),
		AT_LEAST, sla->attainment);
	hold_metric(verdict, report, METRIC_GOODPUT_REQUEST_THROUGHPUT_RPS,
		    AT_LEAST, goal->constraints.min_goodput_rps);
	/* Without this, turning long requests away would pass for speed. */
	if (share_served_whole(report) < least_whole_share)
		hold_to(verdict, report, "share_served_whole",
			share_served_whole(report), AT_LEAST,
			least_whole_share);
	if (report_metric_json(report, METRIC_CAPACITY_LIMIT))
		hold_metric(verdict, report, METRIC_CAPACITY_RPS, AT_LEAST, 0);
}

/*
 * Refuses to rank by goodput under an SLA other than the report's own. Goodput
 * was counted from each request's result, and a report no longer has those.
 */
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
	if (sla_same_bounds(&own.sla, sla))
		return true;
	error_option(error, "--sla",
		     "a report's good requests were counted under its own SLA");
	return error_hint(error, "score the results again, or rank by a target "
				 "that needs only means");
}

static bool can_be_ranked(const struct verdict *verdict)
{
	return isfinite(verdict->score) &&
	       (verdict->target != TARGET_PARETO ||
		!isnan(verdict->figures.tokens_per_user));
}

bool verdict_reach(struct verdict *verdict, json_t *report,
		   const struct criteria *criteria, struct arena *arena,
		   struct error *error)
{
	const struct overrides *overrides = criteria->overrides;
	bool measured = report_is_measured(report);
	struct evaluation evaluation;
	struct goal goal;

	if (!overrides_goal(&goal, overrides, criteria->target, report, arena,
			    error) ||
	    !overrides_evaluation(&evaluation, overrides, report, arena, error))
		return false;
	if (!measured &&
	    (!goal_check(&goal, &evaluation, error) ||
	     !check_counted(report, &goal, &evaluation.sla, arena, error)))
		return false;
	json_object_del(report, "misses");
	*verdict = (struct verdict){ .target = (enum target)goal.target,
				     .standing = STANDING_QUALIFIES,
				     .figures = figures_of(report) };
	verdict->score = target_score(verdict->target, &verdict->figures);
	if (!report_completed(report)) {
		verdict->standing = STANDING_FAILED;
		return true;
	}
	find_misses(verdict, report, &goal, &evaluation.sla,
		    criteria->least_whole_share);
	if (verdict->standing != STANDING_QUALIFIES || can_be_ranked(verdict))
		return true;
	if (measured)
		verdict->standing = STANDING_UNRANKED;
	else
		hold_to(verdict, report, target_names[goal.target], NAN,
			AT_LEAST, 0);
	return true;
}

struct verdict verdict_of(const json_t *metrics,
			  const struct standard *standard)
{
	json_t *report = json_pack(
		"{s:O, s:f, s:{s:i}}", "metrics", metrics, "used_gpus",
		metric_get(metrics, METRIC_TOTAL_GPUS), "search", "id", 0);
	struct verdict verdict = { .target =
					   (enum target)standard->goal->target,
				   .steady = true,
				   .figures = figures_of(report) };

	if (standard->cost_per_hour > 0)
		verdict.figures.cost_per_hour = standard->cost_per_hour;
	verdict.score = target_score(verdict.target, &verdict.figures);
	if (metric_get(metrics, METRIC_COMPLETED_REQUESTS) > 0)
		find_misses(&verdict, report, standard->goal, standard->sla,
			    standard->least_whole_share);
	else
		verdict.standing = STANDING_FAILED;
	json_decref(report);
	return verdict;
}

#include "score/ranking/verdict.h"

#include "record/spec.h"
#include "score/metrics/report.h"

enum side {
	AT_MOST,
	AT_LEAST
};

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
	double paid_gpus = report_paid_gpus(report);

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
static void hold_to(struct verdict *verdict, json_t *report, const char *name,
		    double value, enum side side, double limit)
{
	bool at_most = side == AT_MOST;

	/* The means are sums of rounded samples. */
	if (limit == UNSET || (at_most ? value <= limit * (1 + 1e-12)
				       : value >= limit * (1 - 1e-12)))
		return;

	double ratio = at_most ? value / limit : limit / value;

	json_append_under(report, "misses",
			  json_pack("{s:s, s:o, s:f}", "metric", name, "value",
				    json_figure(value),
				    at_most ? "at_most" : "at_least", limit));
	verdict->miss = fmax(verdict->miss,
			     isnan(value) || value == 0 ? INFINITY : ratio);
	verdict->standing = MISSES;
}

static void hold_metric(struct verdict *verdict, json_t *report,
			const char *metric, enum side side, double limit)
{
	double value = json_number_at(json_at(report, "metrics"), metric);

	hold_to(verdict, report, metric, value, side, limit);
}

double whole_share(const json_t *report)
{
	const json_t *metrics = json_at(report, "metrics");

	if (!json_at(report, "search.id"))
		return NAN;
	return 1 - (json_number_at(metrics, "rejected_requests") +
		    json_number_at(metrics, "shortened_requests")) /
			   json_number_at(metrics, "num_requests");
}

static void find_misses(struct verdict *verdict, json_t *report,
			const struct goal *goal, const struct sla *sla,
			double least_whole_share)
{
	if (goal->strict_sla || target_is_thrift(verdict->target)) {
		hold_metric(verdict, report, "mean_ttft_ms", AT_MOST,
			    sla->ttft_ms);
		hold_metric(verdict, report, "mean_tpot_ms", AT_MOST,
			    sla->itl_ms);
		hold_metric(verdict, report, "mean_e2e_latency_ms", AT_MOST,
			    sla->e2e_ms);
	}
	hold_to(verdict, report, "sla_attainment", report_attainment(report),
		AT_LEAST, sla->attainment);
	hold_metric(verdict, report, "goodput_request_throughput_rps", AT_LEAST,
		    goal->constraints.min_goodput_rps);
	/* Or turning the long requests away would pass for speed. */
	if (whole_share(report) < least_whole_share)
		hold_to(verdict, report, "share_served_whole",
			whole_share(report), AT_LEAST, least_whole_share);
	if (json_at(report, "metrics.capacity_limit"))
		hold_metric(verdict, report, "capacity_rps", AT_LEAST, 0);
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
	*verdict =
		(struct verdict){ .target = (enum target)goal.target,
				  .standing = report_completed(report) ? BEST
								       : FAILED,
				  .figures = figures_of(report) };
	verdict->score = target_score(verdict->target, &verdict->figures);
	if (verdict->standing == BEST)
		find_misses(verdict, report, &goal, &evaluation.sla,
			    criteria->least_whole_share);
	if (verdict->standing != BEST || can_be_ranked(verdict))
		return true;
	if (measured)
		verdict->standing = UNRANKED;
	else
		hold_to(verdict, report, target_names[goal.target], NAN,
			AT_LEAST, 0);
	return true;
}

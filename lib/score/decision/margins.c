#include "score/decision/margins.h"

#include "record/spec.h"
#include "score/metrics/outlook.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/limits.h"

struct sla report_sla(const json_t *report)
{
	struct evaluation evaluation = { 0 };
	struct arena arena = { 0 };
	struct error ignored = { 0 };
	bool known =
		spec_read_evaluation(report, &evaluation, &arena, &ignored);

	arena_release(&arena);
	if (known)
		return evaluation.sla;
	return (struct sla){ .ttft_ms = UNSET,
			     .itl_ms = UNSET,
			     .max_itl_ms = UNSET,
			     .e2e_ms = UNSET,
			     .attainment = UNSET };
}

bool report_is_held_to_sla(const json_t *report)
{
	const char *target = json_text_at(report, "search.target");
	struct sla sla = report_sla(report);

	if (!sla_is_set(&sla))
		return false;
	return !report_is_searched(report) || sla.attainment != UNSET ||
	       json_is_true(json_at(report, "search.strict_sla")) ||
	       strcmp(target, target_names[TARGET_MIN_GPUS]) == 0 ||
	       strcmp(target, target_names[TARGET_COST]) == 0;
}

json_t *report_shortfalls(const json_t *report)
{
	if (json_is_array(json_at(report, "misses")))
		return json_incref(json_at(report, "misses"));
	if (report_is_searched(report) || !report_completed(report))
		return json_array();

	struct sla sla = report_sla(report);
	struct goal goal = {
		.target = TARGET_GOODPUT,
		.strict_sla = sla.attainment == UNSET,
		.constraints.min_goodput_rps = UNSET,
	};
	struct findings findings =
		limits_check(json_at(report, "metrics"),
			     &(struct standard){ .goal = &goal, .sla = &sla });
	json_t *misses = json_incref(findings.misses);

	findings_release(&findings);
	return misses;
}

bool report_holds(const json_t *report)
{
	if (!report_is_feasible(report))
		return false;

	json_t *misses = report_shortfalls(report);
	bool holds = json_array_size(misses) == 0;

	json_decref(misses);
	return holds;
}

static enum metric_statistic statistic_for(double attainment)
{
	if (attainment == UNSET)
		return STATISTIC_MEAN;
	if (attainment <= 0.5)
		return STATISTIC_MEDIAN;
	if (attainment <= 0.75)
		return STATISTIC_P75;
	if (attainment <= 0.9)
		return STATISTIC_P90;
	if (attainment <= 0.95)
		return STATISTIC_P95;
	return attainment <= 0.99 ? STATISTIC_P99 : STATISTIC_MAX;
}

double report_latency_ratio(const json_t *report)
{
	struct sla sla = report_sla(report);
	int from_mean = (int)statistic_for(sla.attainment) - STATISTIC_MEAN;
	double worst = NAN;

	for (enum bound bound = 0; bound < BOUNDS; bound++) {
		double limit = sla_bound_ms(&sla, bound);
		enum metric metric =
			(enum metric)((int)metric_of_bound(bound) + from_mean);

		if (limit > 0)
			worst = fmax(worst,
				     report_metric(report, metric) / limit);
	}
	return worst;
}

/* Returns the ratio of one end of a metric's range to the metric, or NAN. */
static double range_ratio(const json_t *report, enum metric metric, size_t end)
{
	const json_t *range =
		json_object_get(json_at(report, "ranges"), metric_key(metric));
	const json_t *figure = json_array_get(range, end);

	if (!json_is_number(figure))
		return NAN;
	return json_number_value(figure) / report_metric(report, metric);
}

double report_slow_end(const json_t *report)
{
	double percent = json_number_at(report, "search.slow_end.percent");

	if (!isnan(percent))
		return percent / 100;
	return fmax(range_ratio(report, METRIC_MEAN_TPOT_MS, 1),
		    1 / range_ratio(report, METRIC_OUTPUT_THROUGHPUT_TOK_S,
				    0)) -
	       1;
}

double report_fast_end(const json_t *report)
{
	return fmax(1 / range_ratio(report, METRIC_MEAN_TPOT_MS, 0),
		    range_ratio(report, METRIC_OUTPUT_THROUGHPUT_TOK_S, 1)) -
	       1;
}

bool report_borrows_timings(const json_t *report)
{
	json_t *roles =
		report_metric_json(report, METRIC_PREDICTION_PROVENANCE);
	const char *role;
	json_t *provenance;

	json_object_foreach(roles, role, provenance) {
		const char *source = json_text_at(provenance, "timing_source");

		if (strcmp(source, "borrowed_fit") == 0 ||
		    strcmp(source, "roofline") == 0)
			return true;
	}
	return false;
}

double report_assumed_acceptance(const json_t *report)
{
	json_t *roles =
		report_metric_json(report, METRIC_PREDICTION_PROVENANCE);
	const char *role;
	json_t *provenance;

	json_object_foreach(roles, role, provenance) {
		const json_t *drafts = json_at(provenance, "speculation");

		if (strcmp(json_text_at(drafts, "acceptance_source"),
			   "typical") == 0)
			return json_number_at(drafts, "acceptance_length");
	}
	return NAN;
}

bool report_has_faults(const json_t *report)
{
	return json_array_size(json_at(report, "config.faults")) > 0;
}

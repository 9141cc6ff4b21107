#include "score/ranking/candidate.h"

#include "record/fleet.h"
#include "score/metrics/features.h"
#include "score/metrics/report.h"

bool report_is_searched(const json_t *report)
{
	return json_at(report, "search.id") && !report_is_measured(report);
}

bool report_is_compared(const json_t *report)
{
	return report_is_searched(report) && json_at(report, "search.compared");
}

bool report_is_proposed(const json_t *report)
{
	return report_is_searched(report) && !report_is_compared(report);
}

bool report_is_robust(const json_t *report)
{
	return json_is_true(json_at(report, "search.slow_end.holds"));
}

bool report_is_unprotected(const json_t *report)
{
	return json_is_true(json_at(report, "best_without_survive"));
}

bool report_only_fails_scenario(const json_t *report)
{
	return json_at(json_array_get(json_at(report, "misses"), 0),
		       "scenario");
}

json_t *reports_robust(const json_t *reports)
{
	json_t *best = NULL, *report;
	size_t i;

	json_array_foreach(reports, i, report)
		if (report_is_robust(report) && report_is_feasible(report) &&
		    (!best || json_number_at(report, "score") >
				      json_number_at(best, "score")))
			best = report;
	return best;
}

void candidate_fleet_key(struct buffer *out, const json_t *report)
{
	buffer_printf(out, "%s\n%s\n", json_text_at(report, "given_label"),
		      json_text_at(report, "config.engine.model"));
	features_describe_pixels(out, json_at(report, "config"));
	fleet_describe(out, json_at(report, "config"));
}

bool candidates_differ_in_fleet(const json_t *reports)
{
	struct buffer first = { 0 }, own = { 0 };
	bool several = false;

	for (size_t i = 0; !several && i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);

		if (!report_is_proposed(report))
			continue;
		if (!first.length)
			candidate_fleet_key(&first, report);
		own.length = 0;
		candidate_fleet_key(&own, report);
		several =
			strcmp(buffer_string(&first), buffer_string(&own)) != 0;
	}
	buffer_release(&first);
	buffer_release(&own);
	return several;
}

/* A schedule's points are pairs of a time and a rate. */
static void describe_schedule(struct buffer *out, const json_t *schedule)
{
	double low = INFINITY, high = 0;
	json_t *point;
	size_t i;

	json_array_foreach(schedule, i, point) {
		low = fmin(low, json_number_value(json_array_get(point, 1)));
		high = fmax(high, json_number_value(json_array_get(point, 1)));
	}
	if (low < high)
		buffer_printf(out, "%.7g to ", low);
	buffer_printf(out, "%.7g requests/s", high);
}

static void describe_speed(struct buffer *out, double speedup)
{
	if (speedup == 1)
		buffer_puts(out, "the trace's own speed");
	else
		buffer_printf(out, "%.7g x the trace's speed", speedup);
}

void candidate_describe_load(struct buffer *out, const json_t *report)
{
	static const struct {
		const char *key, *words;
	} amounts[] = {
		{ "fraction", " of the KV cache" },
		{ "concurrency", " clients" },
		{ "requests_per_second", " requests/s" },
		{ "sessions_per_second", " sessions/s" },
	};
	const json_t *load = json_at(report, "config.traffic.load");
	double factor = json_number_at(report, "config.traffic.scale.rate");
	double speedup = json_number_at(load, "speedup");
	size_t start = out->length;

	if (!isnan(speedup)) {
		describe_speed(out, isnan(factor) ? speedup : speedup * factor);
		return;
	}
	if (json_array_size(json_at(load, "schedule")))
		describe_schedule(out, json_at(load, "schedule"));
	for (size_t i = 0; out->length == start && i < COUNT_OF(amounts); i++) {
		double amount = json_number_at(load, amounts[i].key);

		if (isnan(amount))
			continue;
		if (amount == 1 && strcmp(amounts[i].key, "concurrency") == 0)
			buffer_puts(out, "1 client");
		else
			buffer_printf(out, "%.7g%s", amount, amounts[i].words);
	}
	if (out->length > start && !isnan(factor) && factor != 1)
		buffer_printf(out, ", scaled by %.7g", factor);
}

static void scale_metric(json_t *metrics, enum metric metric, double factor)
{
	double scaled = metric_get(metrics, metric) * factor;

	if (isfinite(scaled))
		metric_put(metrics, metric, scaled);
}

void candidate_apply_bill(json_t *report)
{
	json_t *metrics = json_at(report, "metrics");
	json_t *gpus = json_at(report, "search.billed.gpus");
	double cost = json_number_at(report, "search.billed.cost_per_hour");

	if (!json_is_number(gpus))
		return;
	/* The bill is that of the workers at the start. */
	if (metric_get_json(metrics, METRIC_MEAN_GPUS)) {
		json_append_printf(json_at(report, "warnings"),
				   "its size changes, so its GPUs and cost are "
				   "not rounded up to whole nodes");
		return;
	}
	scale_metric(metrics, METRIC_GPU_HOURS,
		     json_number_value(gpus) /
			     json_number_at(report, "used_gpus"));
	json_put(report, "used_gpus", json_incref(gpus));
	if (isnan(cost))
		return;
	scale_metric(metrics, METRIC_COST_PER_MILLION_OUTPUT_TOKENS,
		     cost / metric_get(metrics, METRIC_COST_PER_HOUR));
	metric_put(metrics, METRIC_COST_PER_HOUR, cost);
}

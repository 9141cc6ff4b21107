#include "score/decision/why.h"

#include "base/text.h"
#include "record/goal.h"
#include "score/decision/figures.h"
#include "score/metrics/features.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/limits.h"

/* Starts the name of a limit that is missed while workers are down. */
#define OUTAGE "outage_"

/* A miss reads: before, its value, after, and its limit. */
static const struct wording {
	enum metric metric; /* what is missed; or METRIC_NONE, and a name */
	const char *name;
	struct grouped (*write)(double value);
	const char *before, *after;
} wordings[] = {
	{ .metric = METRIC_MEAN_TTFT_MS,
	  .write = figure_rounded,
	  .before = "mean TTFT ",
	  .after = " ms, limit " },
	{ .metric = METRIC_MEAN_TPOT_MS,
	  .write = figure_rounded,
	  .before = "mean TPOT ",
	  .after = " ms, limit " },
	{ .metric = METRIC_MEAN_LONGEST_ITL_MS,
	  .write = figure_rounded,
	  .before = "mean longest gap ",
	  .after = " ms, limit " },
	{ .metric = METRIC_MEAN_E2E_LATENCY_MS,
	  .write = figure_rounded,
	  .before = "mean latency ",
	  .after = " ms, limit " },
	{ .metric = METRIC_GOODPUT_REQUEST_THROUGHPUT_RPS,
	  .write = figure_rounded,
	  .before = "",
	  .after = " good requests/s, needs " },
	{ .name = "sustained_goodput_rps",
	  .write = figure_rounded,
	  .before = "",
	  .after = " good requests/s, needs " },
	{ .name = "sla_attainment",
	  .write = figure_share,
	  .before = "",
	  .after = " in SLA, needs " },
	{ .name = "share_served_whole",
	  .write = figure_share,
	  .before = "serves ",
	  .after = " of requests whole, needs " },
	{ .name = "share_served",
	  .write = figure_share,
	  .before = "serves ",
	  .after = " of requests, needs " },
	{ .name = "used_gpus",
	  .write = figure_whole,
	  .before = "",
	  .after = " GPUs, budget " },
};

/*
 * Returns false, and appends nothing, if the miss has no short wording, or if
 * rounding would hide it.
 */
static bool describe_briefly(struct buffer *out, const json_t *miss)
{
	double value = json_number_at(miss, "value");
	double limit = fmax(json_number_at(miss, "at_most"),
			    json_number_at(miss, "at_least"));
	const char *name = json_text_at(miss, "metric");
	bool in_outage = starts_with(name, OUTAGE);

	if (in_outage)
		name += strlen(OUTAGE);
	for (size_t i = 0; !isnan(value) && i < COUNT_OF(wordings); i++) {
		const struct wording *wording = &wordings[i];
		struct grouped own = wording->write(value);
		struct grouped bound = wording->write(limit);
		const char *key = wording->name ? wording->name
						: metric_key(wording->metric);

		if (strcmp(name, key) != 0 || strcmp(own.text, bound.text) == 0)
			continue;
		buffer_printf(out, "%s%s%s%s%s",
			      in_outage ? "during the outage " : "",
			      wording->before, own.text, wording->after,
			      bound.text);
		return true;
	}
	return false;
}

/* One overload misses many limits, and the attainment says most of it. */
static json_t *telling_miss(const json_t *misses)
{
	json_t *telling = json_array_get(misses, 0), *miss;
	size_t i;

	json_array_foreach(misses, i, miss)
		if (ends_with(json_text_at(miss, "metric"), "sla_attainment"))
			telling = miss;
	return telling;
}

static void describe_miss(struct buffer *out, json_t *miss,
			  const json_t *report)
{
	bool is_under_scenario =
		json_at(miss, "scenario") || json_at(report, "scenario");

	if (json_array_size(json_at(miss, "misses"))) {
		buffer_printf(out, "under '%s', ",
			      json_text_at(miss, "scenario"));
		miss = telling_miss(json_at(miss, "misses"));
	}
	if (strcmp(json_text_at(miss, "metric"), "steady") == 0 &&
	    is_under_scenario) {
		buffer_puts(out, "too close to its limit to be sure");
		return;
	}
	if (describe_briefly(out, miss))
		return;

	json_t *one_miss = json_copy((json_t *)report);

	json_put(one_miss, "misses", json_pack("[O]", miss));
	report_describe_misses(out, one_miss);
	json_decref(one_miss);
}

static void describe_misses(struct buffer *out, const json_t *misses,
			    const json_t *report)
{
	for (size_t i = 0; i < json_array_size(misses); i++) {
		if (i > 0)
			buffer_puts(out, "; ");
		describe_miss(out, json_array_get(misses, i), report);
	}
}

void why_it_misses(struct buffer *out, const json_t *misses,
		   const json_t *report)
{
	if (report_only_fails_scenario(report))
		describe_misses(out, misses, report);
	else if (json_array_size(misses))
		describe_miss(out, telling_miss(misses), report);
}

/* What follows the percentage by which a score is behind the first's. */
static const char *shortfall_words(enum target target)
{
	switch (target) {
	case TARGET_THROUGHPUT_PER_GPU:
		return "less throughput per GPU";
	case TARGET_GOODPUT:
		return "less goodput";
	case TARGET_GOODPUT_PER_GPU:
		return "less goodput per GPU";
	case TARGET_THROUGHPUT_PER_USER:
		return "slower for each user";
	case TARGET_TTFT:
		return "longer TTFT";
	case TARGET_E2E_LATENCY:
		return "longer latency";
	case TARGET_COST_PER_TOKEN:
		return "more cost per token";
	case TARGET_ENERGY_PER_TOKEN:
		return "more energy per token";
	default:
		return "less throughput";
	}
}

/* Says what broke a tie of scores; see docs/reference/ranking.md. */
static const char *tie_words(const json_t *report, const json_t *first,
			     enum target target)
{
	const enum metric latency = METRIC_MEAN_E2E_LATENCY_MS;
	const json_t *own = json_at(report, "config");
	const json_t *best = json_at(first, "config");

	if (pixel_budget_compare(features_pixel_budget(own),
				 features_pixel_budget(best)) < 0)
		return ", with fewer pixels";
	if (features_cpu_cores(own) > features_cpu_cores(best))
		return ", on more cores";
	if (target_seeks_least(target)) {
		if (sustained_goodput_rps(json_at(report, "metrics")) <
		    sustained_goodput_rps(json_at(first, "metrics")))
			return ", with less goodput";
		if (report_metric(report, latency) >
		    report_metric(first, latency))
			return ", with longer latency";
	}
	if (json_number_at(report, "used_gpus") >
	    json_number_at(first, "used_gpus"))
		return ", on more GPUs";
	if (features_offload_size(own) > features_offload_size(best))
		return ", with more offloaded KV";
	return "";
}

static void describe_tie(struct buffer *out, const json_t *report,
			 const json_t *first, enum target target)
{
	if (target == TARGET_COST)
		buffer_puts(out, "costs the same");
	else if (target == TARGET_MIN_GPUS)
		buffer_puts(out, "as many GPUs");
	else
		buffer_puts(out, "scores the same");
	buffer_puts(out, tie_words(report, first, target));
}

static void describe_gap(struct buffer *out, double gap, double best,
			 enum target target)
{
	double ratio = gap / fabs(best);
	struct grouped share = figure_share(ratio);
	const char *percent = ratio < 0.001 ? "under 0.1%" : share.text;

	if (target == TARGET_MIN_GPUS)
		buffer_printf(out, "needs %s more GPU%s",
			      figure_whole(gap).text, gap == 1 ? "" : "s");
	else if (target == TARGET_COST)
		buffer_printf(out, "costs %s more", percent);
	else
		buffer_printf(out, "%s %s", percent, shortfall_words(target));
}

void why_it_lost(struct buffer *out, const json_t *report, const json_t *first,
		 int target)
{
	double best = json_number_at(first, "score");
	double gap = best - json_number_at(report, "score");

	if (!report_completed(report))
		buffer_puts(out, "no request completed");
	else if (json_at(report, "misses"))
		describe_misses(out, json_at(report, "misses"), report);
	else if (report == first || json_is_true(json_at(report, "pareto")) ||
		 isnan(gap))
		return;
	else if (target == TARGET_PARETO)
		buffer_puts(out,
			    "another is as good both per GPU and per user");
	else if (gap > 0)
		describe_gap(out, gap, best, (enum target)target);
	else
		describe_tie(out, report, first, (enum target)target);
}

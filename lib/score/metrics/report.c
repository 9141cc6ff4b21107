#include "score/metrics/report.h"

#include "base/text.h"
#include "record/goal.h"
#include "record/spec.h"
#include "record/what_if.h"
#include "score/metrics/bottleneck.h"
#include "score/metrics/costs.h"
#include "score/metrics/outlook.h"
#include "score/metrics/over_time.h"
#include "score/metrics/ranges.h"
#include "score/metrics/warnings.h"

/* Copies each role's provenance from the spec, with its KV type set apart. */
static void put_provenance(json_t *metrics, const json_t *spec)
{
	json_t *sources = json_object();
	json_t *precisions = json_object();
	const char *role;
	json_t *provenance;

	json_object_foreach(json_at(spec, "provenance"), role, provenance) {
		json_t *source = json_copy(provenance);

		if (json_at(provenance, "kv_cache"))
			json_put(precisions, role,
				 json_incref(json_at(provenance, "kv_cache")));
		json_object_del(source, "kv_cache");
		json_object_del(source, "state_cache");
		json_put(sources, role, source);
	}
	metric_put_json(metrics, METRIC_KV_EVICTION_POLICY, json_string("lru"));
	metric_put_json(metrics, METRIC_KV_CACHE_PRECISION, precisions);
	metric_put_json(metrics, METRIC_PREDICTION_PROVENANCE, sources);
}

/* Only a role with kv_cache.state_cache has an entry in its provenance. */
static void put_state_cache(json_t *report, const json_t *spec)
{
	const char *role;
	json_t *provenance;

	json_object_foreach(json_at(spec, "provenance"), role, provenance) {
		json_t *state = json_at(provenance, "state_cache");

		if (!state)
			continue;
		if (!json_at(report, "state_cache"))
			json_put(report, "state_cache", json_object());
		json_put(json_at(report, "state_cache"), role,
			 json_incref(state));
	}
}

static void put_failure(json_t *metrics, const struct summary *summary)
{
	metric_put_json(metrics, METRIC_PREDICTION_STATUS,
			json_string("invalid"));
	metric_put_json(metrics, METRIC_STOP_REASON,
			json_string("no_completed_requests"));
	metric_put_json(metrics, METRIC_DIAGNOSTIC,
			json_sprintf("none of %lld requests completed",
				     (long long)summary->arrived));
}

static json_t *warnings_of(const json_t *spec, const json_t *metrics,
			   const struct summary *summary,
			   const struct totals *totals, bool has_end)
{
	json_t *warnings = json_array();

	if (!has_end || totals->cut_short)
		json_append_printf(warnings,
				   "the run is cut short: these figures cover "
				   "only its start");
	warn_of_run(warnings, spec, metrics, summary, totals);
	json_array_extend(warnings, json_at(spec, "warnings"));
	return warnings;
}

static void put_outlook(json_t *metrics, const json_t *spec,
			const struct summary *summary,
			const struct totals *totals)
{
	struct arena arena = { 0 };
	struct traffic traffic = { 0 };
	struct error ignored = { 0 };
	/* Results can be scored whatever a spec says of its traffic. */
	bool known = spec_read_traffic(spec, &traffic, &arena, &ignored);

	outlook_put(metrics, summary, totals, known ? &traffic : NULL);
	arena_release(&arena);
}

static json_t *metrics_of(const json_t *spec, struct summary *summary,
			  const struct totals *totals)
{
	json_t *metrics = summary_metrics(summary, totals);

	put_outlook(metrics, spec, summary, totals);
	costs_put(metrics, spec, totals);
	put_provenance(metrics, spec);
	if (!summary->by_status[TERMINAL_COMPLETED])
		put_failure(metrics, summary);
	return metrics;
}

/* Returns a new report, which takes over the reference to the metrics. */
static json_t *start_report(const json_t *spec, json_t *metrics, bool completed)
{
	json_t *report = record_new("report");

	json_put(report, "format", json_integer(STREAM_FORMAT));
	json_put(report, "id", json_or_null(json_at(spec, "id")));
	json_put(report, "rank", json_null());
	json_put(report, "label", json_null());
	json_put(report, "source", json_string("simulated"));
	json_put(report, "status",
		 json_string(completed ? "feasible" : "failed"));
	json_put(report, "score",
		 json_or_null(metric_get_json(metrics,
					      METRIC_OUTPUT_THROUGHPUT_TOK_S)));
	json_put(report, "used_gpus",
		 json_or_null(metric_get_json(metrics, METRIC_TOTAL_GPUS)));
	json_put(report, "config", json_incref(json_at(spec, "config")));
	if (json_object_size(json_at(spec, "search"))) {
		json_put(report, "search", json_copy(json_at(spec, "search")));
		/* How the search was split is no part of its answer. */
		json_object_del(json_at(report, "search"), "shard");
	}
	what_if_copy(report, spec);
	json_put(report, "metrics", metrics);
	return report;
}

json_t *report_new(const json_t *spec, struct summary *summary,
		   const json_t *end, struct error *error)
{
	struct arena arena = { 0 };
	struct totals totals;
	struct error_ranges ranges = { 0 };

	if (!totals_read(end, &totals, &arena, error) ||
	    !spec_read_ranges(spec, &ranges, &arena, error)) {
		arena_release(&arena);
		return NULL;
	}

	bool completed = summary->by_status[TERMINAL_COMPLETED] > 0;
	json_t *report = start_report(spec, metrics_of(spec, summary, &totals),
				      completed);

	if (completed && end)
		report_put_ranges(report, &ranges, summary, &totals);
	json_put(report, "warnings",
		 warnings_of(spec, json_at(report, "metrics"), summary, &totals,
			     end != NULL));
	put_state_cache(report, spec);
	json_put(report, "series", json_or_null(json_at(end, "series")));
	over_time_put(report, summary, &totals);
	bottleneck_put(report, &totals.profile);
	arena_release(&arena);
	return report;
}

bool report_check(const json_t *report, struct error *error)
{
	const json_t *label = json_at(report, "given_label");

	if (!record_check_format(report, error))
		return false;
	if (!json_is_object(json_at(report, "metrics")))
		return error_key(error, "metrics", "expected a mapping");
	if (label && !json_string_length(label))
		return error_key(error, "given_label", "expected a name");
	if (!report_is_measured(report))
		return true;
	if (!*json_text_at(report, "file"))
		return error_key(error, "file",
				 "expected the measured file's name");
	if (!json_is_number(json_at(report, "run")))
		return error_key(error, "run",
				 "expected its place in that file");
	return true;
}

bool report_completed(const json_t *report)
{
	return strcmp(json_text_at(report, "status"), "failed") != 0;
}

bool report_is_measured(const json_t *report)
{
	return strcmp(json_text_at(report, "source"), "measured") == 0;
}

bool report_is_feasible(const json_t *report)
{
	return strcmp(json_text_at(report, "status"), "feasible") == 0;
}

double metrics_paid_gpus(const json_t *metrics)
{
	return metric_get(metrics, METRIC_GPU_HOURS) /
	       (metric_get(metrics, METRIC_DURATION_MS) / MS_PER_HOUR);
}

double report_paid_gpus(const json_t *report)
{
	return metrics_paid_gpus(json_at(report, "metrics"));
}

double metrics_attainment(const json_t *metrics)
{
	return metric_get(metrics, METRIC_GOODPUT_COMPLETED_REQUESTS) /
	       (metric_get(metrics, METRIC_NUM_REQUESTS) -
		fmax(0, metric_get(metrics, METRIC_PENDING_REQUESTS)));
}

double report_attainment(const json_t *report)
{
	return metrics_attainment(json_at(report, "metrics"));
}

static void describe_miss(struct buffer *out, const json_t *miss,
			  const json_t *report)
{
	const char *name = json_text_at(miss, "metric");
	double value = json_number_at(miss, "value");

	if (strcmp(name, metric_key(METRIC_CAPACITY_RPS)) == 0)
		buffer_printf(out, "no rate passes, for %s",
			      json_text_at(json_at(report, "metrics"),
					   metric_key(METRIC_CAPACITY_LIMIT)));
	else if (json_at(miss, "reason"))
		buffer_puts(out, json_text_at(miss, "reason"));
	else if (!json_at(miss, "value") &&
		 strcmp(name, metric_key(METRIC_MEAN_LONGEST_ITL_MS)) == 0)
		buffer_puts(out, "max_itl_ms cannot be judged, as the run "
				 "lacks each reply's longest gap");
	else if (!json_at(miss, "value") &&
		 strcmp(name, target_names[TARGET_ENERGY_PER_TOKEN]) == 0)
		buffer_puts(out,
			    "its energy is unknown: that takes a run timed by "
			    "kernels, on a GPU with watts and idle_watts");
	else if (!json_at(miss, "value") &&
		 metric_get_json(json_at(report, "metrics"), METRIC_SEMANTICS))
		buffer_printf(out,
			      "%s is unknown with an analytical encoder pool; "
			      "set its mode to native",
			      name);
	else if (!json_at(miss, "value"))
		buffer_printf(out, "%s has no samples", name);
	else if (json_at(miss, "at_most"))
		buffer_printf(out, "%s is %.4g, and must be at most %.6g", name,
			      value, json_number_at(miss, "at_most"));
	else
		buffer_printf(out, "%s is %.4g, and must be at least %.6g",
			      name, value, json_number_at(miss, "at_least"));
}

void report_describe_misses(struct buffer *out, const json_t *report)
{
	const json_t *misses = json_at(report, "misses");

	for (size_t i = 0; i < json_array_size(misses); i++) {
		if (i > 0)
			buffer_puts(out, "; ");
		describe_miss(out, json_array_get(misses, i), report);
	}
}

void report_drop_warnings(json_t *report, const char *start)
{
	json_t *warnings = json_at(report, "warnings");

	for (size_t i = json_array_size(warnings); i--;) {
		const char *text =
			json_string_value(json_array_get(warnings, i));

		if (text && starts_with(text, start))
			json_array_remove(warnings, i);
	}
}

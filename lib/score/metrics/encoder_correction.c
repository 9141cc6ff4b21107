#include "score/metrics/encoder_correction.h"

#include "score/metrics/metric.h"

/* Scales a metric and adds to it. One that is null or absent stays so. */
static void adjust(json_t *metrics, enum metric metric, double factor,
		   double offset)
{
	double value = metric_get(metrics, metric);

	if (!isnan(value))
		metric_put(metrics, metric, value * factor + offset);
}

/* Returns how many times longer the run takes at the pool's capacity. */
static double slowdown_of(const json_t *metrics, const struct overlay *overlay)
{
	if (overlay->capacity_rps == UNSET)
		return 1;
	return fmax(1, metric_get(metrics, METRIC_REQUEST_THROUGHPUT_RPS) /
			       overlay->capacity_rps);
}

double encoder_correction_apply(json_t *metrics, const struct overlay *overlay)
{
	double slowdown = slowdown_of(metrics, overlay);

	for (enum metric metric = METRIC_NONE + 1; metric < METRICS; metric++) {
		enum metric_kind kind = metric_info(metric)->kind;

		if (!metric_get_json(metrics, metric))
			continue;
		if (kind == KIND_SPREAD || kind == KIND_GOODPUT)
			metric_put(metrics, metric, NAN);
		else if (kind == KIND_THROUGHPUT)
			adjust(metrics, metric, 1 / slowdown, 0);
	}
	adjust(metrics, METRIC_ENCODER_LATENCY_MS, 1, overlay->latency_ms);
	adjust(metrics, METRIC_MEAN_TTFT_MS, 1, overlay->latency_ms);
	adjust(metrics, METRIC_MEAN_E2E_LATENCY_MS, 1, overlay->latency_ms);
	/* How many of a task's requests add the pool's time is not known. */
	adjust(metrics, METRIC_OF(FAMILY_TRAJECTORY, STATISTIC_MEAN), NAN, 0);
	adjust(metrics, METRIC_DURATION_MS, slowdown, 0);
	metric_put_json(metrics, METRIC_SEMANTICS,
			json_string("analytical_epd_overlay"));
	return slowdown;
}

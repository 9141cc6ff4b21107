#include "score/metrics/course.h"

#include "score/metrics/outlook.h"

static double seconds_of(int64_t ns)
{
	return ns == UNSET ? NAN : ms_from_ns(ns) / 1000;
}

static json_t *describe_outage(const struct outages *outages,
			       const struct sla *sla)
{
	const struct window *sums = &outages->worst_sums;
	json_t *outage = json_object();

	json_put(outage, "from_seconds",
		 json_real(seconds_of(outages->worst.from_ns)));
	json_put(outage, "to_seconds",
		 json_real(seconds_of(outages->worst.to_ns)));
	json_put(outage, "open_ended",
		 json_boolean(outages->worst_is_open_ended));
	json_put(outage, "requests", json_integer(sums->arrived));
	json_put(outage, "failed_requests", json_integer(sums->failed));
	json_put(outage, "share_served",
		 json_real(1 - (double)sums->failed / (double)sums->arrived));
	if (sla_is_set(sla)) {
		json_put(outage, "missed_requests", json_integer(sums->missed));
		json_put(outage, "sla_attainment",
			 json_real(window_attainment(sums)));
	}
	for (enum bound bound = 0; bound < BOUNDS; bound++)
		json_put(outage, metric_key(metric_of_bound(bound)),
			 json_finite_or_null(sums->sum_ms[bound] /
					     (double)sums->samples[bound]));
	return outage;
}

void course_put(json_t *metrics, const struct summary *summary,
		const struct outages *outages)
{
	const struct sla *sla = &summary->sla;
	double minutes = NAN;

	if (sla_is_set(sla))
		minutes =
			(double)windows_minutes_outside(&summary->windows, sla);
	metric_put(metrics, METRIC_MINUTES_OUTSIDE_SLA, minutes);
	if (!outages->count)
		return;
	metric_put(metrics, METRIC_RETRIED_REQUESTS, (double)summary->retried);
	metric_put(metrics, METRIC_TIME_TO_RECOVER_SECONDS,
		   seconds_of(outages->recovery_ns));
	if (outages->worst_sums.arrived)
		metric_put_json(metrics, METRIC_OUTAGE,
				describe_outage(outages, sla));
}

bool course_is_known(const json_t *metrics)
{
	return json_object_get(metrics, metric_key(METRIC_MINUTES_OUTSIDE_SLA));
}

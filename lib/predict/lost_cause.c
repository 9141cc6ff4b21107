#include "predict/lost_cause.h"

/* To miss by far is to fall this share short, or be this many times as slow. */
static const double far_share = 0.1, far_factor = 2;

struct lost_cause lost_cause_new(const struct prediction *prediction,
				 const struct standard *standard)
{
	const struct traffic *traffic = prediction->traffic;
	bool by_chance = traffic_is_stationary(traffic) &&
			 traffic_offered_rps(traffic) != UNSET;
	double count = (double)prediction_result_count(prediction);
	struct lost_cause watch = {
		.sla = standard->sla,
		.least_share = standard_least_share(
			standard,
			by_chance ? traffic_offered_rps(traffic) : NAN),
	};

	/* A capacity's search chooses its own length, and meets the SLA. */
	if (traffic->load.type == LOAD_CAPACITY)
		count = INFINITY;
	/* The small additions keep a run that is exactly at a limit. */
	watch.misses_allowed = count * (1 + 1e-9 - fmin(1, watch.least_share) +
					(by_chance ? far_share : 0));
	for (enum bound bound = 0; bound < BOUNDS; bound++) {
		double bound_ms = sla_bound_ms(standard->sla, bound);

		watch.sum_allowed_ms[bound] = INFINITY;
		if (bound_ms != UNSET && standard_is_strict(standard))
			watch.sum_allowed_ms[bound] =
				count * bound_ms *
				(by_chance ? far_factor : 1 + 1e-9);
	}
	return watch;
}

void lost_cause_add(struct lost_cause *watch,
		    const struct result_record *result)
{
	double latency_ms[BOUNDS];

	if (watch->cause != CAUSE_NONE)
		return;
	watch->results++;
	misses_add(&watch->misses, watch->sla, result);
	if ((double)watch->misses.count > watch->misses_allowed)
		watch->cause = cause_of_bound(misses_commonest(&watch->misses));
	if (!bounded_latencies(result, latency_ms))
		return;
	for (enum bound bound = 0; bound < BOUNDS; bound++) {
		watch->sum_ms[bound] += fmax(0, latency_ms[bound]);
		if (watch->sum_ms[bound] > watch->sum_allowed_ms[bound])
			watch->cause = cause_of_bound(bound);
	}
}

double lost_cause_miss(const struct lost_cause *watch)
{
	double met = 1 - (double)watch->misses.count / watch->results;
	double miss = fmax(1, watch->least_share / met);

	for (enum bound bound = 0; bound < BOUNDS; bound++)
		if (isfinite(watch->sum_allowed_ms[bound]))
			miss = fmax(miss,
				    watch->sum_ms[bound] / watch->results /
					    sla_bound_ms(watch->sla, bound));
	return miss;
}

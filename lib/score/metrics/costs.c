#include "score/metrics/costs.h"

#include "record/engine_spec.h"
#include "score/metrics/fleet_size.h"
#include "score/metrics/metric.h"

/* What an hour costs: of the run's mean fleet, and of the fixed one. */
struct hourly {
	double mean, fixed;
};

static struct hourly hourly_costs(const json_t *spec,
				  const struct totals *totals)
{
	struct hourly costs = { 0 };

	for (enum role_kind role = 0; role < ROLES; role++) {
		const json_t *provenance =
			json_at(json_at(spec, "provenance"), role_names[role]);
		const struct usage *usage = fleet_usage(totals, role);
		double at_start = json_number_at(provenance, "cost_per_hour");

		if (!provenance)
			continue;
		if (!usage || !fleet_is_scaled(totals)) {
			costs.mean += at_start;
			costs.fixed += at_start;
			continue;
		}

		double each = at_start / (double)usage->workers;

		costs.mean += each * fleet_mean_workers(totals, usage);
		if (totals->fixed_fleet)
			costs.fixed += each * (double)fleet_fixed_workers(
						      totals, role);
	}
	return costs;
}

void costs_put(json_t *metrics, const json_t *spec, const struct totals *totals)
{
	struct hourly costs = hourly_costs(spec, totals);
	bool scaled = fleet_is_scaled(totals);
	json_t *fixed = metric_get_json(metrics, METRIC_FIXED_FLEET);

	if (!(costs.mean > 0))
		return;

	double hours = metric_get(metrics, METRIC_GPU_HOURS) /
		       metric_get(metrics, scaled ? METRIC_MEAN_GPUS
						  : METRIC_TOTAL_GPUS);
	double tokens = metric_get(metrics, METRIC_TOTAL_OUTPUT_TOKENS);

	metric_put(metrics, METRIC_COST_PER_HOUR, costs.mean);
	metric_put(metrics, METRIC_COST_PER_MILLION_OUTPUT_TOKENS,
		   costs.mean * hours / tokens * 1e6);
	if (scaled)
		metric_put(metrics, METRIC_TOTAL_COST, costs.mean * hours);
	if (!fixed)
		return;
	metric_put(fixed, METRIC_COST_PER_HOUR, costs.fixed);
	metric_put(fixed, METRIC_TOTAL_COST,
		   costs.fixed * totals->fixed_fleet->clock_ms / MS_PER_HOUR);
}

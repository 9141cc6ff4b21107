#include "score/metrics/fleet_size.h"

#include "record/engine_spec.h"
#include "score/metrics/metric.h"

const struct usage *fleet_usage(const struct totals *totals,
				enum role_kind role)
{
	if (role == ROLE_ENCODER)
		return totals->encoder;
	if (role == ROLE_PREFILL)
		return totals->prefill;
	if (role == (totals->prefill ? ROLE_DECODE : ROLE_AGGREGATED))
		return &totals->usage;
	return NULL;
}

bool fleet_is_scaled(const struct totals *totals)
{
	for (size_t i = 0; i < totals->events.count; i++)
		if (totals->events.items[i].change >= FLEET_STARTED)
			return true;
	return totals->fixed_fleet;
}

double fleet_mean_workers(const struct totals *totals,
			  const struct usage *usage)
{
	if (usage->worker_ms > 0 && totals->clock_ms > 0 &&
	    fleet_is_scaled(totals))
		return usage->worker_ms / totals->clock_ms;
	return usage->workers == UNSET ? NAN : (double)usage->workers;
}

static double gpus_of(const struct totals *totals,
		      const int64_t workers[static ROLES])
{
	double gpus = 0;

	for (enum role_kind role = 0; role < ROLES; role++) {
		const struct usage *usage = fleet_usage(totals, role);

		if (!usage)
			continue;
		if (workers[role] == UNSET || usage->gpus_per_worker == UNSET)
			return NAN;
		gpus += (double)workers[role] * (double)usage->gpus_per_worker;
	}
	return gpus;
}

double fleet_peak_gpus(const struct totals *totals)
{
	int64_t paid[ROLES] = { 0 };

	for (enum role_kind role = 0; role < ROLES; role++)
		if (fleet_usage(totals, role))
			paid[role] = fleet_usage(totals, role)->workers;

	double peak = gpus_of(totals, paid);

	for (size_t i = 0; i < totals->events.count; i++) {
		const struct fleet_event *event = &totals->events.items[i];

		paid[event->role] = event->paid;
		peak = fmax(peak, gpus_of(totals, paid));
	}
	return peak;
}

int64_t fleet_fixed_workers(const struct totals *totals, enum role_kind role)
{
	if (role == ROLE_ENCODER)
		return totals->encoder->workers;
	if (role == ROLE_PREFILL)
		return totals->fixed_fleet->prefill_workers;
	return totals->fixed_fleet->workers;
}

void fleet_put_fixed(json_t *metrics, const struct totals *totals)
{
	const struct fixed_fleet *fixed = totals->fixed_fleet;
	json_t *fleet = json_object();
	json_t *replicas = json_object();
	int64_t workers[ROLES] = { 0 };

	for (enum role_kind role = 0; role < ROLES; role++) {
		if (!fleet_usage(totals, role))
			continue;
		workers[role] = fleet_fixed_workers(totals, role);
		json_put(replicas, role_names[role],
			 json_integer(workers[role]));
	}

	double gpus = gpus_of(totals, workers);

	json_put(fleet, "replicas", replicas);
	metric_put(fleet, METRIC_TOTAL_GPUS, gpus);
	metric_put(fleet, METRIC_GPU_HOURS,
		   gpus * fixed->clock_ms / MS_PER_HOUR);
	if (fixed->attainment != UNSET)
		json_put(fleet, "sla_attainment", json_real(fixed->attainment));
	if (fixed->minutes_outside_sla != UNSET)
		metric_put(fleet, METRIC_MINUTES_OUTSIDE_SLA,
			   (double)fixed->minutes_outside_sla);
	metric_put_json(metrics, METRIC_FIXED_FLEET, fleet);
}

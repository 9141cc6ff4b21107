#include "score/metrics/stations.h"

#include <string.h>

#include "score/metrics/outlook.h"
#include "score/metrics/report.h"

/* A CPU with a queue for this share of the time is fully used. */
static const double standing = 0.8;

double evidence_metric(const struct evidence *evidence, enum metric which)
{
	return fmax(0, metric_get(evidence->metrics, which));
}

enum resource profile_best_resource(const struct role_profile *profile,
				    enum resource first, enum resource left_out)
{
	enum resource best = RESOURCES;

	for (enum resource i = first; i < RESOURCES; i++)
		if (i != left_out &&
		    (best == RESOURCES ||
		     profile->savings[i] > profile->savings[best]))
			best = i;
	return best;
}

bool profile_knows_hardware(const struct role_profile *profile)
{
	for (enum resource i = 0; profile && i < RESOURCE_FIRST_LIMIT; i++)
		if (profile->savings[i] > 0)
			return true;
	return false;
}

const struct role_profile *evidence_profile(const struct evidence *evidence,
					    enum station station)
{
	if (station == AT_PREFILL)
		return evidence->profile->prefill;
	if (evidence->split)
		return evidence->profile->decode;
	return evidence->profile->aggregated;
}

/*
 * One request keeps a decoding worker busy, so its use is only the part of that
 * time that grows with the requests, unless it is turning them away.
 */
static struct station_load load_of_workers(const struct evidence *evidence,
					   enum station station,
					   enum metric busy)
{
	const struct role_profile *profile =
		evidence_profile(evidence, station);
	struct station_load load = { .use = evidence_metric(evidence, busy),
				     .saving = 0.5 };

	if (!profile)
		return load;
	if (profile_knows_hardware(profile))
		load.saving = profile->savings[profile_best_resource(
			profile, 0, RESOURCES)];
	if (station == AT_WORKERS)
		load.use *= fmin(1, fmax(profile->marginal,
					 profile->held_back / STATION_OFTEN));
	return load;
}

static void weigh_use(struct evidence *evidence)
{
	struct station_load *stations = evidence->stations;
	const struct profile *profile = evidence->profile;

	for (enum station i = 0; i < STATIONS; i++)
		stations[i].saving = 0.5;
	stations[AT_WORKERS] =
		load_of_workers(evidence, AT_WORKERS,
				evidence->split ? METRIC_DECODE_BUSY_RATIO
						: METRIC_GPU_BUSY_RATIO);
	if (evidence->split)
		stations[AT_PREFILL] = load_of_workers(
			evidence, AT_PREFILL, METRIC_PREFILL_BUSY_RATIO);
	stations[AT_STREAMING].use = fmin(1, profile->loop_behind / standing);
	stations[AT_FRONTEND].use =
		fmin(1, profile->frontend_queued / standing);
	stations[AT_ENCODER].use =
		evidence_metric(evidence, METRIC_ENCODER_BUSY_RATIO);
	stations[AT_KV_TRANSFER].use = profile->sending;
	stations[AT_HOST_LINK].use =
		evidence_metric(evidence, METRIC_KV_COPY_STALL_RATIO);
}

/* Returns whether it is the first token that misses the SLA. */
static bool misses_ttft(const json_t *metrics)
{
	const char *limit =
		json_text_at(metrics, metric_key(METRIC_CAPACITY_LIMIT));

	if (*limit)
		return strcmp(limit, capacity_limit_names[BOUND_TTFT]) == 0;
	return metrics_attainment(metrics) < ALL_SERVED &&
	       outlook_of_load(metrics).most_missed == BOUND_TTFT;
}

/*
 * Finds the hand-off's fixed delay. It follows the prefill, unless the backend
 * has the prefill wait for it, in the inbox.
 */
static void move_to_handoff(const struct evidence *evidence,
			    double ms[STATIONS])
{
	double delay_ms = evidence->profile->handoff *
			  evidence_metric(evidence, METRIC_MEAN_E2E_LATENCY_MS);
	double after_ms =
		fmax(0, evidence_metric(evidence,
					METRIC_MEAN_HANDOFF_TO_FIRST_TOKEN_MS) -
				ms[AT_KV_TRANSFER]);
	double before_ms = fmin(
		fmax(0, delay_ms - after_ms),
		evidence_metric(evidence, METRIC_MEAN_SCHEDULER_INBOX_WAIT_MS));

	ms[AT_HANDOFF] = before_ms + fmin(delay_ms, after_ms);
	ms[AT_PREFILL] -= before_ms;
}

/*
 * A request holds its KV while it waits for a load, so loads cause a part of
 * the queue: their share of the time for which an aggregated worker holds it.
 */
static double queued_behind_loads_ms(const struct evidence *evidence)
{
	double load_ms = evidence_metric(evidence, METRIC_MEAN_KV_LOAD_WAIT_MS);
	double held_ms =
		load_ms +
		evidence_metric(evidence, METRIC_MEAN_PREFILL_ELAPSED_MS) +
		evidence_metric(evidence, METRIC_MEAN_E2E_LATENCY_MS) -
		evidence_metric(evidence, METRIC_MEAN_TTFT_MS);

	if (evidence->split || !(held_ms > 0))
		return 0;
	return evidence_metric(evidence, METRIC_MEAN_RECEIVE_TO_ADMIT_MS) *
	       load_ms / held_ms;
}

/* Shares the mean latency out among the stations. */
static void weigh_latency(struct evidence *evidence)
{
	struct station_load *stations = evidence->stations;
	bool of_ttft = misses_ttft(evidence->metrics);
	double total_ms =
		evidence_metric(evidence, of_ttft ? METRIC_MEAN_TTFT_MS
						  : METRIC_MEAN_E2E_LATENCY_MS);
	double ms[STATIONS] = {
		[AT_FRONTEND] =
			evidence_metric(evidence, METRIC_MEAN_FRONTEND_MS),
		[AT_STREAMING] =
			fmax(evidence->profile->loop_lag_ms,
			     evidence_metric(
				     evidence,
				     METRIC_MEAN_RESULT_OBSERVATION_DELAY_MS)),
		[AT_ENCODER] =
			evidence_metric(evidence, METRIC_ENCODER_LATENCY_MS),
		[AT_HOST_LINK] =
			evidence_metric(evidence, METRIC_MEAN_KV_LOAD_WAIT_MS),
		[AT_KV_TRANSFER] =
			evidence_metric(evidence, METRIC_MEAN_KV_TRANSFER_MS),
	};
	double left = 1;

	if (evidence->split)
		ms[AT_PREFILL] =
			evidence_metric(evidence,
					METRIC_MEAN_SCHEDULER_INBOX_WAIT_MS) +
			evidence_metric(evidence,
					METRIC_MEAN_RECEIVE_TO_ADMIT_MS) +
			evidence_metric(evidence,
					METRIC_MEAN_PREFILL_ELAPSED_MS);
	move_to_handoff(evidence, ms);
	ms[AT_HOST_LINK] += queued_behind_loads_ms(evidence);
	evidence->latency = of_ttft ? "TTFT" : "latency";
	for (enum station i = 0; total_ms > 0 && i < STATIONS; i++) {
		stations[i].share = ms[i] / total_ms;
		left -= stations[i].share;
	}

	/* A pass that waits for a copy of KV is the link's doing. */
	double stalled = left * fmin(1, stations[AT_HOST_LINK].use);

	stations[AT_HOST_LINK].share += stalled;
	stations[AT_WORKERS].share = left - stalled;
}

enum station station_most_used(const struct evidence *evidence,
			       enum station first)
{
	enum station most = first;

	for (enum station i = first; i < STATIONS; i++)
		if (evidence->stations[i].use > evidence->stations[most].use)
			most = i;
	return most;
}

/*
 * A station at its cap sets the pace, wherever the requests wait for it.
 * Without one, the station is chosen whose relief takes the most off the
 * latency.
 */
enum station station_limiting(const struct evidence *evidence)
{
	const struct station_load *stations = evidence->stations;

	/* Without a profile, busy decoding workers may still have room. */
	enum station best = station_most_used(
		evidence, evidence_profile(evidence, AT_WORKERS) ? AT_WORKERS
								 : AT_PREFILL);

	/* Slow copies hold blocks and lengthen passes, so workers look full. */
	if (stations[AT_HOST_LINK].share > STATION_OFTEN)
		return AT_HOST_LINK;
	if (stations[best].use >= STATION_SATURATED)
		return best;
	best = 0;
	for (enum station i = 0; i < STATIONS; i++)
		if (stations[i].share * stations[i].saving >
		    stations[best].share * stations[best].saving)
			best = i;
	return best;
}

struct evidence evidence_of(const json_t *report, const struct profile *profile)
{
	struct evidence evidence = {
		.report = report,
		.config = json_at(report, "config"),
		.metrics = json_at(report, "metrics"),
		.profile = profile,
		.split = json_at(report, "config.engine.workers.prefill"),
	};

	weigh_use(&evidence);
	weigh_latency(&evidence);
	return evidence;
}

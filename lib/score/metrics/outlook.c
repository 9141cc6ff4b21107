#include "score/metrics/outlook.h"

#include <string.h>

#include "score/metrics/course.h"

static const double held_share_allowed = 0.05;

static const char *const backlog_names[] = {
	[BACKLOG_BOUNDED] = "bounded",
	[BACKLOG_UNKNOWN] = "unknown",
	[BACKLOG_GROWS] = "grows",
};

enum metric metric_of_bound(enum bound bound)
{
	static const enum metric means[BOUNDS] = {
		[BOUND_TTFT] = METRIC_MEAN_TTFT_MS,
		[BOUND_ITL] = METRIC_MEAN_TPOT_MS,
		[BOUND_E2E] = METRIC_MEAN_E2E_LATENCY_MS,
		[BOUND_MAX_ITL] = METRIC_MEAN_LONGEST_ITL_MS,
	};

	return means[bound];
}

bool client_is_held_back(const struct client_counts *client)
{
	return client->held_share > held_share_allowed;
}

/* Requests can be piped to a spec whose traffic did not make them. */
static struct arrivals arrivals_of(const struct summary *summary,
				   const struct totals *totals,
				   const struct traffic *traffic)
{
	bool open = totals->client.timed_arrivals > 0;
	int64_t results =
		summary->arrived + summary->by_outcome[OUTCOME_NOT_ARRIVED];

	struct arrivals arrivals = {
		.open = open,
		.generated = traffic && traffic_is_stationary(traffic) &&
			     open == (traffic_offered_rps(traffic) != UNSET) &&
			     results == traffic_count(traffic) *
						traffic_turns(traffic),
	};

	if (open && arrivals.generated)
		arrivals.stated_rps = traffic_offered_rps(traffic);
	return arrivals;
}

/* A longer run would prolong the fleet's last state, so that is what counts. */
static void set_phase(struct arrivals *arrivals, const struct outages *outages,
		      const struct summary *summary,
		      const struct totals *totals)
{
	int64_t end_ns = summary->last_arrival_ns;

	arrivals->phase_ns = outages->last_phase_ns;
	for (size_t i = 0; arrivals->generated && i < totals->events.count;
	     i++) {
		const struct fleet_event *event = &totals->events.items[i];
		int64_t at_ns = ns_from_ms(event->at_ms);

		if (event->change != FLEET_READY &&
		    event->change != FLEET_DRAINING)
			continue;
		if (at_ns < end_ns / 2)
			arrivals->phase_ns = max64(arrivals->phase_ns, at_ns);
		else if (at_ns < end_ns)
			arrivals->keeps_scaling = true;
	}
}

/*
 * The time that a client holds a request back is in no latency, so the results
 * do not show that queue. Chance explains the square root of the arrivals.
 */
static enum backlog with_client_queue(enum backlog backlog,
				      const struct client_counts *client,
				      bool generated)
{
	if (client_is_held_back(client))
		return BACKLOG_GROWS;
	if (generated && backlog == BACKLOG_BOUNDED &&
	    client->held_share * sqrt((double)client->timed_arrivals) > 0.5)
		return BACKLOG_UNKNOWN;
	return backlog;
}

/* Under a closed load, what the pool is offered is what the workers serve. */
static bool saturates_pool(const struct summary *summary,
			   const struct overlay *overlay, double offered_rps)
{
	if (!overlay || overlay->capacity_rps == UNSET)
		return false;
	if (!isfinite(offered_rps))
		offered_rps = (double)summary->by_status[TERMINAL_COMPLETED] /
			      ms_from_ns(summary->end_ns) * 1000;
	return offered_rps > overlay->capacity_rps;
}

static void put_range(json_t *record, const char *key, struct interval range,
		      double offset)
{
	if (!isnan(range.low))
		json_put(record, key,
			 json_pack("[o, o]",
				   json_finite_or_null(range.low + offset),
				   json_finite_or_null(range.high + offset)));
}

static void put_ranges(json_t *record, const struct outlook *outlook,
		       const struct sla *sla, const struct overlay *overlay)
{
	if (sla_is_set(sla) && !overlay)
		put_range(record, "sla_attainment", outlook->attainment_range,
			  0);
	for (enum bound bound = 0; bound < BOUNDS; bound++) {
		bool delayed =
			overlay && (bound == BOUND_TTFT || bound == BOUND_E2E);

		put_range(record, metric_key(metric_of_bound(bound)),
			  outlook->mean_ms[bound],
			  delayed ? overlay->latency_ms : 0);
	}
}

static json_t *outlook_of_run(const struct summary *summary,
			      const struct totals *totals,
			      struct arrivals arrivals)
{
	struct outlook outlook =
		steadiness_outlook(&summary->steadiness, arrivals);
	enum backlog backlog = with_client_queue(
		outlook.backlog, &totals->client, arrivals.generated);
	double offered_rps = arrivals.open ? outlook.arrival_rps : NAN;
	json_t *record = json_object();

	if (arrivals.stated_rps > 0)
		offered_rps = arrivals.stated_rps;

	bool saturated = saturates_pool(summary, totals->overlay, offered_rps);

	json_put(record, "backlog",
		 json_string(
			 backlog_names[saturated ? BACKLOG_GROWS : backlog]));
	if (outlook.backlog == BACKLOG_GROWS)
		json_put(record, "backlog_growth",
			 json_finite_or_null(outlook.backlog_growth));
	if (saturated)
		json_put(record, "pool_saturated", json_true());
	if (isfinite(offered_rps))
		json_put(record, "offered_rps",
			 json_finite_or_null(offered_rps));
	if (outlook.shortfall > 0)
		json_put(record, "arrival_shortfall",
			 json_real(outlook.shortfall));
	json_put(record, "generated", json_boolean(arrivals.generated));
	if (arrivals.generated)
		put_ranges(record, &outlook, &summary->sla, totals->overlay);
	return record;
}

void outlook_put(json_t *metrics, const struct summary *summary,
		 const struct totals *totals, const struct traffic *traffic)
{
	const struct capacity *capacity = totals->capacity;
	struct arrivals arrivals = arrivals_of(summary, totals, traffic);
	struct outages outages =
		outages_of(&totals->events, &summary->windows, &summary->sla);
	json_t *record;

	set_phase(&arrivals, &outages, summary, totals);
	if (capacity) {
		bool settled = capacity->rps != UNSET &&
			       capacity->limit != LIMIT_NONE &&
			       !capacity->unsettled;

		record = json_pack("{s:s}", "backlog",
				   backlog_names[settled ? BACKLOG_BOUNDED
							 : BACKLOG_UNKNOWN]);
	} else {
		record = outlook_of_run(summary, totals, arrivals);
	}
	if (sla_is_set(&summary->sla) && summary->misses.count > 0)
		json_put(record, "most_missed",
			 json_string(capacity_limit_names[misses_commonest(
				 &summary->misses)]));
	metric_put_json(metrics, METRIC_OUTLOOK, record);
	if (!capacity && outlook_of_load(metrics).backlog == BACKLOG_GROWS &&
	    outages.open_ended)
		outages.recovery_ns = UNSET;
	if (totals->events.count || totals->fixed_fleet ||
	    (arrivals.open && !arrivals.generated && !capacity))
		course_put(metrics, summary, &outages);
}

/* Returns the text's place among the first count names, or else count. */
static size_t place_of(const char *text, const char *const *names, size_t count)
{
	size_t place = 0;

	while (place < count && strcmp(text, names[place]) != 0)
		place++;
	return place;
}

struct load_outlook outlook_of_load(const json_t *metrics)
{
	const json_t *record = metric_get_json(metrics, METRIC_OUTLOOK);
	size_t backlog = place_of(json_text_at(record, "backlog"),
				  backlog_names, COUNT_OF(backlog_names));
	bool known = backlog < COUNT_OF(backlog_names);

	return (struct load_outlook){
		.known = known,
		.generated = json_is_true(json_at(record, "generated")),
		.backlog = known ? (enum backlog)backlog : BACKLOG_BOUNDED,
		.backlog_growth = json_number_at(record, "backlog_growth"),
		.pool_saturated =
			json_is_true(json_at(record, "pool_saturated")),
		.offered_rps = json_number_at(record, "offered_rps"),
		.arrival_shortfall =
			fmax(0, json_number_at(record, "arrival_shortfall")),
		.most_missed = (enum bound)place_of(
			json_text_at(record, "most_missed"),
			capacity_limit_names, BOUNDS),
	};
}

struct interval outlook_range(const json_t *metrics, const char *key,
			      double figure)
{
	const json_t *pair =
		json_at(metric_get_json(metrics, METRIC_OUTLOOK), key);

	if (json_array_size(pair) != 2)
		return (struct interval){ .low = figure, .high = figure };
	return (struct interval){
		.low = fmin(figure, json_number_value(json_array_get(pair, 0))),
		.high = fmax(figure,
			     json_number_value(json_array_get(pair, 1))),
	};
}

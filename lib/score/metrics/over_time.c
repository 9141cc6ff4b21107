#include "score/metrics/over_time.h"

#include "record/engine_spec.h"
#include "score/metrics/course.h"
#include "score/metrics/fleet_size.h"

/* With fewer requests in a mean point, a chart shows little but chance. */
static const int64_t requests_per_point = 50, least_points = 30;

/* A chart needs no more than four digits, and a report stays small. */
static void append_rounded(json_t *object, const char *key, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.4g", value);
	json_append_under(object, key, json_finite_or_null(strtod(text, NULL)));
}

static void put_points(json_t *over_time, const struct summary *summary)
{
	int64_t interval_ns = summary->tails.interval_ns;
	int64_t end_ns = windows_end_ns(&summary->windows);

	json_put(over_time, "interval_seconds",
		 json_integer(interval_ns / NS_PER_SECOND));
	for (size_t i = 0; (int64_t)i * interval_ns < end_ns; i++) {
		int64_t from_ns = (int64_t)i * interval_ns;
		int64_t to_ns = min64(from_ns + interval_ns, end_ns);
		struct window sums =
			windows_sum(&summary->windows, from_ns, to_ns);

		append_rounded(over_time, "offered_rps",
			       (double)sums.arrived * 1000 /
				       ms_from_ns(to_ns - from_ns));
		append_rounded(over_time, "p99_ttft_ms",
			       tails_p99_ms(&summary->tails, i, TAIL_TTFT));
		append_rounded(over_time, "p99_tpot_ms",
			       tails_p99_ms(&summary->tails, i, TAIL_TPOT));
		if (sla_is_set(&summary->sla))
			append_rounded(over_time, "sla_attainment",
				       window_attainment(&sums));
		json_append_under(over_time, "failed_requests",
				  json_integer(sums.failed));
	}
}

/* One role's workers from some time on. */
struct replica_step {
	double at_ms;
	int64_t serving, paid;
};

static void append_step(json_t *line, struct replica_step step)
{
	json_append_under(line, "at_seconds", json_real(step.at_ms / 1000));
	json_append_under(line, "serving", json_integer(step.serving));
	json_append_under(line, "paid", json_integer(step.paid));
}

/* Events within apart_ms of a step's start join it, and the last one stands. */
static json_t *replicas_of(const struct totals *totals, enum role_kind role,
			   double apart_ms)
{
	int64_t workers = fleet_usage(totals, role)->workers;
	struct replica_step step = { .serving = workers, .paid = workers };
	json_t *line = json_object();

	for (size_t i = 0; i < totals->events.count; i++) {
		const struct fleet_event *event = &totals->events.items[i];

		if (event->role != (int)role ||
		    (event->serving == step.serving &&
		     event->paid == step.paid))
			continue;
		if (event->at_ms > step.at_ms + apart_ms) {
			append_step(line, step);
			step.at_ms = event->at_ms;
		}
		step.serving = event->serving;
		step.paid = event->paid;
	}
	append_step(line, step);
	return line;
}

static void put_replicas(json_t *over_time, const struct totals *totals)
{
	const struct fleet_events *events = &totals->events;
	json_t *replicas = json_object();
	double apart_ms = 0;

	if (events->count >= TAIL_POINTS)
		apart_ms = events->items[events->count - 1].at_ms / TAIL_POINTS;
	for (enum role_kind role = 0; role < ROLES; role++)
		if (fleet_usage(totals, role) &&
		    fleet_usage(totals, role)->workers != UNSET)
			json_put(replicas, role_names[role],
				 replicas_of(totals, role, apart_ms));
	json_put(over_time, "replicas", replicas);
}

static json_t *stretches_outside(const struct summary *summary)
{
	json_t *stretches = json_array();
	struct time_span outside = { 0 };

	while (sla_is_set(&summary->sla) &&
	       windows_next_outside(&summary->windows, &summary->sla,
				    outside.to_ns, &outside))
		json_array_append_new(
			stretches,
			json_pack("[I, I]",
				  (json_int_t)(outside.from_ns / NS_PER_SECOND),
				  (json_int_t)(outside.to_ns / NS_PER_SECOND)));
	return stretches;
}

static json_t *failures_of(const struct fleet_events *events)
{
	json_t *failures = json_array();

	for (size_t i = 0; i < events->count; i++) {
		const struct fleet_event *event = &events->items[i];

		if (event->change < FLEET_STARTED)
			json_array_append_new(
				failures,
				json_pack("{s:f, s:s, s:s, s:I}", "at_seconds",
					  event->at_ms / 1000, "change",
					  fleet_change_names[event->change],
					  "role", role_names[event->role],
					  "replica",
					  (json_int_t)event->replica));
	}
	return failures;
}

void over_time_put(json_t *report, struct summary *summary,
		   const struct totals *totals)
{
	int64_t end_ns = windows_end_ns(&summary->windows);
	int64_t points =
		max64(least_points, summary->arrived / requests_per_point);

	if (!course_is_known(json_at(report, "metrics")) || !end_ns)
		return;

	json_t *over_time = json_object();

	tails_fit(&summary->tails, end_ns, min64(points, TAIL_POINTS));
	put_points(over_time, summary);
	put_replicas(over_time, totals);
	json_put(over_time, "outside_sla", stretches_outside(summary));
	json_put(over_time, "events", failures_of(&totals->events));
	json_put(report, "over_time", over_time);
}

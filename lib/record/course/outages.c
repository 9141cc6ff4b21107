#include "record/course/outages.h"

/* A fleet that stays short of workers has recovered after so long in the SLA.
 */
static const int64_t calm_ns = 300 * NS_PER_SECOND;

/*
 * A run must go on for this long after a recovery, to show it. While workers
 * are down, it must also go on for this many times as long as the misses
 * outlasted the notice, up to calm_ns.
 */
static const int64_t least_calm_ns = 10 * NS_PER_SECOND, calm_factor = 5;

struct lost_worker {
	int role;
	int64_t replica;
	bool noticed;
};

/* The state of one walk through a run's events. */
struct walk {
	const struct windows *windows;
	const struct sla *sla;
	struct outages outages;

	/* The next minutes outside the SLA; to_ns is 0 until the first look. */
	struct time_span outside;

	/* The outage under way. */
	VECTOR(struct lost_worker) down;
	size_t unnoticed; /* of those that are down */
	int64_t lost_ns;
	int64_t noticed_ns; /* UNSET until all who are down first are */
	int64_t summed_ns;  /* the time up to which sums is complete */
	struct window sums;
};

/* Returns the first minutes outside the SLA that end after a time. */
static struct time_span outside_after(struct walk *walk, int64_t at_ns)
{
	if (walk->outside.to_ns <= at_ns &&
	    !windows_next_outside(walk->windows, walk->sla, at_ns,
				  &walk->outside))
		walk->outside = (struct time_span){ .from_ns = INT64_MAX,
						    .to_ns = INT64_MAX };
	return walk->outside;
}

/*
 * Returns when the last request arrived that the outage made miss, or its start
 * if none did. It is blamed for the minutes outside the SLA that begin before
 * back_ns, or with UNSET, before the first long calm.
 */
static int64_t recovered_ns(struct walk *walk, int64_t back_ns)
{
	int64_t recovered = walk->lost_ns;
	int64_t until_ns = back_ns;
	struct time_span outside = outside_after(walk, walk->lost_ns);

	if (back_ns == UNSET)
		until_ns = max64(walk->lost_ns, walk->noticed_ns) + calm_ns;
	while (outside.from_ns < until_ns) {
		recovered = max64(recovered,
				  windows_last_miss_ns(walk->windows, outside));
		if (back_ns == UNSET)
			until_ns = max64(until_ns, outside.to_ns + calm_ns);
		else if (outside.to_ns >= back_ns)
			break;
		outside = outside_after(walk, outside.to_ns);
	}
	return recovered;
}

/* Brings the sums up to a time, if every loss until then has been noticed. */
static void sum_until(struct walk *walk, int64_t at_ns)
{
	if (walk->unnoticed == 0 && walk->noticed_ns != UNSET) {
		struct window part =
			windows_sum(walk->windows, walk->summed_ns, at_ns);

		window_merge(&walk->sums, &part);
	}
	walk->summed_ns = at_ns;
}

/* Of equal attainments, as when both are 1, the slower first token is worse. */
static bool is_worse(const struct window *a, const struct window *b)
{
	if (window_attainment(a) != window_attainment(b))
		return !(window_attainment(a) > window_attainment(b));
	return a->sum_ms[BOUND_TTFT] * (double)b->samples[BOUND_TTFT] >
	       b->sum_ms[BOUND_TTFT] * (double)a->samples[BOUND_TTFT];
}

static void note_recovery(struct walk *walk, int64_t at_ns, bool open_ended)
{
	struct outages *outages = &walk->outages;
	int64_t taken_ns = at_ns - walk->lost_ns;
	int64_t outlasted_ns =
		max64(0, at_ns - max64(walk->lost_ns, walk->noticed_ns));
	int64_t shown_ns = least_calm_ns;

	if (open_ended)
		shown_ns = max64(shown_ns,
				 calm_factor * min64(outlasted_ns,
						     calm_ns / calm_factor));
	if (at_ns + shown_ns > windows_end_ns(walk->windows))
		outages->recovery_ns = UNSET;
	else if (outages->recovery_ns != UNSET)
		outages->recovery_ns = max64(outages->recovery_ns, taken_ns);
}

/*
 * Ends the outage whose workers are back at back_ns, which is UNSET for never.
 * Its backlog counts until next_ns at most.
 */
static void end_outage(struct walk *walk, int64_t back_ns, int64_t next_ns)
{
	struct outages *outages = &walk->outages;
	int64_t recovered = recovered_ns(walk, back_ns);
	bool open_ended = back_ns == UNSET;
	int64_t end_ns = open_ended ? next_ns
				    : max64(back_ns, min64(recovered, next_ns));

	sum_until(walk, end_ns);
	note_recovery(walk, recovered, open_ended);
	outages->count++;
	outages->open_ended = open_ended;
	outages->last_phase_ns =
		open_ended ? max64(walk->lost_ns, walk->noticed_ns) : end_ns;
	if (walk->sums.arrived > walk->sums.pending &&
	    is_worse(&walk->sums, &outages->worst_sums)) {
		outages->worst =
			(struct time_span){ .from_ns = walk->noticed_ns,
					    .to_ns = end_ns };
		outages->worst_sums = walk->sums;
		outages->worst_is_open_ended = open_ended;
	}
}

static void lose(struct walk *walk, const struct fleet_event *event,
		 int64_t at_ns)
{
	struct lost_worker worker = { .role = event->role,
				      .replica = event->replica };

	if (walk->down.count == 0) {
		walk->lost_ns = walk->summed_ns = at_ns;
		walk->noticed_ns = UNSET;
		walk->sums = (struct window){ 0 };
	}
	VECTOR_PUSH(walk->down, worker);
	walk->unnoticed++;
	if (event->serving)
		return;

	/* With none of a role left, a quicker router would save no request. */
	for (size_t i = 0; i < walk->down.count; i++)
		walk->down.items[i].noticed = true;
	walk->unnoticed = 0;
	if (walk->noticed_ns == UNSET)
		walk->noticed_ns = at_ns;
}

/* Applies any event but a loss. It may be of a worker that is not down. */
static void follow(struct walk *walk, const struct fleet_event *event,
		   int64_t at_ns)
{
	for (size_t i = 0; i < walk->down.count; i++) {
		struct lost_worker *worker = &walk->down.items[i];

		if (worker->role != event->role ||
		    worker->replica != event->replica)
			continue;
		if (!worker->noticed)
			walk->unnoticed--;
		worker->noticed = true;
		if (event->change == FLEET_RETURNED ||
		    event->change == FLEET_STOPPED)
			*worker = walk->down.items[--walk->down.count];
		break;
	}
	if (walk->down.count && walk->unnoticed == 0 &&
	    walk->noticed_ns == UNSET)
		walk->noticed_ns = at_ns;
}

/* Returns the time of the first loss from an index on, or else end_ns. */
static int64_t next_loss_ns(const struct fleet_events *events, size_t from,
			    int64_t end_ns)
{
	for (size_t i = from; i < events->count; i++)
		if (events->items[i].change == FLEET_LOST)
			return min64(end_ns,
				     ns_from_ms(events->items[i].at_ms));
	return end_ns;
}

struct outages outages_of(const struct fleet_events *events,
			  const struct windows *windows, const struct sla *sla)
{
	struct walk walk = { .windows = windows,
			     .sla = sla,
			     .noticed_ns = UNSET };
	int64_t end_ns = windows_end_ns(windows);

	for (size_t i = 0; i < events->count; i++) {
		const struct fleet_event *event = &events->items[i];
		int64_t at_ns = ns_from_ms(event->at_ms);
		bool was_down = walk.down.count > 0;

		if (at_ns >= end_ns)
			break;
		if (was_down)
			sum_until(&walk, at_ns);
		if (event->change == FLEET_LOST)
			lose(&walk, event, at_ns);
		else
			follow(&walk, event, at_ns);
		if (was_down && walk.down.count == 0)
			end_outage(&walk, at_ns,
				   next_loss_ns(events, i, end_ns));
	}
	if (walk.down.count)
		end_outage(&walk, UNSET, end_ns);
	free(walk.down.items);
	return walk.outages;
}

#include "replay/cluster/outage.h"

#include "replay/cluster/deployment.h"

static struct clock *clock_of(const struct outages *outages)
{
	return outages->roster->deployment->context.clock;
}

static const struct engine_spec *engine_of(const struct outages *outages)
{
	return outages->roster->deployment->engine;
}

static void await_next_fault(struct outages *outages)
{
	const struct faults *faults = &engine_of(outages)->faults;

	if (outages->next == faults->count)
		return;
	clock_set(clock_of(outages), &outages->timer,
		  ns_from_seconds(faults->items[outages->next].at_seconds),
		  TIMER_FAULT, 0);
}

/* A health check at the very instant of the fault still passes. */
static int64_t detected_ns(const struct outages *outages,
			   const struct fault_spec *fault)
{
	struct health_check check =
		router_health_check(&engine_of(outages)->router);
	int64_t interval_ns = max64(1, ns_from_seconds(check.interval_seconds));
	int64_t now_ns = clock_of(outages)->now_ns;

	if (fault->detect_seconds != UNSET)
		return now_ns + ns_from_seconds(fault->detect_seconds);
	return round_down(now_ns, interval_ns) +
	       interval_ns * min64(check.failures, TIME_MAX_NS / interval_ns);
}

static void strike(struct outages *outages, const struct fault_spec *fault)
{
	struct replica *replica =
		&outages->roster->roles[fault->role].replicas[fault->replica];
	int64_t restart_ns = UNSET;

	if (replica->state != REPLICA_SERVING &&
	    replica->state != REPLICA_DRAINING)
		return;
	if (fault->restart_seconds != UNSET)
		restart_ns = ns_from_seconds(fault->restart_seconds);
	replica->suspicion = (struct suspicion){
		.has_breaker =
			replica->worker && fault->detect_seconds == UNSET,
	};
	roster_lose(outages->roster, replica, restart_ns);
	if (replica->state == REPLICA_LOST)
		clock_set(clock_of(outages), &replica->suspicion.health_timer,
			  detected_ns(outages, fault), TIMER_HEALTH,
			  replica_order(replica));
}

static void on_fault(void *owner, struct timer *timer)
{
	struct outages *outages = owner;

	(void)timer;
	strike(outages, &engine_of(outages)->faults.items[outages->next++]);
	await_next_fault(outages);
}

static void leave_out(struct outages *outages, struct replica *replica)
{
	roster_set_available(outages->roster, replica, false);
	if (!replica->suspicion.noticed)
		roster_log(outages->roster, replica, FLEET_NOTICED);
	replica->suspicion.noticed = true;
}

static void on_detection(void *outages, struct timer *timer)
{
	struct replica *replica =
		CONTAINER_OF(timer, struct replica, suspicion.health_timer);

	clock_unset(clock_of(outages), &replica->suspicion.breaker_timer);
	leave_out(outages, replica);
}

/* The count of failures stays, so the next opens the breaker again. */
static void on_breaker_closing(void *owner, struct timer *timer)
{
	struct outages *outages = owner;

	roster_set_available(
		outages->roster,
		CONTAINER_OF(timer, struct replica, suspicion.breaker_timer),
		true);
}

void outages_note_failure(struct outages *outages, struct replica *replica)
{
	struct suspicion *suspicion = &replica->suspicion;

	if (replica->state != REPLICA_LOST || !suspicion->has_breaker)
		return;

	struct clock *clock = clock_of(outages);
	struct breaker breaker = router_breaker(
		&outages->roster->deployment->routers[replica->role]);

	if (!breaker.failures || ++suspicion->failures < breaker.failures)
		return;
	leave_out(outages, replica);
	clock_set(clock, &suspicion->breaker_timer,
		  clock->now_ns + breaker.open_ns, TIMER_BREAKER,
		  replica_order(replica));
}

void outages_start(struct outages *outages, struct roster *roster)
{
	*outages = (struct outages){ .roster = roster };
	clock_on(clock_of(outages), TIMER_FAULT, on_fault, outages);
	clock_on(clock_of(outages), TIMER_HEALTH, on_detection, outages);
	clock_on(clock_of(outages), TIMER_BREAKER, on_breaker_closing, outages);
	await_next_fault(outages);
}

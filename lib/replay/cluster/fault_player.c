#include "replay/cluster/fault_player.h"

#include "replay/cluster/deployment.h"

static struct clock *clock_of(const struct fault_player *player)
{
	return player->roster->deployment->context.clock;
}

static const struct engine_spec *engine_of(const struct fault_player *player)
{
	return player->roster->deployment->engine;
}

static void await_next_fault(struct fault_player *player)
{
	const struct faults *faults = &engine_of(player)->faults;

	if (player->next == faults->count)
		return;
	clock_set(clock_of(player), &player->timer,
		  ns_from_seconds(faults->items[player->next].at_seconds),
		  TIMER_FAULT, 0);
}

/* A health check at the very instant of the fault still passes. */
static int64_t detected_ns(const struct fault_player *player,
			   const struct fault_spec *fault)
{
	struct health_check check =
		router_health_check(&engine_of(player)->router);
	int64_t interval_ns = max64(1, ns_from_seconds(check.interval_seconds));
	int64_t now_ns = clock_of(player)->now_ns;

	if (fault->detect_seconds != UNSET)
		return now_ns + ns_from_seconds(fault->detect_seconds);
	return round_down(now_ns, interval_ns) +
	       interval_ns * min64(check.failures, TIME_MAX_NS / interval_ns);
}

static void strike(struct fault_player *player, const struct fault_spec *fault)
{
	struct replica *replica =
		&player->roster->roles[fault->role].replicas[fault->replica];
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
	roster_lose(player->roster, replica, restart_ns);
	if (replica->state == REPLICA_LOST)
		clock_set(clock_of(player), &replica->suspicion.health_timer,
			  detected_ns(player, fault), TIMER_HEALTH,
			  replica_order(replica));
}

static void on_fault(void *owner, struct timer *timer)
{
	struct fault_player *player = owner;

	(void)timer;
	strike(player, &engine_of(player)->faults.items[player->next++]);
	await_next_fault(player);
}

static void leave_out(struct fault_player *player, struct replica *replica)
{
	roster_set_available(player->roster, replica, false);
	if (!replica->suspicion.noticed)
		roster_log(player->roster, replica, FLEET_NOTICED);
	replica->suspicion.noticed = true;
}

static void on_detection(void *player, struct timer *timer)
{
	struct replica *replica =
		CONTAINER_OF(timer, struct replica, suspicion.health_timer);

	clock_unset(clock_of(player), &replica->suspicion.breaker_timer);
	leave_out(player, replica);
}

/* The count of failures stays, so the next opens the breaker again. */
static void on_breaker_closing(void *owner, struct timer *timer)
{
	struct fault_player *player = owner;

	roster_set_available(
		player->roster,
		CONTAINER_OF(timer, struct replica, suspicion.breaker_timer),
		true);
}

void fault_player_note_failure(struct fault_player *player,
			       struct replica *replica)
{
	struct suspicion *suspicion = &replica->suspicion;

	if (replica->state != REPLICA_LOST || !suspicion->has_breaker)
		return;

	struct clock *clock = clock_of(player);
	struct breaker breaker = router_breaker(
		&player->roster->deployment->routers[replica->role]);

	if (!breaker.failures || ++suspicion->failures < breaker.failures)
		return;
	leave_out(player, replica);
	clock_set(clock, &suspicion->breaker_timer,
		  clock->now_ns + breaker.open_ns, TIMER_BREAKER,
		  replica_order(replica));
}

void fault_player_start(struct fault_player *player, struct roster *roster)
{
	*player = (struct fault_player){ .roster = roster };
	clock_on(clock_of(player), TIMER_FAULT, on_fault, player);
	clock_on(clock_of(player), TIMER_HEALTH, on_detection, player);
	clock_on(clock_of(player), TIMER_BREAKER, on_breaker_closing, player);
	await_next_fault(player);
}

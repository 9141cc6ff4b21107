#include "replay/cluster/roster.h"

#include "base/invariant.h"
#include "replay/cluster/deployment.h"
#include "replay/cluster/timeline.h"

static struct clock *clock_of(const struct roster *roster)
{
	return roster->deployment->context.clock;
}

double crew_paid_ms(const struct crew *crew, int64_t now_ns)
{
	return crew->paid_ms +
	       (double)crew_paid(crew) * ms_from_ns(now_ns - crew->counted_ns);
}

void roster_log(struct roster *roster, const struct replica *replica,
		enum fleet_change change)
{
	const struct crew *crew = &roster->roles[replica->role];
	struct fleet_event event = {
		.at_ms = ms_from_ns(clock_of(roster)->now_ns),
		.change = (int)change,
		.role = (int)replica->role,
		.replica = replica->index,
		.serving = crew->in_state[REPLICA_SERVING],
		.paid = crew_paid(crew),
	};

	VECTOR_PUSH(roster->events, event);
}

void roster_set_available(struct roster *roster, struct replica *replica,
			  bool available)
{
	struct deployment *deployment = roster->deployment;

	if (replica->available == available)
		return;
	replica->available = available;
	roster->roles[replica->role].available += available ? 1 : -1;
	if (replica->worker)
		router_set_available(&deployment->routers[replica->role],
				     (size_t)replica->index, available);
	else
		encoder_pool_set_available(&deployment->encoders,
					   (size_t)replica->index, available);
}

/* Moves a replica to a new state, and unsets the timers of its old one. */
static void enter(struct roster *roster, struct replica *replica,
		  enum replica_state state, enum fleet_change change)
{
	struct timeline *timeline = roster->deployment->context.timeline;
	struct crew *crew = &roster->roles[replica->role];
	struct clock *clock = clock_of(roster);

	if (timeline)
		timeline_state(timeline, replica);
	if (replica->state == REPLICA_OFF || state == REPLICA_OFF) {
		crew->paid_ms = crew_paid_ms(crew, clock->now_ns);
		crew->counted_ns = clock->now_ns;
	}
	crew->in_state[replica->state]--;
	crew->in_state[state]++;
	crew->most_serving =
		max64(crew->most_serving, crew->in_state[REPLICA_SERVING]);
	replica->state = state;
	replica->since_ns = clock->now_ns;
	clock_unset(clock, &replica->timer);
	clock_unset(clock, &replica->suspicion.health_timer);
	clock_unset(clock, &replica->suspicion.breaker_timer);
	roster_log(roster, replica, change);
}

static void leave_state_after(struct roster *roster, struct replica *replica,
			      int64_t wait_ns)
{
	struct clock *clock = clock_of(roster);

	clock_set(clock, &replica->timer, clock->now_ns + wait_ns,
		  TIMER_REPLICA, replica_order(replica));
}

/* Fails a replica's requests with this outcome, and empties its caches. */
static void wipe(struct roster *roster, struct replica *replica,
		 enum outcome outcome)
{
	struct deployment *deployment = roster->deployment;
	struct worker *worker = replica->worker;

	if (deployment->tiers)
		tiers_catch_up(deployment->tiers);
	deployment_fail_jobs(deployment, replica, outcome);
	if (!worker)
		encoder_pool_reset(&deployment->encoders,
				   (size_t)replica->index);
	else if (worker->spec->offload)
		tiers_reset_worker(deployment->tiers, worker,
				   replica->state == REPLICA_OFF);
	else
		worker_reset(worker);
}

static void serve(struct roster *roster, struct replica *replica,
		  enum fleet_change change)
{
	struct deployment *deployment = roster->deployment;

	enter(roster, replica, REPLICA_SERVING, change);
	roster_set_available(roster, replica, true);
	if (replica->worker)
		router_note_reset(&deployment->routers[replica->role],
				  (size_t)replica->index);
	else
		encoder_pool_reset(&deployment->encoders,
				   (size_t)replica->index);
}

static void stop(struct roster *roster, struct replica *replica,
		 enum outcome outcome)
{
	enter(roster, replica, REPLICA_OFF, FLEET_STOPPED);
	roster_set_available(roster, replica, false);
	wipe(roster, replica, outcome);
}

/* Returns how many more replicas a role has than it wants; may be negative. */
static int64_t surplus(const struct crew *crew)
{
	return crew_paid(crew) - crew->in_state[REPLICA_DRAINING] -
	       crew->wanted;
}

/* Starts the workers that a role lacks, as far as it has places. */
static void add_missing(struct roster *roster, enum role_kind role)
{
	const struct crew *crew = &roster->roles[role];
	const struct scaling_spec *scaling =
		engine_scaling(roster->deployment->engine, role);

	for (size_t i = 0; i < crew->count && surplus(crew) < 0; i++) {
		struct replica *replica = &crew->replicas[i];

		if (replica->state != REPLICA_OFF)
			continue;
		enter(roster, replica, REPLICA_STARTING, FLEET_STARTED);
		leave_state_after(roster, replica,
				  ns_from_seconds(scaling->startup_seconds));
	}
}

static void drain(struct roster *roster, struct replica *replica)
{
	double grace_seconds =
		roster->deployment->engine->autoscaler->grace_seconds;

	enter(roster, replica, REPLICA_DRAINING, FLEET_DRAINING);
	roster_set_available(roster, replica, false);
	if (replica->worker->visit_count)
		leave_state_after(roster, replica,
				  ns_from_seconds(grace_seconds));
	else
		stop(roster, replica, OUTCOME_WORKER_REMOVED);
}

/* A replica that may be removed, with its key in the order of removal. */
struct removable {
	struct heap_node node;
	struct replica *replica;
};

/* Removes the newest replicas in one state, while the role has too many. */
static void remove_surplus(struct roster *roster, const struct crew *crew,
			   enum replica_state state)
{
	if (surplus(crew) <= 0 || !crew->in_state[state])
		return;

	struct removable *all = xcalloc(crew->count, sizeof(*all));
	struct heap newest = { 0 };

	for (size_t i = 0; i < crew->count; i++) {
		all[i].replica = &crew->replicas[i];
		if (all[i].replica->state == state)
			heap_set(&newest, &all[i].node,
				 -all[i].replica->since_ns, -(int64_t)i);
	}
	while (surplus(crew) > 0 && newest.count) {
		struct replica *replica =
			CONTAINER_OF(heap_pop(&newest), struct removable, node)
				->replica;

		if (state == REPLICA_SERVING)
			drain(roster, replica);
		else
			stop(roster, replica, OUTCOME_WORKER_REMOVED);
	}
	free(all);
}

void roster_resize(struct roster *roster, enum role_kind role, int64_t wanted)
{
	struct crew *crew = &roster->roles[role];

	INVARIANT(wanted >= 0 && wanted <= (int64_t)crew->count);
	crew->wanted = wanted;
	remove_surplus(roster, crew, REPLICA_LOST);
	remove_surplus(roster, crew, REPLICA_STARTING);
	remove_surplus(roster, crew, REPLICA_SERVING);
	add_missing(roster, role);
}

void roster_lose(struct roster *roster, struct replica *replica,
		 int64_t restart_ns)
{
	if (replica->state == REPLICA_DRAINING) {
		stop(roster, replica, OUTCOME_WORKER_LOST);
		add_missing(roster, replica->role);
		return;
	}
	enter(roster, replica, REPLICA_LOST, FLEET_LOST);
	if (restart_ns != UNSET)
		leave_state_after(roster, replica, restart_ns);
	wipe(roster, replica, OUTCOME_WORKER_LOST);
}

/* The worker may be in the middle of a step, so a timer stops it. */
void roster_note_idle(struct roster *roster, const struct worker *worker)
{
	struct replica *replica = roster_replica_of(roster, worker);

	if (replica->state == REPLICA_DRAINING)
		leave_state_after(roster, replica, 0);
}

static void end_state(void *roster, struct timer *timer)
{
	struct replica *replica = CONTAINER_OF(timer, struct replica, timer);

	if (replica->state == REPLICA_STARTING) {
		serve(roster, replica, FLEET_READY);
	} else if (replica->state == REPLICA_LOST) {
		serve(roster, replica, FLEET_RETURNED);
	} else {
		stop(roster, replica, OUTCOME_WORKER_REMOVED);
		add_missing(roster, replica->role);
	}
}

/* Makes count places for a role, of which the first are serving. */
static void init_crew(struct roster *roster, enum role_kind role, size_t count,
		      int64_t serving)
{
	const struct router *routers = roster->deployment->routers;
	struct crew *crew = &roster->roles[role];

	*crew = (struct crew){
		.replicas = xcalloc(count, sizeof(struct replica)),
		.count = count,
		.wanted = serving,
		.in_state[REPLICA_OFF] = (int64_t)count - serving,
		.in_state[REPLICA_SERVING] = serving,
		.available = (int64_t)count,
		.most_serving = serving,
	};
	for (int64_t i = 0; i < (int64_t)count; i++) {
		struct replica *replica = &crew->replicas[i];

		*replica = (struct replica){ .role = role,
					     .index = i,
					     .available = true };
		if (role != ROLE_ENCODER)
			replica->worker = routers[role].targets->worker + i;
		if (i < serving)
			replica->state = REPLICA_SERVING;
		else
			roster_set_available(roster, replica, false);
	}
}

void roster_init(struct roster *roster, struct deployment *deployment)
{
	const struct engine_spec *engine = deployment->engine;

	*roster = (struct roster){ .deployment = deployment };
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (engine->workers[role])
			init_crew(roster, (enum role_kind)role,
				  deployment->routers[role].workers,
				  engine->workers[role]->replicas);
	if (engine->encoder)
		init_crew(roster, ROLE_ENCODER,
			  (size_t)engine->encoder->replicas,
			  engine->encoder->replicas);
	clock_on(clock_of(roster), TIMER_REPLICA, end_state, roster);
}

void roster_release(struct roster *roster)
{
	for (size_t role = 0; role < ROLES; role++)
		free(roster->roles[role].replicas);
	free(roster->events.items);
}

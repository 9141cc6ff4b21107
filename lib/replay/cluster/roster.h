/*
 * The roster keeps the state of each of a deployment's replicas, and changes
 * it: it starts new ones, drains those that are removed, and loses and restarts
 * those that fail. It logs each change, and sums the time that is paid for.
 * fault_player.h decides when replicas fail, and an autoscaler how many there
 * are.
 *
 * A replica is a worker (worker.h) or a server of the encoder pool. A role is
 * what it does, such as prefill. The roster has a place for each replica that a
 * role can ever have at once, and a place that is not in use is "off". A
 * replica is "available" while requests are sent to it, whether or not it is
 * alive.
 */
#ifndef REPLAY_CLUSTER_ROSTER_H
#define REPLAY_CLUSTER_ROSTER_H

#include "replay/cluster/worker.h"

/* A replica's GPUs are paid for in every state but the first. */
enum replica_state {
	REPLICA_OFF,
	REPLICA_STARTING, /* it has been added, and is loading the model */
	REPLICA_SERVING,
	REPLICA_DRAINING, /* it has been removed, and ends the work it has */
	REPLICA_LOST,	  /* it has failed, and may be restarting */
};

/* What a router has found out about a lost replica. fault_player.c keeps it. */
struct suspicion {
	int64_t failures; /* of the requests sent to it since its loss */
	bool has_breaker; /* those may make it unavailable for a while */
	bool noticed;	  /* it has been unavailable since its loss */
	struct timer health_timer, breaker_timer;
};

struct replica {
	enum role_kind role;
	int64_t index;	       /* among the places of its role */
	struct worker *worker; /* NULL for an encoder server */
	enum replica_state state;
	int64_t since_ns;   /* when it entered that state */
	struct timer timer; /* for when it leaves it */
	bool available;
	struct suspicion suspicion;
};

/* The replicas of one role. */
struct crew {
	struct replica *replicas;
	size_t count; /* of the places; 0 if the deployment lacks the role */

	/* How many should be starting, serving or lost; see roster_resize(). */
	int64_t wanted;
	int64_t in_state[REPLICA_LOST + 1];
	int64_t available;
	int64_t most_serving; /* at any one time so far */

	/* The replicas' paid time, summed, up to counted_ns. */
	double paid_ms;
	int64_t counted_ns;
};

struct roster {
	struct deployment *deployment;
	struct crew roles[ROLES];
	VECTOR(struct fleet_event) events;
};

/*
 * Sets up the roster of a deployment whose workers, routers and encoder pool
 * are built. The spec's replicas serve, and the other places are off. The
 * roster must not move.
 */
void roster_init(struct roster *roster, struct deployment *deployment);

/* Frees the roster's own memory. The clock must not be used afterwards. */
void roster_release(struct roster *roster);

/* Returns the replica that a worker is. */
static inline struct replica *roster_replica_of(const struct roster *roster,
						const struct worker *worker)
{
	return &roster->roles[worker->ranks->role].replicas[worker->index];
}

/* Returns how many of a role's replicas are paid for now. */
static inline int64_t crew_paid(const struct crew *crew)
{
	return (int64_t)crew->count - crew->in_state[REPLICA_OFF];
}

/* Returns the paid time of a role's replicas up to now_ns, summed, in ms. */
double crew_paid_ms(const struct crew *crew, int64_t now_ns);

/*
 * Adds or removes workers of a role that has a struct scaling_spec, until this
 * many are starting, serving or lost. It must not exceed the role's places.
 *
 * A new worker serves, with empty caches, after the role's start-up time. If
 * draining workers fill the spare places, it starts only when one has stopped.
 * The first to be removed are those that are lost, then those that are starting
 * and then those that serve, the newest first. One that serves drains, and
 * after the grace period its remaining requests fail.
 */
void roster_resize(struct roster *roster, enum role_kind role, int64_t wanted);

/*
 * Loses a replica that serves or drains: its requests fail, and its caches are
 * emptied. One that drained is then off. One that served stays available, and
 * serves again after restart_ns, or never if that is UNSET.
 */
void roster_lose(struct roster *roster, struct replica *replica,
		 int64_t restart_ns);

/* Has requests sent to a replica, or not. Its state does not change. */
void roster_set_available(struct roster *roster, struct replica *replica,
			  bool available);

/* Call this when a worker's last visit has left. A draining one then stops. */
void roster_note_idle(struct roster *roster, const struct worker *worker);

/* Adds an event of the present instant to the log. */
void roster_log(struct roster *roster, const struct replica *replica,
		enum fleet_change change);

/* Returns the key that orders replicas' timers at one instant. */
static inline int64_t replica_order(const struct replica *replica)
{
	return (int64_t)replica->role * REPLICAS_MAX + replica->index;
}

#endif

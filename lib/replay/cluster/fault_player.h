/*
 * This module plays a run's faults (record/upkeep/fault_spec.h). It loses each
 * replica at its time, and decides when the router stops sending requests to
 * it. Until then the lost replica refuses them. roster.h defines the terms, and
 * restarts the replica.
 *
 * A fault may say when it is detected. Otherwise the router's periodic health
 * checks find it. Before they do, a policy with a breaker (struct breaker in
 * router.h) leaves the replica out for a while once enough requests have
 * failed.
 */
#ifndef REPLAY_CLUSTER_FAULT_PLAYER_H
#define REPLAY_CLUSTER_FAULT_PLAYER_H

#include "replay/cluster/roster.h"

/* Its members are private. */
struct fault_player {
	struct roster *roster;
	size_t next; /* the index of the next fault in the spec */
	struct timer timer;
};

/*
 * Sets the timer for the first fault of the roster's deployment, if it has any.
 * Call it at time 0, after any warm-up. The struct must not move afterwards.
 */
void fault_player_start(struct fault_player *player, struct roster *roster);

/* Counts a request that a replica has failed, which may open its breaker. */
void fault_player_note_failure(struct fault_player *player,
			       struct replica *replica);

#endif

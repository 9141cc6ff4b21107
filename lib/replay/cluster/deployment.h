/*
 * A deployment is the whole simulated serving system of one run: its routers,
 * workers, network and encoder pool. It moves each job (one request, job.h)
 * through them. The job goes to the encoder pool first, if there is one. Then
 * it goes either to an aggregated worker, or to a prefill worker, over the
 * network, and to a decode worker.
 *
 * A replica that is lost or killed (roster.h) fails its jobs. Each is then sent
 * again (retry.h), as often as the router allows, and otherwise ends.
 *
 * simulation.c drives it: it submits jobs as they arrive, fires the clock's
 * timers, and takes back the jobs that have ended.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. A run
 * is one replay of a workload on a deployment. A worker's role is what it does
 * for a request: prefill, decode, or both (aggregated). Those three are the
 * LANGUAGE_ROLES. The encoder pool is a set of separate servers that only
 * encode images.
 */
#ifndef REPLAY_CLUSTER_DEPLOYMENT_H
#define REPLAY_CLUSTER_DEPLOYMENT_H

#include "replay/cluster/fault_player.h"
#include "replay/cluster/job.h"
#include "replay/cluster/router.h"
#include "replay/cluster/tiers.h"
#include "replay/rank/kv.h"

struct deployment {
	/*
	 * The jobs that have ended, linked by job.ended. The caller takes them
	 * off this list, and frees them.
	 */
	struct link ended;

	struct roster roster; /* the state of each worker and encoder server */

	/* The other members are private. */
	const struct engine_spec *engine;
	int64_t jobs; /* submitted, and not yet ended */

	/* Jobs whose images lie outside the measured table of CPU costs. */
	int64_t uncovered_jobs;
	struct worker_context context;
	struct worker *workers; /* of all the roles, in use or not */
	size_t worker_count;
	struct router routers[LANGUAGE_ROLES];
	struct network network;
	struct tiers *tiers; /* NULL without KV offload */
	struct encoder_pool encoders;
	struct fault_player fault_player;
	bool may_retry;	 /* a job can fail, and then be sent again */
	int64_t retries; /* of all the jobs so far */

	/* The result of deployment_totals() points to these. */
	struct usage prefill_usage, encoder_usage;
	struct power_draw draws[ROLES];
	struct overlay overlay;
};

/*
 * What a deployment holds at one instant. A job that a worker's CPU stage is
 * serving counts as neither queued nor running.
 */
struct occupancy {
	int64_t queued;	    /* jobs that nothing is serving */
	int64_t running;    /* jobs being encoded, prefilled, sent or decoded */
	struct kv_usage kv; /* summed over all the ranks */
};

/*
 * Builds an idle deployment, which must not move afterwards. engine describes
 * it, and is borrowed, as is the clock, which gets the callbacks of the
 * deployment's timers. With check, it simulates every decode
 * step singly, and aborts if an invariant is broken.
 */
void deployment_init(struct deployment *deployment,
		     const struct engine_spec *engine, struct clock *clock,
		     bool check);

/*
 * Draws all that happens from now until deployment_release() on the timeline,
 * as one run. The timeline is borrowed.
 */
void deployment_attach_timeline(struct deployment *deployment,
				struct timeline *timeline);

/* Starts the clock of the faults. Call it at time 0, after any warm-up. */
void deployment_start(struct deployment *deployment);

/* Frees what the deployment holds. Every job must have ended. */
void deployment_release(struct deployment *deployment);

/*
 * Takes a job that arrives now, which must have a prompt. The job is borrowed
 * until it appears in deployment->ended.
 */
void deployment_submit(struct deployment *deployment, struct job *job);

/*
 * Ends a submitted job with this outcome, wherever it is. Its KV is given back,
 * and it joins deployment->ended.
 */
void deployment_withdraw(struct deployment *deployment, struct job *job,
			 enum outcome outcome);

/*
 * Fails every job that is on a replica. Those that may not be sent again end
 * with this outcome.
 */
void deployment_fail_jobs(struct deployment *deployment,
			  struct replica *replica, enum outcome outcome);

/* Does deployment_settle()'s work on the ranks' events for their requests. */
void deployment_handle_events(struct deployment *deployment);

/*
 * Acts on what the workers have reported. Call it after each timer has fired.
 * Jobs may end as a result.
 */
static inline void deployment_settle(struct deployment *deployment)
{
	if (!list_empty(&deployment->context.log.events))
		deployment_handle_events(deployment);
	if (deployment->tiers)
		tiers_set_timer(deployment->tiers, deployment->jobs > 0);
}

/*
 * Applies every decode step that workers have priced ahead (stretch.h) and that
 * ends before this time. Until then the ranks' tokens and KV use lag behind the
 * clock.
 */
void deployment_catch_up(struct deployment *deployment, int64_t before_ns);

/*
 * Counts what the deployment holds. For exact KV use, call
 * deployment_catch_up() first.
 */
struct occupancy deployment_occupancy(const struct deployment *deployment);

/* Zeroes all the counters, after a warm-up. The caches stay as they are. */
void deployment_restart(struct deployment *deployment);

/*
 * Overwrites *totals with the run's counters, and leaves clock_ms, client and
 * series zeroed for the caller to set. The pointers in *totals point into the
 * deployment, except token_gaps.bins.items, which the caller frees.
 */
void deployment_totals(struct deployment *deployment, struct totals *totals);

#endif

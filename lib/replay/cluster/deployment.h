/*
 * All that serves a run, and a job's way through it: an encoder pool, if there
 * is one, and then an aggregated worker, or a prefill worker, the network and a
 * decode worker.
 */
#ifndef REPLAY_CLUSTER_DEPLOYMENT_H
#define REPLAY_CLUSTER_DEPLOYMENT_H

#include "replay/cluster/job.h"
#include "replay/cluster/router.h"
#include "replay/rank/kv.h"

struct deployment {
	struct link ended; /* jobs, for their owner to take back */

	/* The rest is the deployment's own. */
	const struct engine_spec *engine;
	int64_t jobs; /* that are in it */
	int64_t unmeasured_jobs;
	struct worker_context context;
	struct worker *workers; /* of all the roles */
	size_t worker_count;
	struct router routers[LANGUAGE_ROLES];
	struct network network;
	struct encoder_pool encoders;

	/* What deployment_totals() points to. */
	struct usage prefill_usage, encoder_usage;
	struct overlay overlay;
};

struct census {
	int64_t queued, running;
	struct kv_usage kv;
};

/* The pointers are borrowed, and the deployment must not move. */
void deployment_init(struct deployment *deployment,
		     const struct engine_spec *engine, struct clock *clock,
		     bool check);

/* Draws all that happens from now until its release, as one run. */
void deployment_draw(struct deployment *deployment, struct timeline *timeline);

/* Every job must have ended or been withdrawn. */
void deployment_release(struct deployment *deployment);

/* The job must have a prompt. It is borrowed until it is among the ended. */
void deployment_submit(struct deployment *deployment, struct job *job);

/* Ends a job wherever it is. */
void deployment_withdraw(struct deployment *deployment, struct job *job,
			 enum outcome outcome);

/* Handles any timer but a TIMER_ARRIVAL or TIMER_CANCEL. */
void deployment_fire(struct deployment *deployment, struct timer *timer);

/* Brings the ranks up to date with every step that ends before this time. */
void deployment_catch_up(struct deployment *deployment, int64_t before_ns);

struct census deployment_census(const struct deployment *deployment);

/* Forgets all that has been counted. The caches stay as they are. */
void deployment_restart(struct deployment *deployment);

/* Fills in all but the clock, client and series. Free the gaps' bins. */
void deployment_totals(struct deployment *deployment, struct totals *totals);

#endif

/*
 * These are the tiers of a deployment's KV offload (pricing/offload_spec.h),
 * each made once for all the ranks that share it. This module also ties their
 * copies to the clock: it delays the passes that wait for copies, and wakes a
 * worker when one of its requests has been loaded.
 *
 * Copies never keep a run going. While the deployment has no job, their timer
 * is not set, and they catch up when the next job arrives or the run ends.
 *
 * A rank is one scheduler with its own KV cache, and a worker has one or more.
 */
#ifndef REPLAY_CLUSTER_TIERS_H
#define REPLAY_CLUSTER_TIERS_H

#include "replay/cluster/worker.h"

struct tiers;

/*
 * Makes the tiers of all these workers, and gives their ranks offload. Returns
 * NULL if none has any. The workers are borrowed, and worker.order must be the
 * index among them.
 */
struct tiers *tiers_new(struct worker *workers, size_t count);

/*
 * Ends every copy, aborts if any tier has leaked, and frees the tiers and the
 * ranks' offload. Every job must have ended.
 */
void tiers_free(struct tiers *tiers);

/*
 * Sends the copies that a worker's ranks have just planned. flight is the new
 * pass, already timed but not yet counted in flight, and is lengthened by what
 * it waits for. It is NULL if nothing will run.
 */
void tiers_launch(struct worker *worker, struct flight *flight);

/*
 * Returns whether a worker, with or without offload, has a copy that is
 * unfinished, or waits for a store.
 */
bool tiers_are_copying(const struct worker *worker);

/*
 * Does worker_reset() for a worker with offload. Its copies are given up, and a
 * host tier of its own is emptied. Storage outlives a restart, so its own is
 * emptied only if the worker is gone for good.
 */
void tiers_reset_worker(struct tiers *tiers, struct worker *worker,
			bool for_good);

/*
 * Ends the copies that are due by now. Their timer does so while there are
 * jobs. Call it before a job is submitted or a worker is reset.
 */
void tiers_catch_up(struct tiers *tiers);

/* Sets or clears the TIMER_COPY. Call it after anything else has happened. */
void tiers_set_timer(struct tiers *tiers, bool has_jobs);

/* Ends every copy and zeroes the counts, after a warm-up. Contents stay. */
void tiers_restart(struct tiers *tiers);

/*
 * Ends every copy, and sets the members of *totals that count offload. They
 * point into the tiers.
 */
void tiers_totals(struct tiers *tiers, struct totals *totals);

#endif

/*
 * The timeline draws what a deployment does, for "aisim-replay --timeline". It
 * is a Perfetto trace with one process for each worker and each encoder server.
 * It only reads the simulation's state, so results are the same without it.
 *
 * The parts of the deployment call it as things happen. Each call draws work
 * that ends at the clock's present instant, and must come between
 * timeline_begin_run() and timeline_end_run().
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. A run
 * is one replay of a workload on a deployment. A visit is one request's stay at
 * one worker (visit.h). A job is replay's record of one request. An encoder
 * server is a separate server that only encodes images.
 */
#ifndef REPLAY_CLUSTER_TIMELINE_H
#define REPLAY_CLUSTER_TIMELINE_H

#include "io/output.h"
#include "replay/cluster/job.h"
#include "replay/cluster/roster.h"

struct move;
struct timeline;

/* Starts a trace, which may hold several runs. The output is borrowed. */
struct timeline *timeline_new(struct output *output);

/* Writes the end of the trace and frees the timeline. The output stays open. */
void timeline_finish(struct timeline *timeline);

/*
 * Adds the processes of a new run. workers is the deployment's whole array, in
 * which worker.order is the index, and is borrowed until the run ends. encoder
 * is NULL without an encoder pool.
 */
void timeline_begin_run(struct timeline *timeline, const struct worker *workers,
			size_t count, const struct encoder_spec *encoder);

/* Writes the run's last counter values, and lets go of its workers. */
void timeline_end_run(struct timeline *timeline);

/*
 * Draws a forward pass that has just ended, on each rank that had work in it.
 */
void timeline_pass(struct timeline *timeline, const struct worker *worker,
		   const struct flight *flight);

/*
 * Records the KV use and queue length of each of the worker's ranks. Call it
 * whenever they may have changed; only real changes are written.
 */
void timeline_levels(struct timeline *timeline, const struct worker *worker);

/* Draws the time for which a replica has been starting, draining or lost. */
void timeline_state(struct timeline *timeline, const struct replica *replica);

/* Draws a request's service in a CPU stage, which has ended or been cut off. */
void timeline_stage(struct timeline *timeline, const struct visit *visit);

/* Draws a job's KV transfer, which has ended or been cut off. */
void timeline_transfer(struct timeline *timeline, const struct job *job);

/* Draws a copy of a worker's KV offload (rank/offload_state.h) that has ended.
 */
void timeline_copy(struct timeline *timeline, const struct worker *worker,
		   const struct move *move);

/*
 * Draws a batch of images that took an encoder server busy_ns. server is its
 * index in the pool, and work holds the batch's image counts.
 */
void timeline_encoding(struct timeline *timeline, size_t server,
		       const struct step *work, int64_t busy_ns);

#endif

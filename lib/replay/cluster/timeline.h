/*
 * A picture of what a deployment does, drawn as it happens: a process for each
 * worker and encoder server. It only looks, so the run is the same without it.
 * Each call draws work that ends at the clock's present instant.
 */
#ifndef REPLAY_CLUSTER_TIMELINE_H
#define REPLAY_CLUSTER_TIMELINE_H

#include "io/output.h"
#include "replay/cluster/job.h"
#include "replay/cluster/worker.h"

struct timeline;

/* The output is borrowed. Finishing ends its text, and frees the timeline. */
struct timeline *timeline_new(struct output *output);
void timeline_finish(struct timeline *timeline);

/* The workers, all in the order of their turns, are borrowed for the run. */
void timeline_begin_run(struct timeline *timeline, const struct worker *workers,
			size_t count, const struct encoder_spec *encoder);
void timeline_end_run(struct timeline *timeline);

void timeline_pass(struct timeline *timeline, const struct worker *worker,
		   const struct flight *flight);

/* For when a worker's KV use or queues may have changed. */
void timeline_levels(struct timeline *timeline, const struct worker *worker);

/* A frontend stage has served the visit, or a transfer is over: done or not. */
void timeline_stage(struct timeline *timeline, const struct visit *visit);
void timeline_transfer(struct timeline *timeline, const struct job *job);

void timeline_encoding(struct timeline *timeline, size_t server,
		       const struct step *work, int64_t busy_ns);

#endif

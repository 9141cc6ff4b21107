/*
 * A replica's CPU stages, crossed in order, the tokenizer first. A stage serves
 * up to its number of workers at once and queues the rest. All that it serves
 * advance at one rate, which changes with their number; work already done is
 * never repriced.
 */
#ifndef REPLAY_CLUSTER_FRONTEND_H
#define REPLAY_CLUSTER_FRONTEND_H

#include "replay/cluster/visit.h"

struct frontend {
	struct stage_pool *pools;
	size_t count;
	int64_t serving; /* jobs that have a stage's worker */
};

/* What a stage takes for the images among these runs of a prompt. */
double frontend_images_ms(const struct image_costs *costs, size_t stage,
			  const struct prompt *prompt, size_t from, size_t to);

/* Whether the costs are meant for all of a prompt's images. */
bool frontend_covers(const struct image_costs *costs,
		     const struct prompt *prompt);

/* The spec is borrowed. */
void frontend_init(struct frontend *frontend, const struct worker_spec *spec);
void frontend_release(struct frontend *frontend);

/*
 * When a job next leaves a stage, or UNSET. No call below may come later than
 * that, and only frontend_settle() at it.
 */
int64_t frontend_next_ns(const struct frontend *frontend);

/* The visit is borrowed until it is withdrawn, or comes out ready. */
void frontend_enter(struct frontend *frontend, struct visit *visit,
		    int64_t now_ns);
void frontend_withdraw(struct frontend *frontend, struct visit *visit,
		       int64_t now_ns);

/* Moves on all that is due now. What leaves the last stage joins ready. */
void frontend_settle(struct frontend *frontend, int64_t now_ns,
		     struct link *ready);

#endif

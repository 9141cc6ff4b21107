/*
 * The frontend simulates the CPU work that a worker does on a request before
 * its scheduler sees it: tokenizing, the calibrated intake, and image
 * preprocessing. A request crosses these stages in order; record/engine_rules.h
 * lists them. A worker owns a frontend, and sets the timer for it.
 *
 * A stage serves up to its number of CPU workers at once, and queues the rest.
 * All that it serves advance at one rate, which may change with their number.
 * All stages share the frontend's cores. Work that is already done is never
 * repriced.
 *
 * A visit is one request's stay at one worker (visit.h). The intake is the rest
 * of the host's work to prepare a request, as measured on a real server. A
 * stage's CPU workers are its threads or processes.
 */
#ifndef REPLAY_CLUSTER_FRONTEND_H
#define REPLAY_CLUSTER_FRONTEND_H

#include "replay/cache/processor_cache.h"
#include "replay/cluster/reply.h"

struct frontend {
	struct stage_pool *pools;     /* one for each stage */
	struct stage_pool *loop_pool; /* the one on the event loop, or NULL */
	size_t count;	   /* 0 if requests go straight to the scheduler */
	int64_t serving;   /* requests that are being served, in any stage */
	int64_t cores;	   /* UNSET for no limit */
	double contention; /* busy threads for each core, or 1 if that is less
			    */
	struct processor_caches caches;
	struct event_loop loop; /* reply.h keeps it */
};

/* Returns one thread's time for an image or a video clip at this price. */
double frontend_image_ms(struct image_price price,
			 const struct image_work *image);

/*
 * Returns the milliseconds that the stage with this index in the table of
 * measured image costs takes for the images in the prompt's runs from index
 * `from` up to, but not including, `to`. A run is one image or block of text.
 * Each image is priced as its share of a request whose prompt->images images
 * all have its size, and a clip as one such image for each sampled frame.
 */
double frontend_images_ms(const struct image_costs *costs, size_t stage,
			  const struct prompt *prompt, size_t from, size_t to);

/*
 * Returns whether image_costs_cover() holds for each of the prompt's images,
 * and none is a clip. Otherwise their times are a guess, and the report warns.
 */
bool frontend_covers(const struct image_costs *costs,
		     const struct prompt *prompt);

/* Builds the empty stages of a worker. The spec is borrowed. */
void frontend_init(struct frontend *frontend, const struct worker_spec *spec);

/* Returns whether a request waits for a free worker of some stage. */
bool frontend_has_queue(const struct frontend *frontend);

/* Frees the stages, but no visit that is still in them. */
void frontend_release(struct frontend *frontend);

/*
 * Returns when a request next leaves a stage, or UNSET if none is served. The
 * caller must call frontend_settle() at that time, before any other function
 * here, and must ask again after each call that takes now_ns.
 */
int64_t frontend_next_ns(const struct frontend *frontend);

/*
 * Returns when an API server's event loop, which also streams the replies, will
 * have done the work on images that it has now. That is now_ns if it has none.
 */
int64_t frontend_loop_free_ns(const struct frontend *frontend, int64_t now_ns);

/*
 * Puts a request into the first stage, which must exist. The visit is borrowed
 * until it is withdrawn, or until frontend_settle() hands it back.
 */
void frontend_enter(struct frontend *frontend, struct visit *visit,
		    int64_t now_ns);

/* Takes a request out of the stage that it is in, waiting or being served. */
void frontend_withdraw(struct frontend *frontend, struct visit *visit,
		       int64_t now_ns);

/*
 * Moves each request that is done by now to its next stage. Those that leave
 * the last stage are appended to ready, linked by visit.queued.
 */
void frontend_settle(struct frontend *frontend, int64_t now_ns,
		     struct link *ready);

#endif

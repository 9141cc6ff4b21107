/*
 * The load generator: reads requests only as they are needed, holds the slots,
 * and sets each job's TIMER_ARRIVAL. A session takes one slot for all its
 * turns.
 */
#ifndef REPLAY_LOAD_GENERATOR_H
#define REPLAY_LOAD_GENERATOR_H

#include "record/request_source.h"
#include "record/totals.h"
#include "replay/cluster/job.h"

/* Each is UNSET if there is none. */
struct slots {
	int64_t untimed; /* for requests without an arrival time */
	int64_t timed;
};

struct load_generator {
	struct link live; /* jobs read and not yet ended, by position */
	struct pool jobs; /* to free them into */
	struct client_counts counts;
	bool warming; /* holding back the first request after the warm-up */

	/* The rest is the client's own. */
	struct request_source source;
	struct slots slots;
	const struct vision_spec *vision;
	struct clock *clock;
	int64_t active;	       /* sessions */
	struct job *next;      /* the first turn that arrives next */
	struct job *lookahead; /* read to find the end of a session */
	bool exhausted;

	int64_t position;
	uint64_t serial;
	int64_t last_arrival_ns, last_turn;
	bool last_warmup;
	struct buffer last_session;
};

/* The pointers are borrowed, and the client must not move. */
void load_generator_init(struct load_generator *generator,
			 struct request_source source, struct slots slots,
			 const struct vision_spec *vision, struct clock *clock);

/* Frees the live jobs too. */
void load_generator_release(struct load_generator *generator);

/* Reads the first session, and sends it. */
bool load_generator_start(struct load_generator *generator,
			  struct error *error);

/* Ends the warm-up, once it has drained and the clock is back at 0. */
void load_generator_measure(struct load_generator *generator);

/* To be called when a job's arrival fires, and when it ends. */
bool load_generator_arrived(struct load_generator *generator, struct job *job,
			    struct error *error);
void load_generator_ended(struct load_generator *generator, struct job *job);

/* Whether every session has arrived. */
static inline bool
load_generator_all_sent(const struct load_generator *generator)
{
	return !generator->next;
}

/*
 * For a run that is cut off: gives up each job that has not ended, by position,
 * reading on to the end, where it sets *job to NULL.
 */
bool load_generator_take(struct load_generator *generator, struct job **job,
			 struct error *error);

#endif

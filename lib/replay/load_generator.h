/*
 * The load generator plays the clients of a benchmark. It reads requests from a
 * source only as they are needed, makes a job of each (cluster/job.h), and sets
 * the TIMER_ARRIVAL at which the job is sent. simulation.c handles that timer,
 * and reports each arrival and each end back.
 *
 * A slot is one unit of the clients' concurrency. A session holds one slot for
 * all its turns, and each turn is sent after the one before it has ended. A
 * request without a session counts as a session of one turn.
 *
 * A session is a conversation, and a turn is one request of it. A job is
 * replay's record of one request. Warm-up requests come first in the workload,
 * and are served but not measured.
 */
#ifndef REPLAY_LOAD_GENERATOR_H
#define REPLAY_LOAD_GENERATOR_H

#include "record/request_source.h"
#include "record/totals.h"
#include "replay/cluster/job.h"

/*
 * A session is held back while the number of sessions that hold a slot is at
 * its limit.
 */
struct slots {
	/*
	 * The limit for a session without an arrival time. If it is UNSET, such
	 * a session is an error, except in the warm-up.
	 */
	int64_t untimed;

	/* The limit for a session with an arrival time, or UNSET for none. */
	int64_t timed;
};

struct load_generator {
	struct link live; /* jobs read and not yet ended, in workload order */
	struct pool jobs; /* the caller frees ended jobs into this */
	struct client_counts counts;
	bool warming; /* only warm-up requests may be sent so far */

	/* The other members are private. */
	struct request_source source;
	struct slots slots;
	const struct vision_spec *vision;
	struct clock *clock;
	int64_t active;	       /* sessions that hold a slot */
	struct job *next;      /* the first turn of the next session to send */
	struct job *lookahead; /* read only to find where a session ends */
	bool exhausted;	       /* the source has no more requests */

	int64_t position; /* the number of requests read */
	/* The next id that prompt_new() gives to content that has none. */
	uint64_t serial;

	/* These describe what was last read, to check the next line's order. */
	int64_t last_arrival_ns, last_turn;
	bool last_warmup;
	struct buffer last_session;
};

/*
 * Builds a generator, which must not move. The pointers are borrowed, and
 * vision is NULL for a text model.
 */
void load_generator_init(struct load_generator *generator,
			 struct request_source source, struct slots slots,
			 const struct vision_spec *vision, struct clock *clock);

/* Frees what the generator holds, including the jobs that are still live. */
void load_generator_release(struct load_generator *generator);

/*
 * Reads the first session, and sets the timer for its arrival. Like every
 * function here that takes an error, it fails if the source does, or if a
 * request is out of order or lacks an arrival time that it needs.
 */
bool load_generator_start(struct load_generator *generator,
			  struct error *error);

/*
 * Starts to send the measured requests. Call it once every warm-up request has
 * ended and the clock is back at 0.
 */
void load_generator_end_warmup(struct load_generator *generator);

/*
 * Call this when a job's TIMER_ARRIVAL fires. It records the present time as
 * the job's arrival. For a session's first turn, it also takes a slot and reads
 * the next session.
 */
bool load_generator_arrived(struct load_generator *generator, struct job *job,
			    struct error *error);

/*
 * Call this when a job ends. It schedules the session's next turn, or frees the
 * slot. From then on the caller owns the job.
 */
void load_generator_ended(struct load_generator *generator, struct job *job);

/* Returns whether the first turn of every session has arrived. */
static inline bool
load_generator_all_sent(const struct load_generator *generator)
{
	return !generator->next;
}

/*
 * Drains a run that its time limit has cut off. Each call hands the caller the
 * next job that has not ended, in workload order, and reads on through those
 * that were never sent. After the last, it sets *job to NULL.
 */
bool load_generator_take_unfinished(struct load_generator *generator,
				    struct job **job, struct error *error);

#endif

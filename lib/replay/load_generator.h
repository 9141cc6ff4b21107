/*
 * The load generator: reads requests only as they are needed, holds the slots,
 * and sets each job's TIMER_ARRIVAL. A session takes one slot for all its
 * turns.
 */
#ifndef REPLAY_LOAD_GENERATOR_H
#define REPLAY_LOAD_GENERATOR_H

#include "record/totals.h"
#include "replay/cluster/job.h"

struct request_source {
	/* Sets *request to NULL at the end. It is valid until the next call. */
	bool (*next)(void *context, const struct request_record **request,
		     struct error *error);

	/* Places an error at the last request. */
	void (*locate)(void *context, struct error *error);
	void *context;
};

/* Each is UNSET if there is none. */
struct slots {
	int64_t untimed; /* for requests without an arrival time */
	int64_t timed;
};

struct client {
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
void client_init(struct client *client, struct request_source source,
		 struct slots slots, const struct vision_spec *vision,
		 struct clock *clock);

/* Frees the live jobs too. */
void client_release(struct client *client);

/* Reads the first session, and sends it. */
bool client_start(struct client *client, struct error *error);

/* Ends the warm-up, once it has drained and the clock is back at 0. */
void client_measure(struct client *client);

/* To be called when a job's arrival fires, and when it ends. */
bool client_arrived(struct client *client, struct job *job,
		    struct error *error);
void client_ended(struct client *client, struct job *job);

/* Whether every session has arrived. */
static inline bool client_all_sent(const struct client *client)
{
	return !client->next;
}

/*
 * For a run that is cut off: gives up each job that has not ended, by position,
 * reading on to the end, where it sets *job to NULL.
 */
bool client_take(struct client *client, struct job **job, struct error *error);

#endif

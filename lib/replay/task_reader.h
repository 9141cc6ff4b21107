/*
 * The task reader reads a workload one task at a time, for the load generator.
 * It makes a job (cluster/job.h) of each request, links the jobs that wait for
 * each other, and checks that the lines are in a valid order.
 *
 * A task is what one client does from start to end: a single request, a session
 * (the turns of a conversation), or a play (the graph of an agent's requests).
 * Its opener is the job that is sent first.
 */
#ifndef REPLAY_TASK_READER_H
#define REPLAY_TASK_READER_H

#include "record/totals.h"
#include "replay/play_linker.h"

/*
 * The limits on the tasks that are open at once. A task is held back while its
 * limit is reached.
 */
struct slots {
	/*
	 * The limit for a task without an arrival time. If it is UNSET, such a
	 * task is an error, unless it is a play or in the warm-up.
	 */
	int64_t untimed;

	/* The limit for a task with an arrival time, or UNSET for none. */
	int64_t timed;

	/*
	 * If it is above 0, the limit for a play, which then starts as soon as
	 * it may, whatever its arrival time.
	 */
	int64_t lanes;
};

struct task_reader {
	struct link live; /* jobs read and not yet ended, in workload order */
	struct job_pool jobs; /* the caller frees the jobs that have ended */
	int64_t position;     /* the number of requests read */
	struct slots slots;
	struct client_counts counts; /* it fills in those that lines show */

	/* The other members are private. */
	struct request_source source;
	const struct vision_spec *vision;
	bool exhausted; /* the source has no more requests */
	/* The first line of the next task, read to find where the last ends. */
	const struct request_record *lookahead;
	struct play_linker linker;
	/* The next id that prompt_new() gives to content that has none. */
	uint64_t serial;

	/* These describe what was last read, to check the next line's order. */
	int64_t last_arrival_ns;
	bool last_warmup;
};

/*
 * Builds a reader, which must not move. vision is borrowed, and is NULL for a
 * text model.
 */
void task_reader_init(struct task_reader *reader, struct request_source source,
		      struct slots slots, const struct vision_spec *vision);

/* Frees what the reader holds, including the jobs that are still live. */
void task_reader_release(struct task_reader *reader);

/*
 * Appends the jobs of the next task to reader->live, and sets *opener, which is
 * NULL after the last task. It fails if the source does, if a request is out of
 * order or lacks an arrival time that it needs, or if a play cannot be linked.
 */
bool task_reader_next(struct task_reader *reader, struct job **opener,
		      struct error *error);

/* Returns whether a job's task starts when a lane is free, not at a time. */
static inline bool waits_for_lane(const struct slots *slots,
				  const struct job *job)
{
	return job->play && slots->lanes > 0;
}

#endif

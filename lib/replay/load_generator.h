/*
 * The load generator plays the clients of a benchmark. It reads tasks only as
 * they are needed (task_reader.h), and sets the TIMER_ARRIVAL at which each job
 * is sent. simulation.c handles that timer, and reports each arrival and each
 * end back.
 *
 * A job is replay's record of one request (cluster/job.h). A task is a single
 * request, a session of turns, or an agent's play, and holds one slot of the
 * clients' concurrency from its first arrival to its last end. Within a task, a
 * job is sent once all its waits are over. Once a request of a play fails to
 * complete, those not yet sent are abandoned: the timer of each still fires,
 * but the caller must end it unsent.
 *
 * A failed request takes no time, so its client pauses for a second before it
 * sends the session's next turn, or a task that has no arrival time.
 *
 * Warm-up requests come first in the workload, and are served but not measured.
 */
#ifndef REPLAY_LOAD_GENERATOR_H
#define REPLAY_LOAD_GENERATOR_H

#include "replay/task_reader.h"

struct load_generator {
	struct task_reader reader; /* it owns the jobs that have not ended */
	bool warming; /* only warm-up requests may be sent so far */

	/* The other members are private. */
	struct clock *clock;
	int64_t active;	    /* tasks that hold a slot */
	struct link pauses; /* of clients, which still hold their slots */
	struct job *next;   /* the first job to send of the next task */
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
 * Reads the first task, and sets the timer for its arrival. Like every function
 * here that takes an error, it fails if task_reader_next() does.
 */
bool load_generator_start(struct load_generator *generator,
			  struct error *error);

/*
 * Starts to send the measured requests. Call it once every warm-up request has
 * ended and the clock is back at 0.
 */
void load_generator_end_warmup(struct load_generator *generator);

/*
 * Call this when the TIMER_ARRIVAL of a job that is not abandoned fires. It
 * records the present time as the job's arrival. For the first job of a task,
 * it also takes a slot and reads the next task.
 */
bool load_generator_arrived(struct load_generator *generator, struct job *job,
			    struct error *error);

/*
 * Call this when a job ends, with its outcome set. It schedules the jobs that
 * waited for it, or frees the slot. From then on the caller owns the job.
 */
void load_generator_ended(struct load_generator *generator, struct job *job);

/* Returns whether every task has started. */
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

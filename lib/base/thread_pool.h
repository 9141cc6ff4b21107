/*
 * A thread pool runs a batch of independent tasks on several threads, and
 * returns when all are done. Calibration uses one to run many predictions.
 *
 * Tasks are numbered from 0. Which thread runs which task differs from run to
 * run, so a task should store its result in its own element of an array. The
 * results then do not depend on the number of threads.
 */
#ifndef BASE_THREAD_POOL_H
#define BASE_THREAD_POOL_H

#include <stddef.h>

struct thread_pool;

/* One batch of tasks, which all run the same function. */
struct task_batch {
	size_t count;

	/*
	 * Does one task, while other threads do others. The thread's number is
	 * below both the pool's size and the batch's count, and no two running
	 * tasks have the same one, so it can index state that has no lock.
	 */
	void (*run)(void *context, size_t task, size_t thread);

	/*
	 * Is called after each task, and never on two threads at once, so it
	 * may count progress without a lock. It may be NULL.
	 */
	void (*finished)(void *context);

	void *context; /* the first argument of both functions */
};

/* Returns the number of this machine's cores, which is at least 1. */
size_t thread_pool_cores(void);

/*
 * Makes a pool of at most this many threads, counting the caller's own, so the
 * size must be at least 1. A thread starts when a batch first has work for it.
 */
struct thread_pool *thread_pool_new(size_t size);

/* Ends the pool's threads, and frees it. Accepts NULL. */
void thread_pool_free(struct thread_pool *pool);

/*
 * Runs each task once, starting them in order, and returns after the last has
 * finished. It cannot fail: the caller's thread takes tasks too, and does them
 * all if the system refuses more threads. A pool runs one batch at a time, so a
 * task must not call this.
 */
void thread_pool_run(struct thread_pool *pool, const struct task_batch *batch);

#endif

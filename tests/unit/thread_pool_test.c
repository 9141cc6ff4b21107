/* Runs batches of many sizes, one after another, on pools of several sizes. */
#include "base/thread_pool.h"

#include <sched.h>

#include "base/number.h"
#include "check.h"

enum {
	TASKS_MAX = 200
};

/* Nothing here has a lock, so ThreadSanitizer sees a broken promise. */
struct tally {
	size_t thread_limit;
	int runs[TASKS_MAX];  /* of each task */
	bool busy[TASKS_MAX]; /* for each thread */
	size_t finished;
};

static void run_task(void *context, size_t task, size_t thread)
{
	struct tally *tally = context;

	CHECK(thread < tally->thread_limit && !tally->busy[thread]);
	tally->busy[thread] = true;
	sched_yield();
	tally->runs[task]++;
	tally->busy[thread] = false;
}

static void count_finished(void *context)
{
	((struct tally *)context)->finished++;
}

static void check_batch(struct thread_pool *pool, size_t size, size_t count)
{
	struct tally tally = { .thread_limit = count < size ? count : size };
	struct task_batch batch = {
		.count = count,
		.run = run_task,
		.finished = count_finished,
		.context = &tally,
	};

	SUBJECT("%zu tasks on %zu threads", count, size);
	thread_pool_run(pool, &batch);
	CHECK_EQUAL(tally.finished, count);
	for (size_t task = 0; task < TASKS_MAX; task++)
		CHECK_EQUAL(tally.runs[task], task < count ? 1 : 0);
}

int main(void)
{
	static const size_t sizes[] = { 1, 2, 7, 64 };
	static const size_t counts[] = { 0, 1, 3, TASKS_MAX, 2, 0, 50 };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		struct thread_pool *pool = thread_pool_new(sizes[i]);

		for (size_t k = 0; k < COUNT_OF(counts); k++)
			check_batch(pool, sizes[i], counts[k]);
		thread_pool_free(pool);
	}
	return EXIT_SUCCESS;
}

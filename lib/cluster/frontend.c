#include "cluster/frontend.h"

/*
 * Every job needs the same work, so jobs finish in the order in which they
 * start, and one counter of work done for each stands in for their own.
 */
struct stage_pool {
	const struct stage *stage;
	struct link waiting, active;
	int64_t active_count;
	double work_ns;	    /* done for a job that was active throughout */
	int64_t updated_ns; /* the time at which work_ns holds */
	int64_t next_ns;
};

static struct job *job_of(struct link *link)
{
	return CONTAINER_OF(link, struct job, queued);
}

void frontend_init(struct frontend *frontend, const struct stages *stages)
{
	*frontend = (struct frontend){
		xcalloc(stages->count, sizeof(struct stage_pool)), stages->count
	};
	for (size_t i = 0; i < stages->count; i++) {
		struct stage_pool *pool = &frontend->pools[i];

		pool->stage = &stages->items[i];
		pool->next_ns = UNSET;
		list_init(&pool->waiting);
		list_init(&pool->active);
	}
}

void frontend_release(struct frontend *frontend)
{
	free(frontend->pools);
}

int64_t frontend_next_ns(const struct frontend *frontend)
{
	int64_t next_ns = UNSET;

	for (size_t i = 0; i < frontend->count; i++) {
		int64_t due_ns = frontend->pools[i].next_ns;

		if (due_ns != UNSET && (next_ns == UNSET || due_ns < next_ns))
			next_ns = due_ns;
	}
	return next_ns;
}

static double slowdown(const struct stage_pool *pool)
{
	const struct stage *stage = pool->stage;

	return stage->concurrency_scale.count
		       ? stage->concurrency_scale.items[pool->active_count - 1]
		       : 1;
}

/* Comes before any change to the jobs that are active. */
static void catch_up(struct stage_pool *pool, int64_t now_ns)
{
	if (!pool->active_count)
		pool->work_ns = 0;
	else if (now_ns ==
		 pool->next_ns) /* exactly, so that rounding leaves no sliver */
		pool->work_ns = job_of(pool->active.next)->due_work_ns;
	else
		pool->work_ns +=
			(double)(now_ns - pool->updated_ns) / slowdown(pool);
	pool->updated_ns = now_ns;
}

/* Comes after any change: fills free workers, and times the next exit. */
static void resume(struct frontend *frontend, struct stage_pool *pool)
{
	while (pool->active_count < pool->stage->workers &&
	       !list_empty(&pool->waiting)) {
		struct link *link = list_shift(&pool->waiting);

		job_of(link)->due_work_ns =
			pool->work_ns +
			(double)ns_from_ms(pool->stage->service_ms);
		list_append(&pool->active, link);
		pool->active_count++;
		frontend->queued--;
	}
	pool->next_ns = UNSET;
	if (pool->active_count) {
		double left_ns =
			job_of(pool->active.next)->due_work_ns - pool->work_ns;

		pool->next_ns = pool->updated_ns +
				max64(0, llround(left_ns * slowdown(pool)));
	}
}

static void enqueue(struct frontend *frontend, struct job *job, size_t stage)
{
	job->stage = stage;
	job->due_work_ns = UNSET;
	list_append(&frontend->pools[stage].waiting, &job->queued);
	frontend->queued++;
}

void frontend_enter(struct frontend *frontend, struct job *job, int64_t now_ns)
{
	catch_up(frontend->pools, now_ns);
	enqueue(frontend, job, 0);
	resume(frontend, frontend->pools);
}

void frontend_withdraw(struct frontend *frontend, struct job *job,
		       int64_t now_ns)
{
	struct stage_pool *pool = &frontend->pools[job->stage];

	catch_up(pool, now_ns);
	list_remove(&job->queued);
	if (job->due_work_ns == UNSET)
		frontend->queued--;
	else
		pool->active_count--;
	resume(frontend, pool);
}

void frontend_settle(struct frontend *frontend, int64_t now_ns,
		     struct link *ready)
{
	for (size_t i = 0; i < frontend->count; i++) {
		struct stage_pool *pool = &frontend->pools[i];

		catch_up(pool, now_ns);
		while (pool->active_count &&
		       job_of(pool->active.next)->due_work_ns <=
			       pool->work_ns) {
			struct link *link = list_shift(&pool->active);

			pool->active_count--;
			if (i + 1 < frontend->count)
				enqueue(frontend, job_of(link), i + 1);
			else
				list_append(ready, link);
		}
		resume(frontend, pool);
	}
}

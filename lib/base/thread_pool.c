#include "base/thread_pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/invariant.h"

struct thread_pool {
	size_t size;
	VECTOR(pthread_t) started; /* all the threads but the caller's */

	pthread_mutex_t lock;	   /* guards all that follows */
	pthread_cond_t work_added; /* a batch has begun, or the pool closes */
	pthread_cond_t batch_done;
	struct task_batch batch;
	size_t next_task, finished_tasks;
	size_t last_thread; /* the latest number given out; the caller has 0 */
	bool closing;
};

/* The lock is held on entry and on return, but not while a task runs. */
static void take_tasks(struct thread_pool *pool, size_t thread)
{
	const struct task_batch *batch = &pool->batch;

	while (thread < batch->count && pool->next_task < batch->count) {
		size_t task = pool->next_task++;

		pthread_mutex_unlock(&pool->lock);
		batch->run(batch->context, task, thread);
		pthread_mutex_lock(&pool->lock);
		if (batch->finished)
			batch->finished(batch->context);
		if (++pool->finished_tasks == batch->count)
			pthread_cond_signal(&pool->batch_done);
	}
}

static void *thread_main(void *context)
{
	struct thread_pool *pool = context;

	pthread_mutex_lock(&pool->lock);

	size_t thread = ++pool->last_thread;

	while (!pool->closing) {
		take_tasks(pool, thread);
		pthread_cond_wait(&pool->work_added, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static void start_threads(struct thread_pool *pool, size_t tasks)
{
	size_t wanted = tasks < pool->size ? tasks : pool->size;

	while (1 + pool->started.count < wanted) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, thread_main, pool) != 0)
			return;
		VECTOR_PUSH(pool->started, thread);
	}
}

size_t thread_pool_cores(void)
{
	long cores = sysconf(_SC_NPROCESSORS_ONLN);

	return cores > 1 ? (size_t)cores : 1;
}

struct thread_pool *thread_pool_new(size_t size)
{
	struct thread_pool *pool = xcalloc(1, sizeof(*pool));

	INVARIANT(size > 0);
	pool->size = size;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->work_added, NULL);
	pthread_cond_init(&pool->batch_done, NULL);
	return pool;
}

void thread_pool_free(struct thread_pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->work_added);
	pthread_mutex_unlock(&pool->lock);
	for (size_t i = 0; i < pool->started.count; i++)
		pthread_join(pool->started.items[i], NULL);
	pthread_cond_destroy(&pool->batch_done);
	pthread_cond_destroy(&pool->work_added);
	pthread_mutex_destroy(&pool->lock);
	free(pool->started.items);
	free(pool);
}

void thread_pool_run(struct thread_pool *pool, const struct task_batch *batch)
{
	start_threads(pool, batch->count);
	pthread_mutex_lock(&pool->lock);
	INVARIANT(pool->finished_tasks == pool->batch.count);
	pool->batch = *batch;
	pool->next_task = 0;
	pool->finished_tasks = 0;
	pthread_cond_broadcast(&pool->work_added);
	take_tasks(pool, 0);
	while (pool->finished_tasks < batch->count)
		pthread_cond_wait(&pool->batch_done, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

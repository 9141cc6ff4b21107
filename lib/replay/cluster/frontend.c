#include "replay/cluster/frontend.h"

#include "record/engine_rules.h"
#include "replay/cluster/timeline.h"

/*
 * One stage, with the requests that are in it. All that it serves advance at
 * one rate, so one counter of work done stands in for a counter each: a request
 * is done when work_ns reaches its due_work_ns.
 */
struct stage_pool {
	struct frontend_stage stage;
	struct link waiting;
	struct link active; /* being served, in order of due_work_ns */
	int64_t threads;    /* that the active requests keep busy */
	double slowdown;    /* how many times as long as alone they take */
	double waiting_ns;  /* the waiting requests' work, if it is on_loop */
	double work_ns;	    /* done for a request that was served throughout */
	int64_t updated_ns; /* the time at which work_ns holds */
	int64_t next_ns;    /* when the next request is done, or UNSET */
};

double frontend_image_ms(struct image_price price,
			 const struct image_work *image)
{
	double pixels = image->pixels;
	double patches = (double)image_patches(image);

	if (!image->frames)
		return image_price_ms(price, pixels, patches);
	return image_price_ms(price, 0, patches) +
	       clip_price_ms(price, pixels * image->frames,
			     pixels * image->source_frames);
}

double frontend_images_ms(const struct image_costs *costs, size_t stage,
			  const struct prompt *prompt, size_t from, size_t to)
{
	double ms = 0;

	for (size_t i = from; i < to; i++) {
		struct run run = prompt_run(prompt, i);

		if (run.content.image_tokens)
			ms += image_costs_ms(costs, stage, prompt->images,
					     run.image->pixels) *
			      fmax(1, run.image->frames) /
			      (double)prompt->images;
	}
	return ms;
}

bool frontend_covers(const struct image_costs *costs,
		     const struct prompt *prompt)
{
	for (size_t i = 0; prompt->images && i < prompt->count; i++) {
		struct run run = prompt_run(prompt, i);

		if (run.content.image_tokens &&
		    (run.image->frames ||
		     !image_costs_cover(costs, prompt->images,
					run.image->pixels)))
			return false;
	}
	return true;
}

static bool is_on_loop(const struct stage_pool *pool)
{
	return pool->stage.images && pool->stage.images->on_loop;
}

static void add_pool(struct frontend *frontend, struct frontend_stage stage)
{
	struct stage_pool *pool = &frontend->pools[frontend->count++];

	*pool = (struct stage_pool){ .stage = stage,
				     .slowdown = 1,
				     .next_ns = UNSET };
	list_init(&pool->waiting);
	list_init(&pool->active);
	if (!frontend->loop_pool && is_on_loop(pool))
		frontend->loop_pool = pool;
}

void frontend_init(struct frontend *frontend, const struct worker_spec *spec)
{
	struct frontend_stage intake[INTAKE_STAGES_MAX];
	size_t intake_count = intake_stages(spec, intake);

	*frontend = (struct frontend){
		.pools = xcalloc(intake_count + spec->frontend.count,
				 sizeof(struct stage_pool)),
		.cores = spec->cpu_cores,
		.contention = 1,
	};
	processor_caches_init(&frontend->caches, spec->preprocessing);
	for (size_t i = 0; i < intake_count; i++)
		add_pool(frontend, intake[i]);
	for (size_t i = 0; i < spec->frontend.count; i++)
		add_pool(frontend, listed_stage(spec, i));
}

bool frontend_has_queue(const struct frontend *frontend)
{
	for (size_t i = 0; i < frontend->count; i++)
		if (!list_empty(&frontend->pools[i].waiting))
			return true;
	return false;
}

void frontend_release(struct frontend *frontend)
{
	processor_caches_release(&frontend->caches);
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

/* Returns whether the stage is work for a core, and not a mere delay. */
static bool needs_core(const struct stage_pool *pool)
{
	return pool->stage.base.workers != UNLIMITED_WORKERS;
}

int64_t frontend_loop_free_ns(const struct frontend *frontend, int64_t now_ns)
{
	const struct stage_pool *pool = frontend->loop_pool;

	if (!pool || !pool->threads)
		return now_ns;

	double done_ns = pool->work_ns +
			 (double)(now_ns - pool->updated_ns) / pool->slowdown;
	double left_ns = pool->waiting_ns;

	for (const struct link *link = pool->active.next; link != &pool->active;
	     link = link->next)
		left_ns += visit_queued(link)->due_work_ns - done_ns;
	left_ns *= pool->slowdown / (double)pool->stage.base.workers;
	return now_ns + round_whole(clamp(left_ns, 0, (double)TIME_MAX_NS));
}

/* Counts the work done up to now. Call it before the active set changes. */
static void catch_up(struct stage_pool *pool, int64_t now_ns)
{
	if (!pool->threads)
		pool->work_ns = 0;
	else if (now_ns == pool->next_ns) /* exact, despite rounding */
		pool->work_ns = visit_queued(pool->active.next)->due_work_ns;
	else
		pool->work_ns +=
			(double)(now_ns - pool->updated_ns) / pool->slowdown;
	pool->updated_ns = now_ns;
}

/* What one thread would take for a request's images, and for the slowest. */
struct image_times {
	double total_ms, longest_ms;
};

/* Images that the cache has take no time. The cache may be NULL. */
static struct image_times time_images(const struct image_stage *stage,
				      const struct prompt *prompt,
				      struct embeddings *cache)
{
	struct image_times times = { 0 };
	double patches = 0;

	for (size_t i = 0; i < prompt->count; i++) {
		struct run run = prompt_run(prompt, i);

		if (!run.content.image_tokens ||
		    (cache && processor_cache_use(cache, run)))
			continue;

		double ms = frontend_image_ms(stage->price, run.image);

		times.total_ms += ms;
		times.longest_ms = fmax(times.longest_ms, ms);
		patches += (double)image_patches(run.image);
	}

	double factor = image_stage_factor(stage, patches);

	times.total_ms *= factor;
	times.longest_ms *= factor;
	if (prompt->images)
		times.total_ms += stage->request_ms;
	return times;
}

/* Returns the threads that a request keeps busy while the stage serves it. */
static int64_t threads_of(const struct stage_pool *pool,
			  const struct visit *visit)
{
	const struct image_stage *stage = pool->stage.images;

	if (!stage || !stage->by_image)
		return 1;

	struct image_times times =
		time_images(stage, visit->request.prompt, NULL);

	return image_stage_threads(stage, times.total_ms, times.longest_ms);
}

static int64_t work_ns(double ms)
{
	return ns_from_ms(clamp(ms, 0, TIME_MAX_MS));
}

/* Counts a request that joins the queue (sign 1) or leaves it (sign -1). */
static void count_waiting(struct stage_pool *pool, const struct visit *visit,
			  double sign)
{
	if (!is_on_loop(pool))
		return;

	struct image_times times =
		time_images(pool->stage.images, visit->request.prompt, NULL);

	pool->waiting_ns += sign * (double)work_ns(times.total_ms);
}

/* Returns one thread's time for a request, whose images the cache then has. */
static double service_ms(struct frontend *frontend,
			 const struct frontend_stage *stage,
			 const struct prompt *prompt)
{
	int64_t patches = 0;

	if (stage->images) {
		struct embeddings *cache = NULL;

		if (stage->images->cached)
			cache = processor_caches_pick(&frontend->caches);
		return time_images(stage->images, prompt, cache).total_ms;
	}
	if (stage->image_costs)
		return frontend_images_ms(stage->image_costs, stage->cost_index,
					  prompt, 0, prompt->count);
	for (size_t i = 0; prompt->images && i < prompt->count; i++)
		patches += image_patches(prompt_run(prompt, i).image);
	return frontend_stage_ms(stage, (double)prompt->tokens,
				 (double)patches);
}

/* Returns how long a request that starts a stage now waits for the loop. */
static double loop_wait_ms(const struct frontend *frontend,
			   const struct stage_pool *pool)
{
	double wait_ns = frontend->loop.accepted_ns - (double)pool->updated_ns;

	if (!pool->stage.awaits_loop || wait_ns <= 0)
		return 0;
	return wait_ns / 1e6;
}

static void start(struct frontend *frontend, struct stage_pool *pool,
		  struct visit *visit)
{
	int64_t threads = threads_of(pool, visit);
	double ms = service_ms(frontend, &pool->stage, visit->request.prompt) +
		    loop_wait_ms(frontend, pool);
	struct link *before = pool->active.previous;

	count_waiting(pool, visit, -1);
	visit->served_ns = pool->updated_ns;
	if (threads > 1)
		ms /= (double)threads;
	visit->due_work_ns = pool->work_ns + (double)work_ns(ms);
	while (before != &pool->active &&
	       visit_queued(before)->due_work_ns > visit->due_work_ns)
		before = before->previous;
	list_prepend(before, &visit->queued);
	pool->threads += threads;
	frontend->serving++;
}

static void stop(struct frontend *frontend, struct stage_pool *pool,
		 const struct visit *visit)
{
	pool->threads -= threads_of(pool, visit);
	frontend->serving--;
	if (visit->worker->context->timeline)
		timeline_stage(visit->worker->context->timeline, visit);
}

/* Sets the pace of a stage that has caught up, and the time of its next exit.
 */
static void time_exit(const struct frontend *frontend, struct stage_pool *pool)
{
	const struct stage *stage = &pool->stage.base;

	pool->next_ns = UNSET;
	if (!pool->threads)
		return;
	/* The last request to start may have more images than free threads. */
	if (pool->threads > stage->workers)
		pool->slowdown = (double)pool->threads / (double)stage->workers;
	else
		pool->slowdown = stage_slowdown(stage, pool->threads);
	if (needs_core(pool))
		pool->slowdown *= frontend->contention;

	double left_ns =
		visit_queued(pool->active.next)->due_work_ns - pool->work_ns;

	pool->next_ns = pool->updated_ns +
			round_whole(clamp(left_ns * pool->slowdown, 0,
					  1.1 * (double)TIME_MAX_NS));
}

/*
 * Gives waiting requests to free workers, and times the next exit. Call it
 * after any change to the stage.
 */
static void resume(struct frontend *frontend, struct stage_pool *pool)
{
	while (pool->threads < pool->stage.base.workers &&
	       !list_empty(&pool->waiting))
		start(frontend, pool, visit_queued(list_shift(&pool->waiting)));
	time_exit(frontend, pool);
}

/* Slows all stages alike while their busy threads outnumber the cores. */
static void share_cores(struct frontend *frontend, int64_t now_ns)
{
	struct stage_pool *end = frontend->pools + frontend->count;
	int64_t busy = 0;

	if (frontend->cores == UNSET)
		return;
	for (const struct stage_pool *pool = frontend->pools; pool < end;
	     pool++)
		if (needs_core(pool))
			busy += min64(pool->threads, pool->stage.base.workers);
	frontend->contention =
		max_real(1, (double)busy / (double)frontend->cores);
	for (struct stage_pool *pool = frontend->pools; pool < end; pool++) {
		catch_up(pool, now_ns);
		time_exit(frontend, pool);
	}
}

/*
 * Queues a request at this stage, or text at the next that is not for images
 * alone, and returns that stage. No request skips the last.
 */
static struct stage_pool *enqueue(struct frontend *frontend,
				  struct visit *visit, size_t stage)
{
	while (frontend->pools[stage].stage.images &&
	       !visit->request.prompt->images && stage + 1 < frontend->count)
		stage++;

	struct stage_pool *pool = &frontend->pools[stage];

	visit->stage = stage;
	visit->due_work_ns = UNSET;
	list_append(&pool->waiting, &visit->queued);
	count_waiting(pool, visit, 1);
	return pool;
}

void frontend_enter(struct frontend *frontend, struct visit *visit,
		    int64_t now_ns)
{
	struct stage_pool *pool = enqueue(frontend, visit, 0);

	catch_up(pool, now_ns);
	resume(frontend, pool);
	share_cores(frontend, now_ns);
}

void frontend_withdraw(struct frontend *frontend, struct visit *visit,
		       int64_t now_ns)
{
	struct stage_pool *pool = &frontend->pools[visit->stage];

	catch_up(pool, now_ns);
	list_remove(&visit->queued);
	if (visit->due_work_ns != UNSET)
		stop(frontend, pool, visit);
	else
		count_waiting(pool, visit, -1);
	resume(frontend, pool);
	share_cores(frontend, now_ns);
}

/* Returns whether a request is done at a stage now, or can start there. */
static bool has_news(const struct stage_pool *pool, int64_t now_ns)
{
	return pool->next_ns == now_ns ||
	       (!list_empty(&pool->waiting) &&
		pool->threads < pool->stage.base.workers);
}

void frontend_settle(struct frontend *frontend, int64_t now_ns,
		     struct link *ready)
{
	for (size_t i = 0; i < frontend->count; i++) {
		struct stage_pool *pool = &frontend->pools[i];

		if (!has_news(pool, now_ns))
			continue;
		catch_up(pool, now_ns);
		while (pool->threads &&
		       visit_queued(pool->active.next)->due_work_ns <=
			       pool->work_ns) {
			struct link *link = list_shift(&pool->active);

			stop(frontend, pool, visit_queued(link));
			if (i + 1 < frontend->count)
				enqueue(frontend, visit_queued(link), i + 1);
			else
				list_append(ready, link);
		}
		resume(frontend, pool);
	}
	share_cores(frontend, now_ns);
}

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
	int64_t active_count;
	double work_ns;	    /* done for a request that was served throughout */
	int64_t updated_ns; /* the time at which work_ns holds */
	int64_t next_ns;    /* when the next request is done, or UNSET */
};

double frontend_images_ms(const struct image_costs *costs, size_t stage,
			  const struct prompt *prompt, size_t from, size_t to)
{
	double ms = 0;

	for (const struct run *run = prompt->runs + from;
	     run < prompt->runs + to; run++)
		if (run->content.image_tokens)
			ms += image_costs_ms(costs, stage, prompt->images,
					     run->image.pixels) /
			      (double)prompt->images;
	return ms;
}

bool frontend_covers(const struct image_costs *costs,
		     const struct prompt *prompt)
{
	for (size_t i = 0; prompt->images && i < prompt->count; i++)
		if (prompt->runs[i].content.image_tokens &&
		    !image_costs_cover(costs, prompt->images,
				       prompt->runs[i].image.pixels))
			return false;
	return true;
}

static void add_pool(struct frontend *frontend, struct frontend_stage stage)
{
	struct stage_pool *pool = &frontend->pools[frontend->count++];

	*pool = (struct stage_pool){ .stage = stage, .next_ns = UNSET };
	list_init(&pool->waiting);
	list_init(&pool->active);
}

void frontend_init(struct frontend *frontend, const struct worker_spec *spec)
{
	struct frontend_stage intake[INTAKE_STAGES_MAX];
	size_t intake_count = intake_stages(spec, intake);

	*frontend = (struct frontend){
		.pools = xcalloc(intake_count + spec->frontend.count,
				 sizeof(struct stage_pool)),
	};
	for (size_t i = 0; i < intake_count; i++)
		add_pool(frontend, intake[i]);
	for (size_t i = 0; i < spec->frontend.count; i++)
		add_pool(frontend, listed_stage(spec, i));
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
	return stage_slowdown(&pool->stage.base, pool->active_count);
}

/* Counts the work done up to now. Call it before the active set changes. */
static void catch_up(struct stage_pool *pool, int64_t now_ns)
{
	if (!pool->active_count)
		pool->work_ns = 0;
	else if (now_ns == pool->next_ns) /* exact, despite rounding */
		pool->work_ns = visit_queued(pool->active.next)->due_work_ns;
	else
		pool->work_ns +=
			(double)(now_ns - pool->updated_ns) / slowdown(pool);
	pool->updated_ns = now_ns;
}

static double service_ms(const struct frontend_stage *stage,
			 const struct prompt *prompt)
{
	int64_t patches = 0;

	if (stage->image_costs)
		return frontend_images_ms(stage->image_costs, stage->cost_index,
					  prompt, 0, prompt->count);
	for (size_t i = 0; prompt->images && i < prompt->count; i++)
		if (prompt->runs[i].content.image_tokens)
			patches += image_patches(&prompt->runs[i].image);
	return frontend_stage_ms(stage, (double)prompt->tokens,
				 (double)patches);
}

static void start(struct stage_pool *pool, struct visit *visit)
{
	double ms = service_ms(&pool->stage, visit->request.prompt);
	struct link *before = pool->active.previous;

	visit->served_ns = pool->updated_ns;
	visit->due_work_ns =
		pool->work_ns + (double)ns_from_ms(clamp(ms, 0, TIME_MAX_MS));
	while (before != &pool->active &&
	       visit_queued(before)->due_work_ns > visit->due_work_ns)
		before = before->previous;
	list_prepend(before, &visit->queued);
	pool->active_count++;
}

static void stop(struct frontend *frontend, struct stage_pool *pool,
		 const struct visit *visit)
{
	pool->active_count--;
	frontend->serving--;
	if (visit->worker->context->timeline)
		timeline_stage(visit->worker->context->timeline, visit);
}

/*
 * Gives waiting requests to free workers, and times the next exit. Call it
 * after any change to the stage.
 */
static void resume(struct frontend *frontend, struct stage_pool *pool)
{
	while (pool->active_count < pool->stage.base.workers &&
	       !list_empty(&pool->waiting)) {
		start(pool, visit_queued(list_shift(&pool->waiting)));
		frontend->serving++;
	}
	pool->next_ns = UNSET;
	if (pool->active_count) {
		double left_ns = visit_queued(pool->active.next)->due_work_ns -
				 pool->work_ns;

		pool->next_ns = pool->updated_ns +
				round_whole(clamp(left_ns * slowdown(pool), 0,
						  1.1 * (double)TIME_MAX_NS));
	}
}

static void enqueue(struct frontend *frontend, struct visit *visit,
		    size_t stage)
{
	visit->stage = stage;
	visit->due_work_ns = UNSET;
	list_append(&frontend->pools[stage].waiting, &visit->queued);
}

void frontend_enter(struct frontend *frontend, struct visit *visit,
		    int64_t now_ns)
{
	catch_up(frontend->pools, now_ns);
	enqueue(frontend, visit, 0);
	resume(frontend, frontend->pools);
}

void frontend_withdraw(struct frontend *frontend, struct visit *visit,
		       int64_t now_ns)
{
	struct stage_pool *pool = &frontend->pools[visit->stage];

	catch_up(pool, now_ns);
	list_remove(&visit->queued);
	if (visit->due_work_ns != UNSET)
		stop(frontend, pool, visit);
	resume(frontend, pool);
}

void frontend_settle(struct frontend *frontend, int64_t now_ns,
		     struct link *ready)
{
	for (size_t i = 0; i < frontend->count; i++) {
		struct stage_pool *pool = &frontend->pools[i];

		if (!pool->active_count && list_empty(&pool->waiting))
			continue;
		catch_up(pool, now_ns);
		while (pool->active_count &&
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
}

/*
 * This is a worker's life and its main loop. worker_inbox.c brings requests to
 * the ranks, and worker_launch.c plans and prices a pass.
 */
#include "replay/cluster/worker.h"

#include "base/invariant.h"
#include "replay/cluster/tiers.h"
#include "replay/cluster/timeline.h"
#include "replay/scheduler/list.h"

enum {
	/*
	 * An iteration that launches nothing may still reset a scheduler's flag
	 * or free some KV, so a few are tried before the worker sleeps.
	 */
	EMPTY_ITERATIONS_MAX = 4,
};

void worker_context_release(struct worker_context *context)
{
	histogram_release(&context->log.gaps);
	histogram_release(&context->log.unseen_gaps);
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		free(context->draft_memos[role]);
}

/* Starts the parts of a worker that a restart loses. */
static void start_cold(struct worker *worker, enum role_kind role)
{
	const struct worker_spec *spec = worker->spec;

	worker->history = (struct pass_history){ .since_prefill = LONG_AGO };
	frontend_init(&worker->frontend, spec);
	for (size_t i = 0; i < worker->rank_count; i++)
		rank_init(&worker->ranks[i], spec,
			  scheduler_for((enum backend)spec->backend), role,
			  &worker->context->log, &worker->history);
	for (size_t i = 0; i < (size_t)spec->pipeline; i++)
		worker->cohorts[i] = i;
}

void worker_init(struct worker *worker, const struct worker_spec *spec,
		 enum role_kind role, struct worker_context *context)
{
	size_t ranks = (size_t)spec->ranks;
	size_t stages = (size_t)spec->pipeline;

	*worker = (struct worker){
		.spec = spec,
		.context = context,
		.ranks = xcalloc(ranks, sizeof(struct rank)),
		.rank_count = ranks,
		.steps = xcalloc(ranks, sizeof(struct step)),
		.totals = xcalloc(ranks, sizeof(const int32_t *)),
		.ledger = &context->ledgers[role],
		.memo = &context->memos[role],
		.cohorts = xcalloc(stages, sizeof(size_t)),
		.depth = spec->host_loop ? HOST_LOOP_DEPTH : (int)stages,
	};
	if (spec->speculation && !context->draft_memos[role])
		context->draft_memos[role] =
			xcalloc(1, sizeof(struct speculation_memo));
	worker->draft_memo = context->draft_memos[role];
	list_init(&worker->visits);
	list_init(&worker->inbox);
	start_cold(worker, role);
	worker->flights = xcalloc((size_t)worker->depth, sizeof(struct flight));
	for (int i = 0; i < worker->depth; i++)
		worker->flights[i].passes = xcalloc(ranks, sizeof(struct pass));
}

void worker_reset(struct worker *worker)
{
	struct clock *clock = worker->context->clock;

	INVARIANT(!worker->visit_count && !worker->stretch.steps);
	clock_unset(clock, &worker->observe_timer);
	clock_unset(clock, &worker->iterate_timer);
	worker->launched_ns = worker_busy_ns(worker);
	worker->in_flight = worker->empty_iterations = 0;
	worker->held_until_ns = 0;
	worker->just_observed = false;
	for (size_t i = 0; i < worker->rank_count; i++) {
		struct rank *rank = &worker->ranks[i];

		worker->context->log.counters.evicted_tokens +=
			rank->cache.evicted_tokens;
		radix_empty(&rank->cache);
		rank_release(rank);
	}
	frontend_release(&worker->frontend);
	start_cold(worker, worker->ranks->role);
	if (worker->context->timeline)
		timeline_levels(worker->context->timeline, worker);
}

void worker_release(struct worker *worker)
{
	for (size_t i = 0; i < worker->rank_count; i++)
		rank_release(&worker->ranks[i]);
	for (int i = 0; i < worker->depth; i++)
		free(worker->flights[i].passes);
	free(worker->flights);
	free(worker->cohorts);
	free(worker->totals);
	free(worker->steps);
	free(worker->ranks);
	frontend_release(&worker->frontend);
}

static void observe_at(struct worker *worker, int64_t at_ns)
{
	clock_set(worker->context->clock, &worker->observe_timer, at_ns,
		  TIMER_OBSERVE, worker->order);
}

/*
 * Schedules an iteration for now, or for when the pipeline's first stage is
 * free.
 */
static void iterate_soon(struct worker *worker)
{
	int64_t at_ns = worker_now_ns(worker);

	if (worker_is_pipelined(worker) && worker->in_flight)
		at_ns = max64(at_ns,
			      worker_flight(worker, worker->in_flight - 1)
				      ->first_stage_end_ns);
	if (!timer_is_set(&worker->iterate_timer))
		clock_set(worker->context->clock, &worker->iterate_timer, at_ns,
			  TIMER_ITERATE, worker->order);
}

void worker_wake(struct worker *worker)
{
	if (worker->stretch.steps) {
		stretch_end(worker);
		observe_at(worker, worker_flight(worker, 0)->end_ns);
	} else if (worker->in_flight < worker->spec->pipeline) {
		iterate_soon(worker);
	}
}

static int64_t count_in(const struct worker *worker, enum phase phase)
{
	int64_t count = 0;

	for (size_t i = 0; i < worker->rank_count; i++)
		count += worker->ranks[i].counts[phase];
	return count;
}

bool worker_has_work(const struct worker *worker)
{
	for (size_t i = 0; i < worker->rank_count; i++)
		if (rank_has_work(&worker->ranks[i]))
			return true;
	return worker->inbox_count > 0;
}

/*
 * Handles an iteration that leaves nothing in flight. Such iterations take no
 * time, so the worker repeats them while it has work, and otherwise sleeps.
 */
static void stall(struct worker *worker)
{
	worker->history.since_prefill = LONG_AGO;
	if (!worker_has_work(worker)) {
		worker->history.since_idle = 0;
		for (struct rank *rank = worker->ranks;
		     rank < worker->ranks + worker->rank_count; rank++)
			if (rank->scheduler->idle)
				rank->scheduler->idle(rank->state);
	} else if (worker->empty_iterations++ < EMPTY_ITERATIONS_MAX) {
		iterate_soon(worker);
		return;
	} else {
		/* Only a transfer or a load can block it, and will wake it. */
		INVARIANT(count_in(worker, PHASE_HELD) ||
			  count_in(worker, PHASE_RECEIVING) ||
			  tiers_are_copying(worker));
	}
	worker->empty_iterations = 0;
}

/* Returns the most steps that the worker may take as a stretch. */
static int64_t longest_stretch(const struct worker *worker)
{
	if (worker->context->check || worker->context->timeline ||
	    worker_is_pipelined(worker) ||
	    worker->held_until_ns > worker_now_ns(worker))
		return 0;
	return worker->inbox_count ? worker_until_poll(worker) : STRETCH_MAX;
}

static void iterate(struct worker *worker)
{
	worker_poll(worker);

	bool launched = worker_launch(worker);
	bool can_launch_more = launched && worker->in_flight < worker->depth;

	if (!worker->in_flight) {
		stall(worker);
		return;
	}
	worker->empty_iterations = 0;
	if (!launched)
		worker->history.since_prefill++;
	if (can_launch_more)
		iterate_soon(worker);

	int64_t steps =
		launched && !can_launch_more ? longest_stretch(worker) : 0;

	if (steps)
		observe_at(worker, stretch_plan(worker, steps));
	else if (!can_launch_more || worker_is_pipelined(worker))
		observe_at(worker, worker_flight(worker, 0)->end_ns);
}

/* Reads the results of the oldest pass in flight, which ends now. */
static void observe(struct worker *worker)
{
	struct flight *flight = worker_flight(worker, 0);

	if (worker->stretch.steps)
		stretch_end(worker);
	INVARIANT(flight->end_ns == worker_now_ns(worker));
	for (size_t i = 0; i < worker->rank_count; i++)
		rank_observe(&worker->ranks[i], &flight->passes[i],
			     flight->end_ns);
	if (worker->context->timeline)
		timeline_pass(worker->context->timeline, worker, flight);
	if (++worker->oldest == worker->depth)
		worker->oldest = 0;
	worker->in_flight--;
	worker->just_observed = true;
	iterate_soon(worker);
	if (worker_is_pipelined(worker) && worker->in_flight)
		observe_at(worker, worker_flight(worker, 0)->end_ns);
}

/* Draws and checks a worker whose loop has moved on, if that is asked for. */
static void inspect(const struct worker_context *context, struct worker *worker)
{
	if (context->timeline)
		timeline_levels(context->timeline, worker);
	for (size_t i = 0; context->check && i < worker->rank_count; i++)
		rank_check(&worker->ranks[i]);
}

static void on_observe(void *context, struct timer *timer)
{
	struct worker *worker =
		CONTAINER_OF(timer, struct worker, observe_timer);

	observe(worker);
	inspect(context, worker);
}

static void on_iterate(void *context, struct timer *timer)
{
	struct worker *worker =
		CONTAINER_OF(timer, struct worker, iterate_timer);

	iterate(worker);
	inspect(context, worker);
}

void worker_context_init(struct worker_context *context, struct clock *clock,
			 bool check)
{
	*context = (struct worker_context){ .clock = clock, .check = check };
	list_init(&context->log.events);
	clock_on(clock, TIMER_FRONTEND, worker_settle_frontend, context);
	clock_on(clock, TIMER_OBSERVE, on_observe, context);
	clock_on(clock, TIMER_ITERATE, on_iterate, context);
}

int64_t worker_running(const struct worker *worker)
{
	return count_in(worker, PHASE_PREFILLING) +
	       count_in(worker, PHASE_PREFILLED) +
	       count_in(worker, PHASE_RUNNING);
}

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
	LONG_AGO = INT32_MAX, /* in iterations */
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

static int64_t now_of(const struct worker *worker)
{
	return worker->context->clock->now_ns;
}

static bool is_pipelined(const struct worker *worker)
{
	return worker->spec->pipeline > 1;
}

/* Returns the time for which a pass holds the first stage. */
static int64_t stage_ns_of(const struct flight *flight)
{
	return flight->first_stage_end_ns - flight->start_ns;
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
	int64_t at_ns = now_of(worker);

	if (is_pipelined(worker) && worker->in_flight)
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

static void enter_inbox(struct visit *visit)
{
	struct worker *worker = visit->worker;

	visit->where = visit->gated ? AT_GATE : IN_INBOX;
	if (visit->gated)
		return;
	list_append(&worker->inbox, &visit->queued);
	worker->inbox_count++;
	worker_wake(worker);
}

static void leave_frontend(struct visit *visit)
{
	visit->request.at.frontend_ready_ns = now_of(visit->worker);
	enter_inbox(visit);
}

static void set_frontend_timer(struct worker *worker)
{
	int64_t next_ns = frontend_next_ns(&worker->frontend);

	if (next_ns == UNSET)
		clock_unset(worker->context->clock, &worker->frontend_timer);
	else
		clock_set(worker->context->clock, &worker->frontend_timer,
			  next_ns, TIMER_FRONTEND, worker->order);
}

static void settle_frontend(void *context, struct timer *timer)
{
	struct worker *worker =
		CONTAINER_OF(timer, struct worker, frontend_timer);
	struct link ready;

	(void)context;
	list_init(&ready);
	frontend_settle(&worker->frontend, now_of(worker), &ready);
	for (struct link *link; (link = list_shift(&ready));)
		leave_frontend(visit_queued(link));
	set_frontend_timer(worker);
}

void worker_submit(struct visit *visit)
{
	struct worker *worker = visit->worker;

	list_append(&worker->visits, &visit->in_worker);
	worker->visit_count++;
	worker->submitted++;
	if (!worker->frontend.count) {
		leave_frontend(visit);
		return;
	}
	visit->where = IN_FRONTEND;
	frontend_enter(&worker->frontend, visit, now_of(worker));
	set_frontend_timer(worker);
}

void worker_open_gate(struct visit *visit)
{
	visit->gated = false;
	if (visit->where == AT_GATE)
		enter_inbox(visit);
}

void worker_receive_kv(struct visit *visit)
{
	worker_wake(visit->worker);
	rank_take_delivery(visit->rank, &visit->request, now_of(visit->worker));
}

void worker_withdraw(struct visit *visit)
{
	struct worker *worker = visit->worker;

	if (visit->where == IN_RANK && visit->request.phase != PHASE_OUTSIDE) {
		worker_wake(worker);
		rank_withdraw(visit->rank, &visit->request);
	} else if (visit->where == IN_FRONTEND) {
		frontend_withdraw(&worker->frontend, visit, now_of(worker));
		set_frontend_timer(worker);
	} else if (visit->where == IN_INBOX) {
		list_remove(&visit->queued);
		worker->inbox_count--;
	}
	visit->where = NOT_THERE;
	list_remove(&visit->in_worker);
	worker->visit_count--;
	if (worker->context->timeline)
		timeline_levels(worker->context->timeline, worker);
}

/*
 * Returns the iterations that come before one that polls the inbox. The
 * interval counts from the last prefill. After a stall the count is 0, because
 * the empty iterations spin until one polls.
 */
static int64_t until_poll(const struct worker *worker)
{
	int64_t interval = worker->spec->scheduler.receive_interval;
	int64_t passed = worker->history.since_prefill % LONG_AGO;

	return round_up(passed, interval) - passed;
}

/*
 * Keeps a rank's scheduler busy for this long, from no earlier than from_ns.
 * The ranks pass together, so they all wait.
 */
static void hold_scheduler(struct worker *worker, struct rank *rank,
			   int64_t from_ns, double ms)
{
	rank->held_until_ns = clock_after(worker->context->clock,
					  max64(rank->held_until_ns, from_ns),
					  cost_whole_ns(ms));
	worker->held_until_ns =
		max64(worker->held_until_ns, rank->held_until_ns);
}

/* Takes in the embeddings that an encoder pool made for a request. */
static void take_embeddings(struct worker *worker, struct visit *visit)
{
	const struct prompt *prompt = visit->request.prompt;
	double outputs = 0;

	for (size_t i = 0; i < prompt->count; i++)
		outputs += prompt->runs[i].image->outputs;
	hold_scheduler(worker, visit->rank, now_of(worker),
		       outputs * worker->spec->embedding_ms);
}

/*
 * Takes in a request's pixels, even those of cached images. That does not hide
 * behind the pass in flight: launching a pass with images waits for the GPU
 * several times, so the scheduler is free only near its end.
 */
static void take_pixels(struct worker *worker, struct visit *visit)
{
	const struct prompt *prompt = visit->request.prompt;
	const struct overhead *overhead = &worker->spec->cost.overhead;
	int64_t from_ns = now_of(worker);
	double ms = 0;

	if (overhead->receive_patch_ms == 0)
		return;
	for (size_t i = 0; i < prompt->count; i++)
		if (prompt->runs[i].content.image_tokens)
			ms += cost_receive_ms(
				overhead,
				(double)image_patches(prompt->runs[i].image));
	if (worker->in_flight)
		from_ns = worker_flight(worker, worker->in_flight - 1)
				  ->first_stage_end_ns;
	hold_scheduler(worker, visit->rank, from_ns, ms);
}

/*
 * Hands the inbox to the ranks. An engine that plans its next batch as it hands
 * out a pass's results misses a request that arrives at that very instant.
 */
static void receive(struct worker *worker)
{
	int64_t now_ns = now_of(worker);
	int64_t until_ns = now_ns;

	if (worker->just_observed && worker->spec->host_loop &&
	    worker_scheduling(worker->spec)->plans_before_polling)
		until_ns--;
	worker->just_observed = false;
	if (!worker->inbox_count || until_poll(worker))
		return;
	for (; worker->inbox_count; worker->inbox_count--) {
		struct visit *visit = visit_queued(worker->inbox.next);

		if (visit->request.at.frontend_ready_ns > until_ns)
			return;
		list_remove(&visit->queued);
		visit->where = IN_RANK;
		if (worker->spec->embedding_ms > 0)
			take_embeddings(worker, visit);
		if (visit->request.prompt->images)
			take_pixels(worker, visit);
		rank_receive(visit->rank, &visit->request, now_ns);
	}
}

void worker_price_verifies(struct worker *worker, int64_t *pass_ns,
			   size_t count)
{
	const struct worker_spec *spec = worker->spec;
	struct decode_series series = { .count = count,
					.ranks = worker->rank_count,
					.steps = worker->steps,
					.totals = worker->totals };

	for (size_t i = 0; i < worker->rank_count; i++)
		worker->totals[i] =
			verifier_totals(worker->ranks[i].running->verifier);
	speculation_series_ns(spec->speculation, &spec->cost,
			      worker->draft_memo, series, pass_ns);
}

static int64_t price_pass(struct worker *worker)
{
	const struct speculation_spec *speculation = worker->spec->speculation;
	const struct cost_model *cost = &worker->spec->cost;
	bool uses_memo = !worker->context->check;
	int64_t pass_ns;

	for (size_t i = 0; i < worker->rank_count; i++)
		uses_memo &= step_only_decodes(&worker->steps[i]);
	if (uses_memo)
		worker_price_decodes(worker, &pass_ns, 1);
	else if (speculation)
		pass_ns = speculation_step_ns(speculation, cost, worker->steps,
					      worker->rank_count);
	else
		pass_ns = cost_step_ns(cost, worker->steps, worker->rank_count);
	return pass_ns;
}

/*
 * Under a host loop, the host starts to launch a prompt's kernels while the
 * pass before it still runs, as soon as it is done with that one. Decodes get
 * no head start: a run of them goes no faster than the host, wherever it began.
 */
static void give_head_start(struct worker *worker)
{
	const struct flight *before =
		worker_flight(worker, worker->in_flight - 1);
	int64_t free_ns = max64(now_of(worker), worker->held_until_ns);

	for (size_t i = 0; i < worker->rank_count; i++) {
		double busy_ms = cost_host_ms(&worker->spec->cost,
					      &before->passes[i].step);

		free_ns = max64(free_ns,
				before->start_ns + cost_whole_ns(busy_ms));
	}
	for (size_t i = 0; i < worker->rank_count; i++)
		worker->steps[i].head_start_ms =
			ms_from_ns(max64(before->end_ns - free_ns, 0));
}

/*
 * Sets a new pass's times. It enters each pipeline stage only when the pass
 * before it has left that stage.
 */
static void time_pass(struct worker *worker, struct flight *flight)
{
	int64_t pass_ns = price_pass(worker);
	int64_t stage_ns = pass_ns;
	struct flight before = { 0 };

	if (is_pipelined(worker))
		stage_ns /= worker->spec->pipeline;
	if (worker->in_flight)
		before = *worker_flight(worker, worker->in_flight - 1);
	flight->start_ns = max64(now_of(worker), before.first_stage_end_ns);
	flight->start_ns = max64(flight->start_ns, worker->held_until_ns);
	flight->first_stage_end_ns = flight->start_ns + stage_ns;
	flight->end_ns =
		max64(flight->start_ns + pass_ns, before.end_ns + stage_ns);
}

/*
 * Plans and launches a pass for the cohort at this place in worker->cohorts.
 * Returns false if no rank has work for it.
 */
static bool launch_cohort(struct worker *worker, size_t place)
{
	struct flight *flight = worker_flight(worker, worker->in_flight);
	size_t cohort = worker->cohorts[place];
	size_t last = (size_t)worker->spec->pipeline - 1;
	bool planned = false;
	bool prefills = false;

	for (size_t i = 0; i < worker->rank_count; i++) {
		planned |= rank_plan(&worker->ranks[i], &flight->passes[i],
				     cohort, now_of(worker));
		worker->steps[i] = flight->passes[i].step;
		prefills |= worker->steps[i].prompt_tokens > 0;
	}
	if (worker->spec->speculation && !prefills) {
		for (size_t i = 0; i < worker->rank_count; i++) {
			planned |= rank_plan_without_prefill(
				&worker->ranks[i], &flight->passes[i]);
			worker->steps[i] = flight->passes[i].step;
		}
	}
	if (prefills && worker->in_flight && !is_pipelined(worker))
		give_head_start(worker);
	if (planned)
		time_pass(worker, flight);
	if (worker->spec->offload)
		tiers_launch(worker, planned ? flight : NULL);
	if (!planned)
		return false;
	worker_count_passes(worker,
			    &(struct like_passes){ .count = 1,
						   .steps = worker->steps,
						   .ranks = worker->rank_count,
						   .ns = stage_ns_of(flight) });
	worker->in_flight++;
	for (; place < last; place++)
		worker->cohorts[place] = worker->cohorts[place + 1];
	worker->cohorts[last] = cohort;
	worker->history.since_idle++;
	if (prefills)
		worker->history.since_prefill = 0;
	else
		worker->history.since_prefill++;
	return true;
}

static bool has_rows(const struct worker *worker, size_t cohort)
{
	for (size_t i = 0; i < worker->rank_count; i++)
		if (worker->ranks[i].cohorts[cohort].running.count)
			return true;
	return false;
}

/*
 * Launches a pass if there is work for one. Of the cohorts that are not in
 * flight, those with running requests are tried first.
 */
static bool launch(struct worker *worker)
{
	size_t free_cohorts = (size_t)(worker->depth - worker->in_flight);
	size_t empty = free_cohorts; /* the first that has no rows */

	if (!is_pipelined(worker))
		return launch_cohort(worker, 0);
	for (size_t place = 0; place < free_cohorts; place++) {
		if (has_rows(worker, worker->cohorts[place])) {
			if (launch_cohort(worker, place))
				return true;
		} else if (place < empty) {
			empty = place;
		}
	}
	return empty < free_cohorts && launch_cohort(worker, empty);
}

static int64_t count_in(const struct worker *worker, enum phase phase)
{
	int64_t count = 0;

	for (size_t i = 0; i < worker->rank_count; i++)
		count += worker->ranks[i].counts[phase];
	return count;
}

static bool has_work(const struct worker *worker)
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
	if (!has_work(worker)) {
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
	    is_pipelined(worker) || worker->held_until_ns > now_of(worker))
		return 0;
	return worker->inbox_count ? until_poll(worker) : STRETCH_MAX;
}

static void iterate(struct worker *worker)
{
	receive(worker);

	bool launched = launch(worker);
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
	else if (!can_launch_more || is_pipelined(worker))
		observe_at(worker, worker_flight(worker, 0)->end_ns);
}

/* Reads the results of the oldest pass in flight, which ends now. */
static void observe(struct worker *worker)
{
	struct flight *flight = worker_flight(worker, 0);

	if (worker->stretch.steps)
		stretch_end(worker);
	INVARIANT(flight->end_ns == now_of(worker));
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
	if (is_pipelined(worker) && worker->in_flight)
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
	clock_on(clock, TIMER_FRONTEND, settle_frontend, context);
	clock_on(clock, TIMER_OBSERVE, on_observe, context);
	clock_on(clock, TIMER_ITERATE, on_iterate, context);
}

int64_t worker_running(const struct worker *worker)
{
	return count_in(worker, PHASE_PREFILLING) +
	       count_in(worker, PHASE_PREFILLED) +
	       count_in(worker, PHASE_RUNNING);
}

int64_t worker_busy_ns(const struct worker *worker)
{
	int64_t ns = worker->launched_ns;

	for (int age = 0; age < worker->in_flight; age++)
		ns -= stage_ns_of(worker_flight(worker, age));
	return ns;
}

void worker_restart_count(struct worker *worker)
{
	worker->launched_ns -= worker_busy_ns(worker);
}

#include "cluster/worker.h"

#include "base/invariant.h"

/* An iteration that launches nothing has cleared a latch or made room. */
enum {
	EMPTY_ITERATIONS_MAX = 4
};

void worker_init(struct worker *worker, int64_t index,
		 const struct worker_spec *spec, struct clock *clock,
		 struct ledger *ledger, bool check)
{
	*worker = (struct worker){ .index = index,
				   .clock = clock,
				   .check = check,
				   .depth = spec->host_loop ? 2 : 1 };
	frontend_init(&worker->frontend, &spec->frontend);
	list_init(&worker->inbox);
	worker->lane_count = (size_t)spec->ranks;
	worker->lanes = xcalloc(worker->lane_count, sizeof(*worker->lanes));
	worker->steps = xcalloc(worker->lane_count, sizeof(*worker->steps));
	for (size_t i = 0; i < worker->lane_count; i++)
		rank_init(&worker->lanes[i].rank, spec, ledger);
}

void worker_release(struct worker *worker)
{
	for (size_t i = 0; i < worker->lane_count; i++)
		rank_release(&worker->lanes[i].rank);
	free(worker->lanes);
	free(worker->steps);
	frontend_release(&worker->frontend);
}

/* Age 0 is the oldest pass in flight. */
static int slot_of(const struct worker *worker, int age)
{
	return (worker->oldest + age) % IN_FLIGHT_MAX;
}

static struct flight *flight_at(struct worker *worker, int age)
{
	return &worker->flights[slot_of(worker, age)];
}

static const struct cost_model *cost_of(const struct worker *worker)
{
	return &worker->lanes->rank.spec->cost;
}

static void set_loop(struct worker *worker, int64_t at_ns, enum timer_kind kind)
{
	clock_set(worker->clock, &worker->loop_timer, at_ns, kind,
		  worker->index);
}

/* How many steps, up to limit, a lane would decode the same rows or stay idle.
 */
static int64_t quiet_steps(const struct worker *worker, const struct lane *lane,
			   int64_t limit)
{
	int64_t riders = lane->rank.running.riders;

	for (int age = 0; age < worker->depth; age++) {
		const struct step *step =
			&lane->passes[slot_of(worker, age)].step;

		if (step->prompt_tokens || step->decode_rows != riders)
			return 0;
	}
	return rank_has_requests(&lane->rank)
		       ? rank_quiet_steps(&lane->rank, limit)
		       : limit;
}

/* Returns when the stretch ends: at the first observation that is not its own.
 */
static int64_t plan_stretch(struct worker *worker)
{
	struct stretch *stretch = &worker->stretch;
	int64_t *planned = stretch->end_ns + worker->depth;
	int64_t steps = STRETCH_MAX;

	for (int age = 0; age < worker->depth; age++) {
		stretch->end_ns[age] = flight_at(worker, age)->end_ns;
		if (stretch->end_ns[age] == flight_at(worker, age)->start_ns)
			steps = 0;
	}
	for (size_t i = 0; steps && i < worker->lane_count; i++) {
		const struct running *running = &worker->lanes[i].rank.running;

		steps = quiet_steps(worker, &worker->lanes[i], steps);
		worker->steps[i] = (struct step){
			.decode_rows = running->riders,
			.decode_keys = running->keys + running->riders,
			.sampled_rows = running->riders,
		};
	}
	if (steps)
		cost_decode_steps(cost_of(worker), worker->steps,
				  worker->lane_count, planned, (size_t)steps);
	/* A step of no length must take its turn among the instant's events. */
	for (; stretch->steps < steps && planned[stretch->steps] > 0;
	     stretch->steps++)
		planned[stretch->steps] += planned[stretch->steps - 1];
	return stretch->end_ns[stretch->steps];
}

void worker_catch_up(struct worker *worker, int64_t before_ns)
{
	struct stretch *stretch = &worker->stretch;
	const int64_t *end_ns = stretch->end_ns + stretch->taken;
	int64_t steps = 0;

	while (stretch->taken + steps < stretch->steps &&
	       end_ns[steps] < before_ns)
		steps++;
	if (!steps)
		return;
	for (size_t i = 0; i < worker->lane_count; i++)
		if (worker->lanes[i].rank.running.riders)
			rank_skip_steps(&worker->lanes[i].rank, end_ns, steps);
	stretch->taken += steps;
	worker->busy_ns += end_ns[steps - 1] - flight_at(worker, 0)->start_ns;
	for (int age = 0; age < worker->depth; age++) {
		flight_at(worker, age)->start_ns = end_ns[steps + age - 1];
		flight_at(worker, age)->end_ns = end_ns[steps + age];
	}
}

static void end_stretch(struct worker *worker)
{
	const struct clock *clock = worker->clock;

	worker_catch_up(worker,
			clock->now_ns + clock_has_passed(clock, TIMER_ITERATE,
							 worker->index));
	worker->stretch.steps = worker->stretch.taken = 0;
}

/* Something outside is about to change what the next iteration sees. */
static void interrupt(struct worker *worker)
{
	if (worker->stretch.steps) {
		end_stretch(worker);
		set_loop(worker, flight_at(worker, 0)->end_ns, TIMER_OBSERVE);
	}
}

static void deliver(struct worker *worker, struct job *job)
{
	job->where = IN_INBOX;
	job->request.at.frontend_ready_ns = worker->clock->now_ns;
	list_append(&worker->inbox, &job->queued);
	worker->inbox_count++;
	interrupt(worker);
	if (!timer_is_set(&worker->loop_timer))
		set_loop(worker, worker->clock->now_ns, TIMER_ITERATE);
}

static void time_frontend(struct worker *worker)
{
	int64_t next_ns = frontend_next_ns(&worker->frontend);

	if (next_ns == UNSET)
		clock_unset(worker->clock, &worker->frontend_timer);
	else
		clock_set(worker->clock, &worker->frontend_timer, next_ns,
			  TIMER_FRONTEND, worker->index);
}

static void settle_frontend(struct worker *worker)
{
	struct link ready;

	list_init(&ready);
	frontend_settle(&worker->frontend, worker->clock->now_ns, &ready);
	for (struct link *link; (link = list_shift(&ready));)
		deliver(worker, CONTAINER_OF(link, struct job, queued));
	time_frontend(worker);
}

void worker_submit(struct worker *worker, struct job *job)
{
	job->worker = worker;
	job->rank = &worker->lanes[worker->next_lane++].rank;
	if (worker->next_lane == worker->lane_count)
		worker->next_lane = 0;
	if (!worker->frontend.count) {
		deliver(worker, job);
		return;
	}
	job->where = IN_FRONTEND;
	frontend_enter(&worker->frontend, job, worker->clock->now_ns);
	time_frontend(worker);
}

void worker_withdraw(struct worker *worker, struct job *job,
		     enum outcome outcome)
{
	if (job->where == IN_RANK) {
		interrupt(worker);
		rank_end(job->rank, &job->request, outcome);
		return;
	}
	if (job->where == IN_FRONTEND) {
		frontend_withdraw(&worker->frontend, job,
				  worker->clock->now_ns);
		time_frontend(worker);
	} else {
		list_remove(&job->queued);
		worker->inbox_count--;
	}
	job->request.outcome = outcome;
	list_append(&job->rank->ledger->ended, &job->request.ended);
}

static void receive(struct worker *worker)
{
	for (struct link *link; (link = list_shift(&worker->inbox));) {
		struct job *job = CONTAINER_OF(link, struct job, queued);

		job->where = IN_RANK;
		rank_receive(job->rank, &job->request, worker->clock->now_ns);
	}
	worker->inbox_count = 0;
}

static bool launch(struct worker *worker)
{
	struct flight *flight = flight_at(worker, worker->in_flight);
	int64_t now_ns = worker->clock->now_ns;
	bool planned = false;

	for (size_t i = 0; i < worker->lane_count; i++) {
		struct pass *pass =
			&worker->lanes[i]
				 .passes[slot_of(worker, worker->in_flight)];

		planned |= rank_plan(&worker->lanes[i].rank, pass, now_ns);
		worker->steps[i] = pass->step;
	}
	if (!planned)
		return false;
	flight->start_ns =
		worker->in_flight
			? flight_at(worker, worker->in_flight - 1)->end_ns
			: now_ns;
	flight->end_ns =
		flight->start_ns + cost_step_ns(cost_of(worker), worker->steps,
						worker->lane_count);
	worker->in_flight++;
	worker->empty_iterations = 0;
	return true;
}

static bool has_requests(const struct worker *worker)
{
	for (size_t i = 0; i < worker->lane_count; i++)
		if (rank_has_requests(&worker->lanes[i].rank))
			return true;
	return false;
}

static void iterate(struct worker *worker)
{
	receive(worker);

	bool launched = launch(worker);

	if (worker->in_flight == worker->depth && !worker->check) {
		set_loop(worker, plan_stretch(worker), TIMER_OBSERVE);
	} else if (worker->in_flight == worker->depth ||
		   (worker->in_flight && !launched)) {
		set_loop(worker, flight_at(worker, 0)->end_ns, TIMER_OBSERVE);
	} else if (has_requests(worker)) {
		worker->empty_iterations += !launched;
		INVARIANT(worker->empty_iterations <= EMPTY_ITERATIONS_MAX);
		set_loop(worker, worker->clock->now_ns, TIMER_ITERATE);
	} else {
		for (size_t i = 0; i < worker->lane_count; i++)
			worker->lanes[i].rank.scheduler->idle(
				worker->lanes[i].rank.state);
	}
}

static void observe(struct worker *worker)
{
	const struct flight *flight = flight_at(worker, 0);

	end_stretch(worker);
	INVARIANT(flight->end_ns == worker->clock->now_ns);
	worker->busy_ns += flight->end_ns - flight->start_ns;
	for (size_t i = 0; i < worker->lane_count; i++)
		rank_observe(&worker->lanes[i].rank,
			     &worker->lanes[i].passes[worker->oldest],
			     flight->end_ns);
	worker->oldest = (worker->oldest + 1) % IN_FLIGHT_MAX;
	worker->in_flight--;
	set_loop(worker, worker->clock->now_ns, TIMER_ITERATE);
}

void worker_fire(struct timer *timer)
{
	if (timer->kind == TIMER_FRONTEND) {
		settle_frontend(
			CONTAINER_OF(timer, struct worker, frontend_timer));
		return;
	}

	struct worker *worker = CONTAINER_OF(timer, struct worker, loop_timer);

	if (timer->kind == TIMER_OBSERVE)
		observe(worker);
	else
		iterate(worker);
	for (size_t i = 0; worker->check && i < worker->lane_count; i++)
		rank_check(&worker->lanes[i].rank);
}

int64_t worker_queued(const struct worker *worker)
{
	int64_t queued = worker->frontend.queued + worker->inbox_count;

	for (size_t i = 0; i < worker->lane_count; i++)
		queued += (int64_t)worker->lanes[i].rank.waiting.count;
	return queued;
}

int64_t worker_running(const struct worker *worker)
{
	int64_t running = 0;

	for (size_t i = 0; i < worker->lane_count; i++)
		running += worker->lanes[i].rank.running.count +
			   worker->lanes[i].rank.prefilling;
	return running;
}

struct kv_usage worker_kv_usage(const struct worker *worker)
{
	struct kv_usage total = { 0 };

	for (size_t i = 0; i < worker->lane_count; i++)
		kv_usage_add(&total, worker->lanes[i].rank.scheduler->kv_usage(
					     worker->lanes[i].rank.state));
	return total;
}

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
	rank_init(&worker->rank, spec, ledger);
}

void worker_release(struct worker *worker)
{
	rank_release(&worker->rank);
	frontend_release(&worker->frontend);
}

/* Age 0 is the oldest pass in flight. */
static struct pass *pass_at(struct worker *worker, int age)
{
	return &worker->passes[(worker->oldest + age) % IN_FLIGHT_MAX];
}

static void set_loop(struct worker *worker, int64_t at_ns, enum timer_kind kind)
{
	clock_set(worker->clock, &worker->loop_timer, at_ns, kind,
		  worker->index);
}

/* Returns when the stretch ends: at the first observation that is not its own.
 */
static int64_t plan_stretch(struct worker *worker)
{
	const struct running *running = &worker->rank.running;
	struct stretch *stretch = &worker->stretch;
	int64_t *planned = stretch->end_ns + worker->depth;

	for (int age = 0; age < worker->depth; age++) {
		const struct pass *pass = pass_at(worker, age);

		stretch->end_ns[age] = pass->end_ns;
		if (pass->step.prompt_tokens ||
		    pass->step.decode_rows != running->riders ||
		    pass->end_ns == pass->start_ns)
			return stretch->end_ns[0];
	}

	int64_t steps = rank_quiet_steps(&worker->rank, STRETCH_MAX);

	if (steps)
		cost_decode_steps(&worker->rank.spec->cost, running->riders,
				  running->keys + running->riders, planned,
				  (size_t)steps);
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
	rank_skip_steps(&worker->rank, end_ns, steps);
	stretch->taken += steps;
	worker->busy_ns += end_ns[steps - 1] - pass_at(worker, 0)->start_ns;
	for (int age = 0; age < worker->depth; age++) {
		pass_at(worker, age)->start_ns = end_ns[steps + age - 1];
		pass_at(worker, age)->end_ns = end_ns[steps + age];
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
		set_loop(worker, pass_at(worker, 0)->end_ns, TIMER_OBSERVE);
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
		rank_end(&worker->rank, &job->request, outcome);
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
	list_append(&worker->rank.ledger->ended, &job->request.ended);
}

static void receive(struct worker *worker)
{
	for (struct link *link; (link = list_shift(&worker->inbox));) {
		struct job *job = CONTAINER_OF(link, struct job, queued);

		job->where = IN_RANK;
		rank_receive(&worker->rank, &job->request,
			     worker->clock->now_ns);
	}
	worker->inbox_count = 0;
}

static bool launch(struct worker *worker)
{
	struct pass *pass = pass_at(worker, worker->in_flight);
	int64_t now_ns = worker->clock->now_ns;

	if (!rank_plan(&worker->rank, pass, now_ns))
		return false;
	pass->start_ns =
		worker->in_flight
			? pass_at(worker, worker->in_flight - 1)->end_ns
			: now_ns;
	pass->end_ns = pass->start_ns +
		       cost_step_ns(&worker->rank.spec->cost, &pass->step);
	worker->in_flight++;
	worker->empty_iterations = 0;
	return true;
}

static void iterate(struct worker *worker)
{
	receive(worker);

	bool launched = launch(worker);

	if (worker->in_flight == worker->depth && !worker->check) {
		set_loop(worker, plan_stretch(worker), TIMER_OBSERVE);
	} else if (worker->in_flight == worker->depth ||
		   (worker->in_flight && !launched)) {
		set_loop(worker, pass_at(worker, 0)->end_ns, TIMER_OBSERVE);
	} else if (rank_has_requests(&worker->rank)) {
		worker->empty_iterations += !launched;
		INVARIANT(worker->empty_iterations <= EMPTY_ITERATIONS_MAX);
		set_loop(worker, worker->clock->now_ns, TIMER_ITERATE);
	} else {
		worker->rank.scheduler->idle(worker->rank.state);
	}
}

static void observe(struct worker *worker)
{
	struct pass *pass = pass_at(worker, 0);

	end_stretch(worker);
	INVARIANT(pass->end_ns == worker->clock->now_ns);
	worker->busy_ns += pass->end_ns - pass->start_ns;
	rank_observe(&worker->rank, pass);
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
	if (worker->check)
		rank_check(&worker->rank);
}

int64_t worker_queued(const struct worker *worker)
{
	return worker->frontend.queued + worker->inbox_count +
	       (int64_t)worker->rank.waiting.count;
}

int64_t worker_running(const struct worker *worker)
{
	return worker->rank.running.count + worker->rank.prefilling;
}

/*
 * These are the functions of worker.h that take a request through the frontend
 * and the inbox to its rank, and out of the worker again.
 */
#include "replay/cluster/timeline.h"
#include "replay/cluster/worker.h"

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
	visit->request.at.frontend_ready_ns = worker_now_ns(visit->worker);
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

void worker_settle_frontend(void *context, struct timer *timer)
{
	struct worker *worker =
		CONTAINER_OF(timer, struct worker, frontend_timer);
	struct link ready;

	(void)context;
	list_init(&ready);
	frontend_settle(&worker->frontend, worker_now_ns(worker), &ready);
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
	frontend_enter(&worker->frontend, visit, worker_now_ns(worker));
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
	rank_take_delivery(visit->rank, &visit->request,
			   worker_now_ns(visit->worker));
}

/*
 * Returns whether an iteration would find nothing to do, even after a request
 * has given back its KV. A prefill worker is often so when a transfer ends.
 */
static bool stays_idle(const struct worker *worker)
{
	return !worker->in_flight && !worker_has_work(worker) &&
	       !worker->spec->offload && !worker->context->check;
}

void worker_withdraw(struct visit *visit)
{
	struct worker *worker = visit->worker;

	if (visit->where == IN_RANK && visit->request.phase != PHASE_OUTSIDE) {
		if (!stays_idle(worker))
			worker_wake(worker);
		rank_withdraw(visit->rank, &visit->request);
	} else if (visit->where == IN_FRONTEND) {
		frontend_withdraw(&worker->frontend, visit,
				  worker_now_ns(worker));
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
 * The interval counts from the last prefill. After a stall the count is 0,
 * because the empty iterations spin until one polls.
 */
int64_t worker_until_poll(const struct worker *worker)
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
		outputs += prompt_run(prompt, i).image->outputs;
	hold_scheduler(worker, visit->rank, worker_now_ns(worker),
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
	int64_t from_ns = worker_now_ns(worker);
	double ms = 0;

	if (overhead->receive_patch_ms == 0)
		return;
	for (size_t i = 0; i < prompt->count; i++)
		if (prompt_run(prompt, i).content.image_tokens)
			ms += cost_receive_ms(
				overhead, (double)image_patches(
						  prompt_run(prompt, i).image));
	if (worker->in_flight)
		from_ns = worker_flight(worker, worker->in_flight - 1)
				  ->first_stage_end_ns;
	hold_scheduler(worker, visit->rank, from_ns, ms);
}

/*
 * An engine that plans its next batch as it hands
 * out a pass's results misses a request that arrives at that very instant.
 */
void worker_poll(struct worker *worker)
{
	int64_t now_ns = worker_now_ns(worker);
	int64_t until_ns = now_ns;

	if (worker->just_observed && worker->spec->host_loop &&
	    worker_scheduling(worker->spec)->plans_before_polling)
		until_ns--;
	worker->just_observed = false;
	if (!worker->inbox_count || worker_until_poll(worker))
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

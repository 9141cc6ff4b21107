#include "cluster/simulation.h"

#include "base/invariant.h"
#include "cluster/sampler.h"

struct simulation {
	const struct worker_spec *spec;
	struct result_sink sink;
	struct error *error;

	struct clock clock;
	struct client client;
	struct worker *workers;
	size_t worker_count, next_worker;
	struct ledger ledger;
	struct sampler sampler;
	struct heap
		ended; /* jobs of this instant, by position, to be reported */
	int64_t reported;
};

static bool report(struct simulation *simulation, struct job *job)
{
	bool arrived = job->request.at.arrival_ns != UNSET;
	struct result_record result;

	job_result(job, arrived ? simulation->clock.now_ns : UNSET,
		   job->worker ? job->worker->index : UNSET, &result);

	bool ok = simulation->sink.result(simulation->sink.context, &result,
					  simulation->error);

	simulation->reported++;
	job_free(&simulation->client.jobs, job);
	return ok;
}

static bool report_until(struct simulation *simulation, int64_t position)
{
	for (struct heap_node *node;
	     (node = heap_pop_until(&simulation->ended, position));)
		if (!report(simulation,
			    CONTAINER_OF(node, struct job, reported)))
			return false;
	return true;
}

static void end_job(struct simulation *simulation, struct job *job)
{
	client_ended(&simulation->client, job);
	if (job->warmup)
		job_free(&simulation->client.jobs, job);
	else
		heap_set(&simulation->ended, &job->reported, job->position, 0);
}

static bool collect_ended(struct simulation *simulation)
{
	const struct link *live = &simulation->client.live;

	for (struct link *link; (link = list_shift(&simulation->ledger.ended));)
		end_job(simulation,
			CONTAINER_OF(link, struct job, request.ended));
	/* What comes before every live job need not wait for the instant to
	 * pass. */
	return !simulation->ended.count || list_empty(live) ||
	       report_until(
		       simulation,
		       CONTAINER_OF(live->next, struct job, live)->position);
}

static void note_backlog(struct simulation *simulation)
{
	struct client_counts *counts = &simulation->client.counts;

	counts->backlog = counts->running = 0;
	for (size_t i = 0; i < simulation->worker_count; i++) {
		counts->backlog += worker_queued(&simulation->workers[i]);
		counts->running += worker_running(&simulation->workers[i]);
	}
}

static struct worker *route(struct simulation *simulation)
{
	if (simulation->next_worker == simulation->worker_count)
		simulation->next_worker = 0;
	return &simulation->workers[simulation->next_worker++];
}

static bool arrive(struct simulation *simulation, struct job *job)
{
	if (!client_arrived(&simulation->client, job, simulation->error))
		return false;
	if (!job->turn && client_all_sent(&simulation->client))
		note_backlog(simulation);
	if (!job->request.prompt) {
		end_job(simulation, job);
		return true;
	}
	worker_submit(route(simulation), job);
	if (job->cancel_ns != UNSET)
		clock_set(&simulation->clock, &job->timer,
			  max64(job->cancel_ns, simulation->clock.now_ns),
			  TIMER_CANCEL, job->position);
	return true;
}

static bool fire(struct simulation *simulation, struct timer *timer)
{
	if (timer->kind == TIMER_ARRIVAL) {
		if (!arrive(simulation, CONTAINER_OF(timer, struct job, timer)))
			return false;
	} else if (timer->kind == TIMER_CANCEL) {
		struct job *job = CONTAINER_OF(timer, struct job, timer);

		worker_withdraw(job->worker, job, OUTCOME_CANCELED);
	} else {
		worker_fire(timer);
	}
	return collect_ended(simulation);
}

/* Closes the present instant, on the way to a later one. */
static bool pass_time(struct simulation *simulation, int64_t until_ns)
{
	if (until_ns > TIME_MAX_NS) {
		error_fail(simulation->error,
			   "simulated time has passed %lld ms",
			   (long long)TIME_MAX_MS);
		return error_hint(
			simulation->error,
			"look for a time, delay or cost in the wrong unit");
	}
	while (simulation->sampler.next_ns <= until_ns)
		sampler_take(&simulation->sampler, simulation->workers,
			     simulation->worker_count);
	return report_until(simulation, INT64_MAX);
}

static bool run_until(struct simulation *simulation, int64_t limit_ns)
{
	struct clock *clock = &simulation->clock;

	sampler_take(&simulation->sampler, simulation->workers,
		     simulation->worker_count);
	for (int64_t next_ns; (next_ns = clock_next_ns(clock)) != UNSET &&
			      next_ns <= limit_ns;) {
		INVARIANT(next_ns >= clock->now_ns);
		if (next_ns > clock->now_ns && !pass_time(simulation, next_ns))
			return false;
		if (!fire(simulation, clock_advance(clock)))
			return false;
	}
	return true;
}

static struct kv_usage total_kv_usage(const struct simulation *simulation)
{
	struct kv_usage total = { 0 };

	for (size_t i = 0; i < simulation->worker_count; i++)
		kv_usage_add(&total, worker_kv_usage(&simulation->workers[i]));
	return total;
}

/* Only the caches remember the warm-up. */
static bool warm_up(struct simulation *simulation)
{
	if (!run_until(simulation, INT64_MAX))
		return false;
	simulation->clock = (struct clock){ 0 };
	simulation->sampler = (struct sampler){ 0 };
	simulation->ledger.counters = (struct counters){
		.evicted_tokens = -total_kv_usage(simulation).evicted_tokens
	};
	histogram_release(&simulation->ledger.gaps);
	for (size_t i = 0; i < simulation->worker_count; i++)
		simulation->workers[i].busy_ns = 0;
	client_measure(&simulation->client);
	return true;
}

/* The client gives up these jobs in order, so the ledger need not keep them. */
static void withdraw_all(struct simulation *simulation)
{
	list_for_each(link, &simulation->client.live) {
		struct job *job = CONTAINER_OF(link, struct job, live);

		if (job->worker)
			worker_withdraw(job->worker, job, OUTCOME_CUT_OFF);
	}
	list_init(&simulation->ledger.ended);
}

static bool cut_off(struct simulation *simulation, int64_t limit_ns)
{
	struct job *job;

	if (limit_ns > simulation->clock.now_ns &&
	    !pass_time(simulation, limit_ns))
		return false;
	simulation->clock.now_ns = limit_ns;
	for (size_t i = 0; i < simulation->worker_count; i++)
		worker_catch_up(&simulation->workers[i], limit_ns + 1);
	if (!client_all_sent(&simulation->client))
		note_backlog(simulation);
	withdraw_all(simulation);
	while (client_take(&simulation->client, &job, simulation->error)) {
		if (!job)
			return true;
		if (!job->worker)
			job->request.outcome = OUTCOME_NOT_ARRIVED;
		heap_set(&simulation->ended, &job->reported, job->position, 0);
		if (!report_until(simulation, job->position))
			return false;
	}
	return false;
}

static void report_totals(struct simulation *simulation)
{
	const struct histogram *gaps = &simulation->ledger.gaps;
	struct kv_usage kv = total_kv_usage(simulation);
	struct totals totals = {
		.clock_ms = ms_from_ns(simulation->clock.now_ns),
		.workers = simulation->spec->replicas,
		.gpus_per_worker = simulation->spec->gpus,
		.kv_capacity_tokens = simulation->spec->kv.tokens *
				      simulation->spec->ranks *
				      simulation->spec->replicas,
		.kv_cached_tokens = kv.cached_tokens,
		.kv_held_tokens = kv.held_tokens,
		.counters = simulation->ledger.counters,
		.client = simulation->client.counts,
		.token_gaps = { ms_from_ns(gaps->min_ns),
				ms_from_ns(gaps->max_ns),
				histogram_bins(gaps) },
		.series = sampler_series(&simulation->sampler),
	};

	/* Every request has ended exactly once, and has given back its KV. */
	INVARIANT(simulation->reported + totals.client.warmup_requests ==
		  simulation->client.position);
	INVARIANT(kv.held_tokens == 0);
	totals.counters.evicted_tokens += kv.evicted_tokens;
	for (size_t i = 0; i < simulation->worker_count; i++)
		totals.busy_ms += ms_from_ns(simulation->workers[i].busy_ns);
	simulation->sink.end(simulation->sink.context, &totals);
	free(totals.token_gaps.bins.items);
}

static bool run(struct simulation *simulation, int64_t limit_ns)
{
	if (!client_start(&simulation->client, simulation->error) ||
	    (simulation->client.warming && !warm_up(simulation)) ||
	    !run_until(simulation, limit_ns))
		return false;
	if (clock_next_ns(&simulation->clock) != UNSET &&
	    !cut_off(simulation, limit_ns))
		return false;
	if (!report_until(simulation, INT64_MAX))
		return false;
	report_totals(simulation);
	return true;
}

static void release(struct simulation *simulation)
{
	for (struct heap_node *node; (node = heap_pop(&simulation->ended));)
		job_free(&simulation->client.jobs,
			 CONTAINER_OF(node, struct job, reported));
	for (size_t i = 0; i < simulation->worker_count; i++)
		worker_release(&simulation->workers[i]);
	free(simulation->workers);
	client_release(&simulation->client);
	histogram_release(&simulation->ledger.gaps);
}

bool simulate(const struct engine_spec *engine,
	      const struct simulation_options *options,
	      struct request_source source, struct result_sink sink,
	      struct error *error)
{
	const struct worker_spec *spec = &engine->aggregated;
	struct simulation simulation = {
		.spec = spec,
		.sink = sink,
		.error = error,
		.workers =
			xcalloc((size_t)spec->replicas, sizeof(struct worker)),
		.worker_count = (size_t)spec->replicas,
	};

	list_init(&simulation.ledger.ended);
	client_init(&simulation.client, source, options->slots, spec->vision,
		    &simulation.clock);
	for (int64_t i = 0; i < spec->replicas; i++)
		worker_init(&simulation.workers[i], i, spec, &simulation.clock,
			    &simulation.ledger, options->check);

	bool ok =
		run(&simulation,
		    options->limit_ns == UNSET ? INT64_MAX : options->limit_ns);

	release(&simulation);
	return ok;
}

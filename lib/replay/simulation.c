#include "replay/simulation.h"

#include "base/invariant.h"
#include "replay/sampler.h"
#include "replay/scaling/autoscaler.h"

struct simulation {
	struct result_sink sink;
	struct error *error;

	struct clock clock;
	struct load_generator generator;
	struct deployment deployment;
	struct autoscaler autoscaler; /* zeroed if the engine has none */
	struct sampler sampler;
	bool unsampled;
	struct heap ended; /* this instant's jobs to report, by position */
	int64_t reported;
	bool stopped; /* by the sink: the run unwinds, but has not failed */
	bool failed;  /* in a timer's callback, which has set the error */
	struct admissions history; /* of the latest result */
};

/*
 * Gives a job's result to the sink, and frees the job. Returns false if the
 * sink stops the run or fails.
 */
static bool report(struct simulation *simulation, struct job *job)
{
	bool arrived = job->visit.request.outcome != OUTCOME_NOT_ARRIVED;
	struct result_record result;

	job_result(job, arrived ? simulation->clock.now_ns : UNSET,
		   &simulation->history, &result);
	autoscaler_note_result(&simulation->autoscaler, &result);

	enum sink_answer answer = simulation->sink.result(
		simulation->sink.context, &result, simulation->error);

	simulation->reported++;
	job_free(job);
	simulation->stopped = answer == SINK_STOP;
	return answer == SINK_CONTINUE;
}

/* Reports the ended jobs up to this position in the workload, in order. */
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
	load_generator_ended(&simulation->generator, job);
	if (job->warmup)
		job_free(job);
	else
		heap_set(&simulation->ended, &job->reported, job->position, 0);
}

static bool collect_ended(struct simulation *simulation)
{
	const struct link *live = &simulation->generator.reader.live;

	for (struct link *link;
	     (link = list_shift(&simulation->deployment.ended));)
		end_job(simulation, CONTAINER_OF(link, struct job, ended));
	if (!simulation->ended.count || list_empty(live))
		return true;
	/*
	 * Results of one instant go out in workload order. Those before the
	 * first live job cannot be overtaken, so they need not wait.
	 */
	return report_until(
		simulation,
		CONTAINER_OF(live->next, struct job, live)->position);
}

/* Records how many requests were queued and running when sending ended. */
static void note_backlog(struct simulation *simulation)
{
	struct occupancy occupancy =
		deployment_occupancy(&simulation->deployment);

	simulation->generator.reader.counts.backlog = occupancy.queued;
	simulation->generator.reader.counts.running = occupancy.running;
}

static bool arrive(struct simulation *simulation, struct job *job)
{
	bool was_sending = !load_generator_all_sent(&simulation->generator);

	if (job_is_abandoned(job)) {
		job->visit.request.outcome = OUTCOME_ABANDONED;
		end_job(simulation, job);
		return true;
	}
	if (!load_generator_arrived(&simulation->generator, job,
				    simulation->error))
		return false;
	if (was_sending && load_generator_all_sent(&simulation->generator))
		note_backlog(simulation);
	if (!job->visit.request.prompt) {
		end_job(simulation, job);
		return true;
	}
	autoscaler_note_arrival(&simulation->autoscaler);
	deployment_submit(&simulation->deployment, job);
	if (job->cancel_ns != UNSET)
		clock_set(&simulation->clock, &job->timer,
			  max64(job->cancel_ns, simulation->clock.now_ns),
			  TIMER_CANCEL, job->position);
	return true;
}

static void on_arrival(void *owner, struct timer *timer)
{
	struct simulation *simulation = owner;

	if (!arrive(simulation, CONTAINER_OF(timer, struct job, timer)))
		simulation->failed = true;
}

static void on_cancel(void *deployment, struct timer *timer)
{
	deployment_withdraw(deployment, CONTAINER_OF(timer, struct job, timer),
			    OUTCOME_CANCELED);
}

static void on_scale(void *owner, struct timer *timer)
{
	struct simulation *simulation = owner;

	(void)timer;
	if (!autoscaler_decide(&simulation->autoscaler, simulation->error))
		simulation->failed = true;
}

static bool fire(struct simulation *simulation)
{
	clock_fire(&simulation->clock);
	if (simulation->failed)
		return false;
	deployment_settle(&simulation->deployment);
	return collect_ended(simulation);
}

/*
 * Returns the time of the next timer, or UNSET if there is none. Once every
 * request has ended, it first drops the background timers that come next.
 */
static int64_t next_event_ns(struct simulation *simulation)
{
	struct clock *clock = &simulation->clock;

	while (list_empty(&simulation->generator.reader.live) &&
	       clock_next(clock) &&
	       timer_is_background(clock_next(clock)->kind))
		clock_unset(clock, clock_next(clock));
	return clock_next_ns(clock);
}

static void sample(struct simulation *simulation, int64_t until_ns)
{
	if (simulation->sampler.next_ns <= until_ns && !simulation->unsampled)
		sampler_take(&simulation->sampler, &simulation->deployment,
			     until_ns);
}

/* Takes samples and reports results, before the clock moves to until_ns. */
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
	sample(simulation, until_ns);
	return report_until(simulation, INT64_MAX);
}

static bool run_until(struct simulation *simulation, int64_t limit_ns)
{
	struct clock *clock = &simulation->clock;

	sample(simulation, 0);
	for (int64_t next_ns; (next_ns = next_event_ns(simulation)) != UNSET &&
			      next_ns <= limit_ns;) {
		INVARIANT(next_ns >= clock->now_ns);
		if (next_ns > clock->now_ns && !pass_time(simulation, next_ns))
			return false;
		if (!fire(simulation))
			return false;
	}
	return true;
}

/* Serves the warm-up requests, and then resets all but the caches. */
static bool warm_up(struct simulation *simulation)
{
	if (!run_until(simulation, INT64_MAX))
		return false;
	clock_rewind(&simulation->clock);
	simulation->sampler = (struct sampler){ 0 };
	deployment_restart(&simulation->deployment);
	load_generator_end_warmup(&simulation->generator);
	return true;
}

/*
 * Takes every live job out of the deployment. They stay in the load generator's
 * list, which has them in order, so the deployment's list of ended jobs is
 * dropped.
 */
static void withdraw_all(struct simulation *simulation)
{
	list_for_each(link, &simulation->generator.reader.live) {
		struct job *job = CONTAINER_OF(link, struct job, live);

		if (job->submitted)
			deployment_withdraw(&simulation->deployment, job,
					    OUTCOME_CUT_OFF);
	}
	list_init(&simulation->deployment.ended);
}

/* Ends the run at its time limit, and reports every request that is left. */
static bool cut_off(struct simulation *simulation, int64_t limit_ns)
{
	struct job *job;

	if (limit_ns > simulation->clock.now_ns &&
	    !pass_time(simulation, limit_ns))
		return false;
	simulation->clock.now_ns = limit_ns;
	deployment_catch_up(&simulation->deployment, limit_ns + 1);
	if (!load_generator_all_sent(&simulation->generator))
		note_backlog(simulation);
	withdraw_all(simulation);
	while (load_generator_take_unfinished(&simulation->generator, &job,
					      simulation->error)) {
		if (!job)
			return true;
		if (!job->submitted)
			job->visit.request.outcome = OUTCOME_NOT_ARRIVED;
		heap_set(&simulation->ended, &job->reported, job->position, 0);
		if (!report_until(simulation, job->position))
			return false;
	}
	return false;
}

static void report_totals(struct simulation *simulation)
{
	struct totals totals;

	deployment_totals(&simulation->deployment, &totals);
	totals.clock_ms = ms_from_ns(simulation->clock.now_ns);
	totals.client = simulation->generator.reader.counts;
	totals.series = sampler_series(&simulation->sampler);
	totals.profile = sampler_profile(&simulation->sampler,
					 simulation->deployment.engine);
	/* Every request has ended exactly once, and has given back its KV. */
	INVARIANT(simulation->reported + totals.client.warmup_requests ==
		  simulation->generator.reader.position);
	INVARIANT(totals.kv_held_tokens == 0);
	if (simulation->sink.end)
		simulation->sink.end(simulation->sink.context, &totals);
	free(totals.token_gaps.bins.items);
}

static bool run(struct simulation *simulation,
		const struct simulation_options *options)
{
	int64_t limit_ns =
		options->limit_ns == UNSET ? INT64_MAX : options->limit_ns;

	if (!load_generator_start(&simulation->generator, simulation->error) ||
	    (simulation->generator.warming && !warm_up(simulation)))
		return false;
	if (options->timeline)
		deployment_attach_timeline(&simulation->deployment,
					   options->timeline);
	deployment_start(&simulation->deployment);
	if (simulation->deployment.engine->autoscaler)
		autoscaler_start(&simulation->autoscaler,
				 &simulation->deployment, options->gauge);
	if (!run_until(simulation, limit_ns))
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
		job_free(CONTAINER_OF(node, struct job, reported));
	withdraw_all(simulation);
	autoscaler_release(&simulation->autoscaler);
	deployment_release(&simulation->deployment);
	load_generator_release(&simulation->generator);
	clock_release(&simulation->clock);
	free(simulation->history.items);
}

bool simulate(const struct engine_spec *engine,
	      const struct simulation_options *options,
	      struct request_source source, struct result_sink sink,
	      struct error *error)
{
	struct simulation simulation = { .sink = sink,
					 .error = error,
					 .unsampled = options->unsampled };

	load_generator_init(&simulation.generator, source, options->slots,
			    engine_vision(engine), &simulation.clock);
	deployment_init(&simulation.deployment, engine, &simulation.clock,
			options->check);
	clock_on(&simulation.clock, TIMER_ARRIVAL, on_arrival, &simulation);
	clock_on(&simulation.clock, TIMER_SCALE, on_scale, &simulation);
	clock_on(&simulation.clock, TIMER_CANCEL, on_cancel,
		 &simulation.deployment);

	bool ok = run(&simulation, options) || simulation.stopped;

	release(&simulation);
	return ok;
}

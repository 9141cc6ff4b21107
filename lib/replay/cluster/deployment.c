#include "replay/cluster/deployment.h"

#include "record/engine_rules.h"
#include "replay/cluster/reply.h"
#include "replay/cluster/retry.h"
#include "replay/cluster/timeline.h"

static timer_callback end_transfer, end_encoding, end_reply, send_again;

static size_t places_of(const struct engine_spec *engine, enum role_kind role)
{
	return (size_t)engine_most_replicas(engine, role);
}

void deployment_init(struct deployment *deployment,
		     const struct engine_spec *engine, struct clock *clock,
		     bool check)
{
	struct router *routers = deployment->routers;
	size_t count = 0;

	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		count += places_of(engine, (enum role_kind)role);
	*deployment = (struct deployment){
		.engine = engine,
		.may_retry = router_retries(&engine->router) &&
			     (engine->faults.count || engine->autoscaler),
		.workers = xcalloc(count, sizeof(struct worker)),
	};
	list_init(&deployment->ended);
	worker_context_init(&deployment->context, clock, check);
	clock_on(clock, TIMER_TRANSFER, end_transfer, deployment);
	clock_on(clock, TIMER_EMBEDDING, end_encoding, deployment);
	clock_on(clock, TIMER_REPLY, end_reply, deployment);
	clock_on(clock, TIMER_RETRY, send_again, deployment);
	/* Decode workers go first, so prefill workers see what they reserve. */
	for (size_t role = LANGUAGE_ROLES; role--;) {
		const struct worker_spec *spec = engine->workers[role];
		struct worker *first =
			deployment->workers + deployment->worker_count;

		for (size_t i = 0; i < places_of(engine, (enum role_kind)role);
		     i++) {
			worker_init(&first[i], spec, (enum role_kind)role,
				    &deployment->context);
			first[i].index = (int64_t)i;
			first[i].order = (int64_t)deployment->worker_count++;
		}
	}
	deployment->tiers = tiers_new(deployment->workers, count);
	for (struct worker *first = deployment->workers;
	     first < deployment->workers + count;
	     first += places_of(engine, first->ranks->role))
		router_init(&routers[first->ranks->role], &engine->router,
			    first, places_of(engine, first->ranks->role));
	network_init(&deployment->network, routers[ROLE_PREFILL].count,
		     routers[ROLE_DECODE].count, clock);
	if (engine->encoder)
		encoder_pool_init(&deployment->encoders, engine->encoder,
				  clock);
	roster_init(&deployment->roster, deployment);
}

void deployment_start(struct deployment *deployment)
{
	fault_player_start(&deployment->fault_player, &deployment->roster);
}

void deployment_attach_timeline(struct deployment *deployment,
				struct timeline *timeline)
{
	deployment->context.timeline = deployment->encoders.timeline = timeline;
	timeline_begin_run(timeline, deployment->workers,
			   deployment->worker_count,
			   deployment->engine->encoder);
}

/* Draws the states that the replicas are still in, and ends the drawn run. */
static void finish_timeline(struct deployment *deployment)
{
	struct timeline *timeline = deployment->context.timeline;
	const struct crew *crews = deployment->roster.roles;

	for (const struct crew *crew = crews; crew < crews + ROLES; crew++)
		for (size_t i = 0; i < crew->count; i++)
			timeline_state(timeline, &crew->replicas[i]);
	timeline_end_run(timeline);
}

void deployment_release(struct deployment *deployment)
{
	if (deployment->tiers)
		tiers_free(deployment->tiers);
	if (deployment->context.timeline)
		finish_timeline(deployment);
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		router_release(&deployment->routers[role]);
	for (size_t i = 0; i < deployment->worker_count; i++)
		worker_release(&deployment->workers[i]);
	free(deployment->workers);
	network_release(&deployment->network);
	encoder_pool_release(&deployment->encoders);
	roster_release(&deployment->roster);
	worker_context_release(&deployment->context);
}

static int64_t now_of(const struct deployment *deployment)
{
	return deployment->context.clock->now_ns;
}

/* Takes a visit out of its worker, and drops its events that are unread. */
static void leave(struct deployment *deployment, struct visit *visit)
{
	if (visit->where == NOT_THERE)
		return;
	worker_withdraw(visit);
	router_note_exit(visit);
	if (visit->request.events)
		list_remove(&visit->request.in_events);
	visit->request.events = 0;
	if (!visit->worker->visit_count)
		roster_note_idle(&deployment->roster, visit->worker);
}

/* Ends a job's present attempt with this outcome, wherever the job is. */
static void recall(struct deployment *deployment, struct job *job,
		   enum outcome outcome)
{
	struct handoff *handoff = job->handoff;

	encoder_pool_withdraw(&deployment->encoders, &job->encoding);
	if (handoff) {
		if (deployment->context.timeline && handoff->flow.route)
			timeline_transfer(deployment->context.timeline, job);
		network_withdraw(&deployment->network, &handoff->flow);
		leave(deployment, &handoff->visit);
	}
	leave(deployment, &job->visit);
	job->visit.request.outcome = outcome;
	reply_close(&job->visit);
	if (job->retry) {
		clock_unset(deployment->context.clock, &job->retry->timer);
		retry_count_gap(job->retry, &deployment->context.log.gaps);
	}
}

void deployment_withdraw(struct deployment *deployment, struct job *job,
			 enum outcome outcome)
{
	recall(deployment, job, outcome);
	deployment->jobs--;
	list_append(&deployment->ended, &job->ended);
	if (deployment->tiers)
		tiers_set_timer(deployment->tiers, deployment->jobs > 0);
}

/* Sends a job again, or ends it. culprit is the replica to blame, or NULL. */
static void fail(struct deployment *deployment, struct job *job,
		 struct replica *culprit, enum outcome outcome)
{
	int64_t retries = job->retry ? job->retry->count : 0;

	if (culprit)
		fault_player_note_failure(&deployment->fault_player, culprit);
	if (retries == router_retries(&deployment->engine->router)) {
		deployment_withdraw(deployment, job, outcome);
		return;
	}
	recall(deployment, job, outcome);
	/* The workload's ids count up from 0, so these count down. */
	retry_prepare(job, culprit,
		      UINT64_MAX - (uint64_t)deployment->retries++,
		      deployment->context.clock);
}

/* Returns a job that is on the replica, or NULL. */
static struct job *any_job_on(const struct deployment *deployment,
			      const struct replica *replica)
{
	const struct worker *worker = replica->worker;

	if (worker && !worker->visit_count)
		return NULL;
	if (worker)
		return CONTAINER_OF(worker->visits.next, struct visit,
				    in_worker)
			->job;

	struct encoding *encoding = encoder_pool_any_on(&deployment->encoders,
							(size_t)replica->index);

	return encoding ? CONTAINER_OF(encoding, struct job, encoding) : NULL;
}

void deployment_fail_jobs(struct deployment *deployment,
			  struct replica *replica, enum outcome outcome)
{
	for (struct job *job; (job = any_job_on(deployment, replica));)
		fail(deployment, job, replica, outcome);
}

/*
 * Gives a visit to a worker of this role. Returns false if the job fails
 * instead, and the visit may then be gone.
 */
static bool send_to(struct deployment *deployment, struct visit *visit,
		    enum role_kind role)
{
	struct roster *roster = &deployment->roster;
	struct job *job = visit->job;

	if (!roster->roles[role].available) {
		fail(deployment, job, NULL, OUTCOME_NO_WORKER);
		return false;
	}
	if (job->retry)
		retry_hide_culprits(job->retry, roster);
	router_place(&deployment->routers[role], visit,
		     job_will_be_extended(job));
	if (job->retry)
		retry_show_culprits(job->retry, roster);

	struct replica *replica = roster_replica_of(roster, visit->worker);

	if (replica->state == REPLICA_LOST) {
		router_note_exit(visit);
		fail(deployment, job, replica, OUTCOME_WORKER_DOWN);
		return false;
	}
	worker_submit(visit);
	return true;
}

/* Gives a job's images to the encoder pool. One lost server fails the job. */
static void send_to_encoders(struct deployment *deployment, struct job *job)
{
	struct roster *roster = &deployment->roster;
	const struct crew *servers = &roster->roles[ROLE_ENCODER];

	job->encoded_ns = UNSET;
	if (!servers->available) {
		fail(deployment, job, NULL, OUTCOME_NO_WORKER);
		return;
	}
	if (job->retry)
		retry_hide_culprits(job->retry, roster);
	encoder_pool_enter(&deployment->encoders, &job->encoding,
			   job->visit.request.prompt, job->position);
	if (job->retry)
		retry_show_culprits(job->retry, roster);
	for (size_t i = 0; i < job->encoding.count; i++) {
		struct replica *server =
			&servers->replicas[encoding_server(&job->encoding, i)];

		if (server->state == REPLICA_LOST) {
			fail(deployment, job, server, OUTCOME_WORKER_DOWN);
			return;
		}
	}
}

/*
 * Sends a job to its first worker. On split workers, some engines choose the
 * decode rank at once and hold the prefill back until that rank has reserved
 * its KV. The others choose it after the prefill.
 */
static void dispatch(struct deployment *deployment, struct job *job)
{
	const struct engine_spec *engine = deployment->engine;

	if (!engine->transfer) {
		if (send_to(deployment, &job->visit, ROLE_AGGREGATED))
			reply_expect(&job->visit);
		return;
	}
	job_split(job, engine->transfer);
	job->handoff->visit.gated = worker_scheduling(engine_front(engine))
					    ->reserves_decode_kv_first;
	if (job->handoff->visit.gated &&
	    !send_to(deployment, &job->visit, ROLE_DECODE))
		return;
	send_to(deployment, &job->handoff->visit, ROLE_PREFILL);
}

static void begin_attempt(struct deployment *deployment, struct job *job)
{
	if (encoder_pool_takes(&deployment->encoders,
			       job->visit.request.prompt))
		send_to_encoders(deployment, job);
	else
		dispatch(deployment, job);
}

static void send_again(void *deployment, struct timer *timer)
{
	struct retry *retry = CONTAINER_OF(timer, struct retry, timer);

	retry->sent_ns = now_of(deployment);
	begin_attempt(deployment, retry->job);
}

static const struct image_costs *
image_costs_of(const struct engine_spec *engine)
{
	if (engine->encoder)
		return engine->encoder->image_costs;
	return engine_front(engine)->image_costs;
}

void deployment_submit(struct deployment *deployment, struct job *job)
{
	const struct engine_spec *engine = deployment->engine;
	const struct image_costs *costs = image_costs_of(engine);

	if (costs && !frontend_covers(costs, job->visit.request.prompt))
		deployment->uncovered_jobs++;
	job->visit.request.prompt->unique = !job_will_be_extended(job) &&
					    !deployment->may_retry &&
					    !deployment->context.check;
	if (deployment->tiers) {
		/* A tier must know what any range holds, to store it. */
		job->visit.request.prompt->unique = false;
		tiers_catch_up(deployment->tiers);
	}
	job->submitted = true;
	deployment->jobs++;
	if (engine->encoder)
		encoder_pool_count(&deployment->encoders,
				   job->visit.request.prompt);
	begin_attempt(deployment, job);
}

static int64_t transfer_ns(const struct transfer_spec *transfer,
			   const struct job *job)
{
	const struct request *request = &job->visit.request;

	return cost_whole_ns(
		kv_transfer_ms(transfer, (double)request->prompt->tokens,
			       (double)request->first_reused_tokens));
}

static void start_transfer(struct deployment *deployment, struct job *job)
{
	struct handoff *handoff = job->handoff;
	const struct router *routers = deployment->routers;

	handoff->sent_ns = now_of(deployment);
	network_send(
		&deployment->network, &handoff->flow,
		(size_t)(handoff->visit.target - routers[ROLE_PREFILL].targets),
		(size_t)(job->visit.target - routers[ROLE_DECODE].targets),
		transfer_ns(deployment->engine->transfer, job));
}

/*
 * Takes the next step of a hand-off, when the decode rank has reserved KV or
 * the prefill rank has finished. The transfer starts once both have.
 */
static void advance_handoff(struct deployment *deployment, struct job *job)
{
	struct visit *source = &job->handoff->visit;

	if (source->request.phase != PHASE_HELD)
		worker_open_gate(source);
	else if (!job->visit.worker)
		send_to(deployment, &job->visit, ROLE_DECODE);
	else
		start_transfer(deployment, job);
}

static void end_transfer(void *owner, struct timer *timer)
{
	struct deployment *deployment = owner;
	struct handoff *handoff = CONTAINER_OF(
		network_finish(&deployment->network), struct handoff, flow);

	(void)timer;
	handoff->arrived_ns = now_of(deployment);
	if (deployment->context.timeline)
		timeline_transfer(deployment->context.timeline,
				  handoff->visit.job);
	leave(deployment, &handoff->visit);
	worker_receive_kv(&handoff->visit.job->visit);
}

static void end_reply(void *deployment, struct timer *timer)
{
	struct visit *visit = CONTAINER_OF(timer, struct visit, reply_timer);

	deployment_withdraw(deployment, visit->job, visit->request.outcome);
}

static void end_encoding(void *owner, struct timer *timer)
{
	struct deployment *deployment = owner;
	struct encoding *encoding =
		encoder_pool_deliver(&deployment->encoders, timer);

	if (!encoding)
		return;

	struct job *job = CONTAINER_OF(encoding, struct job, encoding);

	job->encoded_ns = now_of(deployment);
	dispatch(deployment, job);
}

/* The rank is done with the visit, but its client may not know that yet. */
static void end_visit(struct deployment *deployment, struct visit *visit)
{
	if (reply_hold_end(visit))
		leave(deployment, visit);
	else
		deployment_withdraw(deployment, visit->job,
				    visit->request.outcome);
}

void deployment_handle_events(struct deployment *deployment)
{
	for (struct link *link;
	     (link = list_shift(&deployment->context.log.events));) {
		struct visit *visit =
			CONTAINER_OF(link, struct visit, request.in_events);
		unsigned events = visit->request.events;

		visit->request.events = 0;
		if (events & EVENT_PREFILLED) {
			router_note_prefill(visit);
			reply_begin(visit);
		}
		if (events & EVENT_ENDED)
			end_visit(deployment, visit);
		else if (events & EVENT_RESERVED ||
			 visit->request.phase == PHASE_HELD)
			advance_handoff(deployment, visit->job);
	}
}

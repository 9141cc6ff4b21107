/* These are the functions of deployment.h that count and sum. */
#include "replay/cluster/deployment.h"

#include <string.h>

#include "record/engine_rules.h"

void deployment_catch_up(struct deployment *deployment, int64_t before_ns)
{
	for (size_t i = 0; i < deployment->worker_count; i++)
		if (deployment->workers[i].submitted)
			stretch_catch_up(&deployment->workers[i], before_ns);
}

/*
 * Every job starts as queued, and those that something serves are taken off. A
 * busy sender counts as serving one job, however many share its link.
 */
struct occupancy deployment_occupancy(const struct deployment *deployment)
{
	struct occupancy occupancy = {
		.queued = deployment->jobs,
		.running = deployment->encoders.serving +
			   deployment->network.busy_senders,
	};

	for (size_t i = 0; i < deployment->worker_count; i++) {
		const struct worker *worker = &deployment->workers[i];

		/* An autoscaler may leave most workers unused. */
		if (!worker->submitted)
			continue;
		/*
		 * A job in a decode worker's frontend may be at its prefill
		 * worker too, and must not be taken off twice.
		 */
		if (worker->ranks->role != ROLE_DECODE)
			occupancy.queued -= worker->frontend.serving;
		occupancy.running += worker_running(worker);
		for (size_t rank = 0; rank < worker->rank_count; rank++)
			kv_usage_add(&occupancy.kv, &worker->ranks[rank]);
	}
	occupancy.queued -= occupancy.running;
	return occupancy;
}

void deployment_restart(struct deployment *deployment)
{
	struct run_log *log = &deployment->context.log;

	/* The caches keep their own count of evictions, so offset it. */
	log->counters = (struct counters){
		.evicted_tokens =
			-deployment_occupancy(deployment).kv.evicted_tokens
	};
	log->verifies = (struct verify_counts){ 0 };
	histogram_release(&log->gaps);
	deployment->uncovered_jobs = 0;
	for (size_t i = 0; i < deployment->worker_count; i++)
		worker_restart_count(&deployment->workers[i]);
	memset(deployment->context.ledgers, 0,
	       sizeof(deployment->context.ledgers));
	if (deployment->tiers)
		tiers_restart(deployment->tiers);
	deployment->encoders.tally = (struct encoder_tally){ 0 };
}

/* Returns a role's usage, but for its busy time and its power. */
static struct usage usage_of(const struct deployment *deployment,
			     enum role_kind role, int64_t replicas,
			     int64_t gpus)
{
	return (struct usage){
		.workers = replicas,
		.gpus_per_worker = gpus,
		.worker_ms = crew_paid_ms(&deployment->roster.roles[role],
					  deployment->context.clock->now_ns),
	};
}

/* Counts the limits of the role that decodes, at its largest. */
static void count_limits(const struct worker_spec *spec,
			 const struct crew *crew, struct totals *totals)
{
	int64_t ranks = crew->most_serving * spec->ranks;
	int64_t slots_each = kv_request_extra(&spec->kv, 1).state_slots;

	totals->sequence_limit = ranks * rank_sequence_limit(spec);
	totals->window_limit = UNSET;
	if (spec->kv.window_pool_tokens)
		totals->window_limit =
			ranks * (spec->kv.window_pool_tokens /
				 kv_request_extra(&spec->kv, spec->kv.window)
					 .window_tokens);
	totals->state_limit = UNSET;
	if (slots_each)
		totals->state_limit =
			ranks * (spec->kv.state_slots / slots_each);
}

static void count_workers(struct deployment *deployment, enum role_kind role,
			  struct totals *totals)
{
	const struct worker_spec *spec = deployment->engine->workers[role];
	const struct crew *crew = &deployment->roster.roles[role];
	struct usage *usage = &totals->usage;

	if (role == ROLE_PREFILL)
		usage = totals->prefill = &deployment->prefill_usage;
	else
		count_limits(spec, crew, totals);
	if (spec->speculation)
		totals->speculation = &deployment->context.log.verifies;
	*usage = usage_of(deployment, role, spec->replicas, spec->gpus);
	for (size_t i = 0; i < crew->count; i++)
		usage->busy_ms +=
			ms_from_ns(worker_busy_ns(crew->replicas[i].worker));
	totals->kv_capacity_tokens +=
		spec->kv.tokens * spec->ranks * crew->most_serving;
}

static void count_encoders(struct deployment *deployment, struct totals *totals)
{
	const struct encoder_spec *spec = deployment->engine->encoder;
	const struct encoder_tally *tally = &deployment->encoders.tally;

	totals->counters.images_encoded += tally->work.images;
	totals->encoder = &deployment->encoder_usage;
	*totals->encoder =
		usage_of(deployment, ROLE_ENCODER, spec->replicas, spec->gpus);
	totals->encoder->busy_ms = ms_from_ns(tally->busy_ns);
	if (spec->mode == ENCODER_NATIVE)
		return;
	totals->overlay = &deployment->overlay;
	*totals->overlay = encoder_pool_overlay(&deployment->encoders);
	totals->encoder->busy_ms = totals->overlay->latency_ms *
				   (double)tally->requests /
				   (double)spec->batch_size;
}

/* Gives each role's usage its power, once its busy time is known. */
static void count_power(struct deployment *deployment, struct totals *totals)
{
	const struct encoder_spec *encoder = deployment->engine->encoder;
	struct power_draw *draws = deployment->draws;

	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		const struct worker_spec *spec =
			deployment->engine->workers[role];
		struct usage *usage =
			role == ROLE_PREFILL ? totals->prefill : &totals->usage;

		if (!spec || !spec->power)
			continue;

		struct powered_worker worker = { .power = spec->power,
						 .cost = &spec->cost,
						 .speculation =
							 spec->speculation,
						 .stages = spec->pipeline };

		draws[role] = power_of_passes(
			&worker, &deployment->context.ledgers[role]);
		usage->power = &draws[role];
	}
	if (!encoder || !encoder->power)
		return;

	struct powered_worker server = { .power = encoder->power,
					 .cost = &encoder->cost,
					 .stages = 1 };

	draws[ROLE_ENCODER] =
		power_of_images(&server, &deployment->encoders.tally.work,
				totals->encoder->busy_ms);
	totals->encoder->power = &draws[ROLE_ENCODER];
}

void deployment_totals(struct deployment *deployment, struct totals *totals)
{
	const struct run_log *log = &deployment->context.log;
	struct kv_usage kv = deployment_occupancy(deployment).kv;

	*totals = (struct totals){
		.unmeasured_requests = UNSET,
		.kv_cached_tokens = kv.cached_tokens,
		.kv_held_tokens = kv.held_tokens,
		.counters = log->counters,
		.events = { .items = deployment->roster.events.items, .count = deployment->roster.events.count },
		.token_gaps = { .min_ms = ms_from_ns(log->gaps.min_ns), .max_ms = ms_from_ns(log->gaps.max_ns), .bins = histogram_bins(&log->gaps), },
	};
	if (deployment->uncovered_jobs)
		totals->unmeasured_requests = deployment->uncovered_jobs;
	totals->counters.evicted_tokens += kv.evicted_tokens;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (deployment->engine->workers[role])
			count_workers(deployment, (enum role_kind)role, totals);
	if (deployment->tiers)
		tiers_totals(deployment->tiers, totals);
	if (deployment->engine->encoder)
		count_encoders(deployment, totals);
	count_power(deployment, totals);
}

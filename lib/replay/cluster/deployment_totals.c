/* What a deployment has done, and what is in it. */
#include "replay/cluster/deployment.h"

void deployment_catch_up(struct deployment *deployment, int64_t before_ns)
{
	for (size_t i = 0; i < deployment->worker_count; i++)
		stretch_catch_up(&deployment->workers[i], before_ns);
}

/* A sender serves one transfer's worth. All that nothing serves is queued. */
struct census deployment_census(const struct deployment *deployment)
{
	struct census census = { deployment->jobs,
				 deployment->encoders.serving +
					 deployment->network.busy_senders };

	for (size_t i = 0; i < deployment->worker_count; i++) {
		const struct worker *worker = &deployment->workers[i];

		/*
		 * A request may be at its prefill worker while a decode worker
		 * sets up its hand-off.
		 */
		if (worker->ranks->role != ROLE_DECODE)
			census.queued -= worker->frontend.serving;
		census.running += worker_running(worker);
		for (size_t rank = 0; rank < worker->rank_count; rank++)
			kv_usage_add(&census.kv, &worker->ranks[rank]);
	}
	census.queued -= census.running;
	return census;
}

void deployment_restart(struct deployment *deployment)
{
	struct run_log *log = &deployment->context.log;

	log->counters = (struct counters){
		.evicted_tokens =
			-deployment_census(deployment).kv.evicted_tokens
	};
	histogram_release(&log->gaps);
	deployment->unmeasured_jobs = 0;
	for (size_t i = 0; i < deployment->worker_count; i++)
		deployment->workers[i].busy_ns = 0;
	deployment->encoders.tally = (struct encoder_tally){ 0 };
}

static void count_workers(struct deployment *deployment, struct totals *totals)
{
	deployment->prefill_usage = (struct usage){ 0 };
	for (size_t i = 0; i < deployment->worker_count; i++) {
		const struct worker *worker = &deployment->workers[i];
		struct usage *usage = &totals->usage;

		if (worker->ranks->role == ROLE_PREFILL)
			usage = totals->prefill = &deployment->prefill_usage;
		usage->workers++;
		usage->gpus_per_worker = worker->spec->gpus;
		usage->busy_ms += ms_from_ns(worker->busy_ns);
		totals->kv_capacity_tokens +=
			worker->spec->kv.tokens * worker->spec->ranks;
	}
}

static void count_encoders(struct deployment *deployment, struct totals *totals)
{
	const struct encoder_spec *spec = deployment->engine->encoder;
	const struct encoder_tally *tally = &deployment->encoders.tally;

	totals->counters.images_encoded += tally->work.images;
	totals->encoder = &deployment->encoder_usage;
	*totals->encoder = (struct usage){ spec->replicas, spec->gpus,
					   ms_from_ns(tally->busy_ns) };
	if (spec->mode == ENCODER_NATIVE)
		return;
	totals->overlay = &deployment->overlay;
	*totals->overlay = encoder_pool_overlay(&deployment->encoders);
	totals->encoder->busy_ms = totals->overlay->latency_ms *
				   (double)tally->requests /
				   (double)spec->batch_size;
}

void deployment_totals(struct deployment *deployment, struct totals *totals)
{
	const struct run_log *log = &deployment->context.log;
	struct kv_usage kv = deployment_census(deployment).kv;

	*totals = (struct totals){
		.unmeasured_requests = deployment->unmeasured_jobs
					       ? deployment->unmeasured_jobs
					       : UNSET,
		.kv_cached_tokens = kv.cached_tokens,
		.kv_held_tokens = kv.held_tokens,
		.counters = log->counters,
		.token_gaps = { ms_from_ns(log->gaps.min_ns),
				ms_from_ns(log->gaps.max_ns),
				histogram_bins(&log->gaps) },
	};
	totals->counters.evicted_tokens += kv.evicted_tokens;
	count_workers(deployment, totals);
	if (deployment->engine->encoder)
		count_encoders(deployment, totals);
}

#include "replay/profiler.h"

#include "base/hash.h"
#include "record/engine_rules.h"
#include "replay/rank/kv.h"

/* A pool or a limit counts as reached from this share up. */
static const double full = 0.9;

/*
 * Schedulers keep room for replies yet to come, so a KV cache may turn requests
 * away when only this share of it is in use.
 */
static const double reserved = 0.4;

static double admitted(const struct rank *rank)
{
	return (double)(rank->counts[PHASE_PREFILLING] +
			rank->counts[PHASE_PREFILLED] +
			rank->counts[PHASE_RUNNING] +
			rank->counts[PHASE_RECEIVING] +
			rank->counts[PHASE_ARRIVED]);
}

/* The shares of a rank's limits that are in use. */
struct fill {
	double kv, sequences, states;
};

static struct fill fill_of(const struct rank *rank)
{
	const struct kv_spec *kv = &rank->spec->kv;
	int64_t slots_each = kv_request_extra(kv, 1).state_slots;
	struct fill fill = {
		.kv = 1 - (double)kv_available(rank) / (double)kv->tokens,
		.sequences = admitted(rank) /
			     (double)rank_sequence_limit(rank->spec),
	};

	if (slots_each) {
		int64_t requests = max64(1, kv->state_slots / slots_each);

		fill.states = admitted(rank) / (double)requests;
	}
	return fill;
}

/* Returns why the pass that a rank planned last left requests in its queue. */
static enum resource limit_of(const struct rank *rank, struct fill fill,
			      const struct step *planned)
{
	if (fill.states >= fmax(full, fill.sequences))
		return RESOURCE_STATE_POOL;
	if (fill.sequences >= fmax(full, fill.kv))
		return RESOURCE_MAX_SEQUENCES;
	if (fill.kv >= full)
		return RESOURCE_KV_CACHE;
	if (planned->prompt_tokens ||
	    step_tokens(planned) >= rank->spec->scheduler.max_batched_tokens)
		return RESOURCE_MAX_BATCHED_TOKENS;
	if (rank->spec->kv.window_pool_tokens)
		return RESOURCE_WINDOW_POOL;
	return fill.kv >= reserved ? RESOURCE_KV_CACHE : RESOURCES;
}

static void find_limit(const struct rank *rank, const struct step *planned,
		       struct rank_glimpse *seen)
{
	double waiting = (double)rank->counts[PHASE_WAITING];
	struct fill fill = fill_of(rank);

	seen->limit = RESOURCES;
	seen->growth = 2;
	if (waiting > 0)
		seen->limit = limit_of(rank, fill, planned);
	else if (rank->counts[PHASE_PREFILLING])
		seen->limit = RESOURCE_MAX_BATCHED_TOKENS;
	if (seen->limit == RESOURCE_MAX_BATCHED_TOKENS)
		return;

	/* A batch grows until the queue is empty, or it meets another limit. */
	double next = fill.kv;

	if (seen->limit == RESOURCE_KV_CACHE)
		next = fmax(fill.sequences, fill.states);
	seen->growth = fmin(1 + waiting / fmax(1, admitted(rank)),
			    1 / fmax(0.5, fmin(1, next)));
}

/*
 * A stretch does not keep the contexts in its passes' steps up to date, so
 * those of a decode are read from the rank.
 */
static struct step step_now(const struct rank *rank, struct step step)
{
	struct step riders = { 0 };

	if (!step_only_decodes(&step))
		return step;
	if (rank->running->riders)
		rank_describe_decodes(rank, &riders);
	step.decode_keys =
		step.decode_rows *
		max64(1, riders.decode_keys / max64(1, riders.decode_rows));
	return step;
}

static struct rank_glimpse glimpse_worker(const struct worker *worker,
					  int64_t at_ns)
{
	if (!worker->in_flight)
		return (struct rank_glimpse){ 0 };

	const struct flight *flight = worker_flight(worker, 0);
	const struct flight *last =
		worker_flight(worker, worker->in_flight - 1);
	size_t busiest = 0;
	int64_t all_tokens = 0;

	for (size_t i = 0; i < worker->rank_count; i++) {
		int64_t tokens = step_tokens(&flight->passes[i].step);

		all_tokens += tokens;
		if (tokens > step_tokens(&flight->passes[busiest].step))
			busiest = i;
	}
	if (!all_tokens)
		return (struct rank_glimpse){ 0 };

	const struct rank *rank = &worker->ranks[busiest];
	struct rank_glimpse seen = {
		.step = step_now(rank, flight->passes[busiest].step),
		.on_host = flight->start_ns >= at_ns &&
			   worker->held_until_ns >= at_ns,
	};

	seen.ranks = divide_up(all_tokens, step_tokens(&seen.step));
	find_limit(rank, &last->passes[busiest].step, &seen);
	return seen;
}

/* Returns the worker of this number among those of a role that serve. */
static const struct worker *serving_worker(const struct crew *crew,
					   uint64_t number)
{
	const struct replica *replica = crew->replicas;

	while (replica->state != REPLICA_SERVING || number--)
		replica++;
	return replica->worker;
}

struct glimpse profiler_glimpse(const struct deployment *deployment,
				int64_t at_ns)
{
	const struct network *network = &deployment->network;
	uint64_t pick = hash_mix((uint64_t)at_ns);
	struct glimpse glimpse = { .requests = deployment->jobs };

	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		const struct crew *crew = &deployment->roster.roles[role];
		int64_t count = crew->in_state[REPLICA_SERVING];

		if (!count)
			continue;

		const struct worker *worker =
			serving_worker(crew, pick % (uint64_t)count);

		glimpse.roles[role] = glimpse_worker(worker, at_ns);
		glimpse.frontend_queued |=
			frontend_has_queue(&worker->frontend);
		if (role == ROLE_AGGREGATED)
			glimpse.loop_lag_ns = reply_lag_ns(worker, at_ns);
		if (role == ROLE_PREFILL)
			glimpse.sending = (double)network->busy_senders /
					  (double)(count * worker->spec->ranks);
		if (role == ROLE_DECODE)
			glimpse.handed_off = worker->frontend.serving * count;
	}
	return glimpse;
}

/* Returns a step with twice the requests, each as it is. */
static struct step step_doubled(struct step step)
{
	step.prompt_tokens *= 2;
	step.chunks *= 2;
	step.prompt_pairs *= 2;
	step.decode_rows *= 2;
	step.decode_keys *= 2;
	step.sampled_rows *= 2;
	step.draft_tokens *= 2;
	step.sampled_drafts *= 2;
	step.images *= 2;
	step.image_requests *= 2;
	step.image_outputs *= 2;
	step.patches *= 2;
	step.patch_pairs *= 2;
	return step;
}

static double pass_ms(const struct cost_model *model,
		      const struct rank_glimpse *seen)
{
	return fmax(0, cost_even_step_ms(model, &seen->step, seen->ranks));
}

/* Adds the share of one pass, of this time, that each faster part saves. */
static void add_hardware(const struct worker_spec *spec,
			 const struct rank_glimpse *seen, double ms,
			 double savings[RESOURCES])
{
	const struct resource_times *times = spec->resource_times;
	const struct cost_model *parts[] = {
		[RESOURCE_MEMORY_BANDWIDTH] = &times->memory_bandwidth,
		[RESOURCE_ARITHMETIC] = &times->arithmetic,
		[RESOURCE_GPU_LINK] = &times->gpu_link,
	};
	struct cost_model host = { .kind = COST_CURVES,
				   .overhead = spec->cost.overhead };
	struct cost_model kernels = spec->cost;

	/* The graphs' sizes stay, since a batch is padded to them. */
	kernels.overhead = (struct overhead){
		.graph_tokens = host.overhead.graph_tokens,
		.graph_token_spans = host.overhead.graph_token_spans,
		.graph_rows = host.overhead.graph_rows,
		.graph_spans = host.overhead.graph_spans,
		.graph_padding = host.overhead.graph_padding,
	};

	/* No GPU shortens a pass below the time that it takes to launch. */
	double host_ms = pass_ms(&host, seen);
	double kernels_ms = pass_ms(&kernels, seen);

	if (host_ms >= ms)
		savings[RESOURCE_HOST_CPU] += fmin(0.5, 1 - kernels_ms / ms);
	else
		savings[RESOURCE_HOST_CPU] += (1 - kernels_ms / ms) / 2;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		savings[i] +=
			fmin(fmin(pass_ms(parts[i], seen), kernels_ms) / 2,
			     fmax(0, ms - host_ms)) /
			ms;
}

/* Returns the time of a pass with twice the requests. */
static double doubled_pass_ms(const struct worker_spec *spec,
			      const struct rank_glimpse *seen)
{
	struct cost_model cost = spec->cost;
	struct step step = step_doubled(seen->step);

	/* Graphs that stop at the limit on requests would rise with it. */
	if (cost.overhead.graph_rows >= rank_sequence_limit(spec))
		cost.overhead.graph_rows *= 2;
	return cost_even_step_ms(&cost, &step, seen->ranks);
}

/* Adds a glimpse to the sums. Returns false if it caught no work. */
static bool add_glimpse(const struct worker_spec *spec,
			const struct rank_glimpse *seen,
			struct role_profile *sums)
{
	double ms = seen->ranks ? pass_ms(&spec->cost, seen) : 0;

	if (!(ms > 0))
		return false;
	if (seen->on_host) {
		sums->savings[RESOURCE_HOST_CPU] += 0.5;
		sums->marginal += 1;
		return true;
	}

	double marginal =
		fmin(1, fmax(0, doubled_pass_ms(spec, seen) / ms - 1));

	sums->marginal += marginal;
	sums->prompts += seen->step.prompt_tokens > 0;
	if (spec->resource_times)
		add_hardware(spec, seen, ms, sums->savings);
	if (seen->limit == RESOURCES)
		return true;
	/* Fewer, larger passes pay less often for what does not grow. */
	sums->savings[seen->limit] += (1 - marginal) * (1 - 1 / seen->growth);
	sums->held_back += seen->limit != RESOURCE_MAX_BATCHED_TOKENS;
	return true;
}

/* The samples are too few for more than whole percents. */
static double share_of(double sum, size_t count)
{
	if (!count)
		return 0;
	return round(100 * fmin(1, fmax(0, sum / (double)count))) / 100;
}

/* Fills in *profile and returns it, or NULL if the role never worked. */
static struct role_profile *sum_role(const struct engine_spec *engine,
				     enum role_kind role,
				     const struct glimpse *glimpses,
				     size_t count, struct role_profile *profile)
{
	size_t working = 0;

	*profile = (struct role_profile){ 0 };
	for (size_t i = 0; engine->workers[role] && i < count; i++)
		working += add_glimpse(engine->workers[role],
				       &glimpses[i].roles[role], profile);
	if (!working)
		return NULL;
	for (size_t i = 0; i < RESOURCES; i++)
		profile->savings[i] = share_of(profile->savings[i], working);
	profile->prompts = share_of(profile->prompts, working);
	profile->held_back = share_of(profile->held_back, working);
	profile->marginal = share_of(profile->marginal, working);
	return profile;
}

struct profile profiler_sum(const struct engine_spec *engine,
			    const struct glimpse *glimpses, size_t count,
			    struct role_profile roles[LANGUAGE_ROLES])
{
	double sending = 0;
	double queued = 0;
	double behind = 0;
	double lag_ms = 0;
	double handed_off = 0;
	size_t requests = 0;

	for (size_t i = 0; i < count; i++) {
		sending += glimpses[i].sending;
		queued += glimpses[i].frontend_queued;
		behind += glimpses[i].loop_lag_ns > 0;
		lag_ms += glimpses[i].loop_lag_ns / 1e6 / (double)count;
		handed_off += (double)glimpses[i].handed_off;
		requests += (size_t)glimpses[i].requests;
	}
	return (struct profile){
		.aggregated = sum_role(engine, ROLE_AGGREGATED, glimpses, count,
				       &roles[ROLE_AGGREGATED]),
		.prefill = sum_role(engine, ROLE_PREFILL, glimpses, count,
				    &roles[ROLE_PREFILL]),
		.decode = sum_role(engine, ROLE_DECODE, glimpses, count,
				   &roles[ROLE_DECODE]),
		.sending = share_of(sending, count),
		.frontend_queued = share_of(queued, count),
		.loop_behind = share_of(behind, count),
		.loop_lag_ms = round(lag_ms),
		.handoff = share_of(handed_off, requests),
	};
}

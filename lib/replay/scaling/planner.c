/*
 * This is the policy of Dynamo's planner. Its throughput scaling forecasts the
 * next interval's traffic, and sizes each role for that. Its load scaling adds
 * or removes one worker at a time. With both, the first only sets a floor for
 * the second.
 */
#include "replay/scaling/policy.h"

#include "base/alloc.h"
#include "replay/scaling/forecast.h"
#include "replay/scaling/worker_limits.h"

/* A worker goes only if the others would then be within this of a limit. */
static const double shrink_share = 0.8;

struct planner {
	const struct engine_spec *engine;
	const struct autoscaler_spec *spec;
	int64_t throughput_due_ns, load_due_ns; /* INT64_MAX for never */

	struct traffic_counts counted; /* up to the last interval's end */
	struct forecast arrivals, prompts, outputs;
	double reused_share; /* of the prompt tokens */

	/* What throughput scaling last asked for; 0 before it has. */
	int64_t sized[LANGUAGE_ROLES];
};

static void *create(const struct engine_spec *engine)
{
	const struct autoscaler_spec *spec = engine->autoscaler;
	struct planner *planner = xmalloc(sizeof(*planner));

	*planner = (struct planner){
		.engine = engine,
		.spec = spec,
		.throughput_due_ns = ns_from_seconds(spec->interval_seconds),
		.load_due_ns = INT64_MAX,
	};
	if (spec->load_scaling)
		planner->load_due_ns =
			ns_from_seconds(spec->load_interval_seconds);
	return planner;
}

static int64_t due_ns(const void *state)
{
	const struct planner *planner = state;

	return min64(planner->throughput_due_ns, planner->load_due_ns);
}

/*
 * Ends an interval. Requests are counted as they arrive, but their lengths are
 * known only once they complete.
 */
static void observe(struct planner *planner, const struct traffic_counts *now)
{
	const struct traffic_counts *before = &planner->counted;
	double completed = (double)(now->completed - before->completed);
	double prompts = now->prompt_tokens - before->prompt_tokens;
	double outputs = now->output_tokens - before->output_tokens;

	forecast_add(&planner->arrivals,
		     (double)(now->arrived - before->arrived));
	if (prompts > 0) {
		forecast_add(&planner->prompts, prompts / completed);
		forecast_add(&planner->outputs, outputs / completed);
		planner->reused_share =
			(now->reused_tokens - before->reused_tokens) / prompts;
	}
	planner->counted = *now;
}

static double expect(const struct planner *planner,
		     const struct forecast *forecast)
{
	if (planner->spec->predictor == PREDICTOR_CONSTANT)
		return forecast->last;
	return forecast_next(forecast);
}

/* Returns the request to plan for. At least one must have completed. */
static struct mean_request expected_request(const struct planner *planner,
					    const struct traffic_counts *all)
{
	double prompt = all->prompt_tokens / (double)all->completed;
	double output = all->output_tokens / (double)all->completed;

	/* Load scaling cannot wait for the first interval to end. */
	if (planner->prompts.last > 0) {
		prompt = expect(planner, &planner->prompts);
		output = expect(planner, &planner->outputs);
	}
	return (struct mean_request){
		.prompt = clamp(prompt, 1, TOKENS_MAX),
		.output = clamp(output, 1, TOKENS_MAX),
		.reused = clamp(prompt, 1, TOKENS_MAX) * planner->reused_share,
	};
}

static int64_t size_for_throughput(const struct planner *planner,
				   const struct worker_limits *limits)
{
	double rate = expect(planner, &planner->arrivals) /
		      planner->spec->interval_seconds;

	return whole_workers(rate * limits->request_seconds);
}

static int64_t size_for_load(const struct role_reading *role,
			     const struct worker_limits *limits)
{
	if (role->least[SCALE_ON_QUEUED] > limits->queued ||
	    role->least[SCALE_ON_CONCURRENT] > limits->concurrent)
		return role->replicas + 1;
	if (role->replicas == 1)
		return 1;

	double share = shrink_share * (double)(role->replicas - 1) /
		       (double)role->replicas;

	if (role->most[SCALE_ON_QUEUED] <= share * limits->queued &&
	    role->most[SCALE_ON_CONCURRENT] <= share * limits->concurrent)
		return role->replicas - 1;
	return role->replicas;
}

static int64_t gpus_of(const struct engine_spec *engine,
		       const int64_t workers[static LANGUAGE_ROLES])
{
	int64_t gpus = 0;

	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (engine->workers[role])
			gpus += workers[role] * engine->workers[role]->gpus;
	return gpus;
}

/*
 * Cuts a fleet that is over the budget of GPUs. The prefill workers are cut in
 * proportion, and the others get what is left. No role goes under its minimum.
 */
static void keep_to_budget(const struct planner *planner,
			   int64_t wanted[static LANGUAGE_ROLES])
{
	const struct engine_spec *engine = planner->engine;
	struct scaling_spec *const *roles = planner->spec->roles;
	int64_t budget = planner->spec->max_gpus;
	int64_t asked = gpus_of(engine, wanted);
	int64_t most[LANGUAGE_ROLES];

	if (budget < 1 || asked <= budget)
		return;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		most[role] = wanted[role];
		if (roles[role])
			wanted[role] = roles[role]->min_replicas;
	}
	if (roles[ROLE_PREFILL] && roles[ROLE_DECODE])
		most[ROLE_PREFILL] = most[ROLE_PREFILL] * budget / asked;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		if (!roles[role])
			continue;

		int64_t room = (budget - gpus_of(engine, wanted)) /
			       engine->workers[role]->gpus;

		wanted[role] +=
			max64(0, min64(room, most[role] - wanted[role]));
	}
}

static bool is_ready(const struct reading *reading)
{
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (reading->roles[role].serving <
		    reading->roles[role].replicas)
			return false;
	return true;
}

static void decide(void *state, const struct reading *reading,
		   int64_t wanted[static LANGUAGE_ROLES])
{
	struct planner *planner = state;
	const struct autoscaler_spec *spec = planner->spec;
	bool ends_interval = reading->now_ns == planner->throughput_due_ns;
	bool looks_at_load = reading->now_ns == planner->load_due_ns;

	if (ends_interval) {
		observe(planner, &reading->traffic);
		planner->throughput_due_ns +=
			ns_from_seconds(spec->interval_seconds);
	}
	if (looks_at_load)
		planner->load_due_ns +=
			ns_from_seconds(spec->load_interval_seconds);
	if (!reading->traffic.completed)
		return;

	struct mean_request request =
		expected_request(planner, &reading->traffic);
	/* It changes nothing while a worker is starting or is down. */
	bool acts = is_ready(reading) && looks_at_load == spec->load_scaling;

	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++) {
		if (!spec->roles[role])
			continue;

		struct worker_limits limits =
			worker_limits(planner->engine, role, request);

		if (ends_interval && spec->throughput_scaling)
			planner->sized[role] =
				size_for_throughput(planner, &limits);
		if (!acts)
			continue;

		int64_t size = planner->sized[role];

		if (looks_at_load)
			size = max64(size, size_for_load(&reading->roles[role],
							 &limits));
		wanted[role] = bounded_workers(spec->roles[role], size);
	}
	if (acts)
		keep_to_budget(planner, wanted);
}

const struct autoscaler_ops planner_ops = {
	.create = create,
	.destroy = free,
	.due_ns = due_ns,
	.decide = decide,
};

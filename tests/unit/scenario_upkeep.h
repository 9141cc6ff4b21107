/*
 * This adds random faults and an autoscaler to a scenario (scenario.h). Its
 * runs last well under a second, so all their times are of that scale too.
 */
#ifndef TESTS_SCENARIO_UPKEEP_H
#define TESTS_SCENARIO_UPKEEP_H

#include "scenario.h"

static double some_seconds(struct scenario *scenario, int64_t most_ms)
{
	return some_ms(scenario, most_ms) / 1000;
}

static double maybe_seconds(struct scenario *scenario, int64_t most_ms)
{
	return one_in(scenario, 3) ? UNSET : some_seconds(scenario, most_ms);
}

static struct scaling_pace random_pace(struct scenario *scenario)
{
	struct scaling_pace pace = { .percent = 100 };

	pace.window_seconds = some_seconds(scenario, 20);
	pace.period_seconds = 0.001 + some_seconds(scenario, 20);
	pace.pods = between(scenario, 1, 4);
	return pace;
}

static struct scaling_spec *random_scaling(struct scenario *scenario,
					   const struct worker_spec *worker)
{
	struct scaling_spec *scaling = zeroed(scenario, sizeof(*scaling));
	struct metric_target *metric = zeroed(scenario, sizeof(*metric));

	scaling->min_replicas = between(scenario, 1, worker->replicas);
	scaling->max_replicas = worker->replicas + between(scenario, 0, 9);
	scaling->startup_seconds = some_seconds(scenario, 40);
	metric->metric = (int)between(scenario, 0, SCALING_METRICS - 1);
	metric->target = (double)between(scenario, 1, 10) / 10;
	if (metric->metric == SCALE_ON_RATE)
		metric->target *= 100;
	scaling->metrics.items = metric;
	scaling->metrics.count = 1;
	if (!one_in(scenario, 4)) {
		scaling->behavior =
			zeroed(scenario, sizeof(*scaling->behavior));
		scaling->behavior->scale_up = random_pace(scenario);
		scaling->behavior->scale_down = random_pace(scenario);
	}
	scaling->prefill_tokens_per_second = one_in(scenario, 2) ? UNSET : 500;
	scaling->decode_tokens_per_second = scaling->prefill_tokens_per_second;
	return scaling;
}

static void random_autoscaler(struct scenario *scenario)
{
	struct engine_spec *engine = &scenario->engine;
	struct autoscaler_spec *spec = zeroed(scenario, sizeof(*spec));

	*spec = (struct autoscaler_spec){
		.tolerance = 0.1, .ttft_ms = 30, .itl_ms = 5, .max_gpus = UNSET
	};
	spec->policy =
		one_in(scenario, 3) ? AUTOSCALER_PLANNER : AUTOSCALER_HPA;
	spec->interval_seconds = 0.005 + some_seconds(scenario, 40);
	spec->load_interval_seconds = 0.005 + some_seconds(scenario, 20);
	spec->grace_seconds = some_seconds(scenario, 30);
	spec->predictor =
		(int)between(scenario, PREDICTOR_CONSTANT, PREDICTOR_KALMAN);
	spec->load_scaling = one_in(scenario, 2);
	spec->throughput_scaling = !spec->load_scaling || one_in(scenario, 2);
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (engine->workers[role])
			spec->roles[role] =
				random_scaling(scenario, engine->workers[role]);
	engine->autoscaler = spec;
}

/* Chooses a role that the deployment simulates, and one of its replicas. */
static void random_victim(struct scenario *scenario, struct fault_spec *fault)
{
	const struct engine_spec *engine = &scenario->engine;
	enum role_kind role = ROLE_AGGREGATED;

	if (engine->transfer)
		role = one_in(scenario, 2) ? ROLE_PREFILL : ROLE_DECODE;
	if (engine->encoder && engine->encoder->mode == ENCODER_NATIVE &&
	    one_in(scenario, 3))
		role = ROLE_ENCODER;

	int64_t most = engine_most_replicas(engine, role);

	fault->role = (int)role;
	fault->replica = between(
		scenario, 0, min64(most - 1, one_in(scenario, 2) ? 1 : most));
}

static void random_faults(struct scenario *scenario)
{
	struct faults *faults = &scenario->engine.faults;
	struct health_check *check = zeroed(scenario, sizeof(*check));
	double at_seconds = 0;

	faults->count = (size_t)between(scenario, 1, 8);
	faults->items =
		zeroed(scenario, faults->count * sizeof(*faults->items));
	for (size_t i = 0; i < faults->count; i++) {
		struct fault_spec *fault = &faults->items[i];

		/* The workers of one node are lost together. */
		if (!i || !one_in(scenario, 4))
			at_seconds += some_seconds(scenario, 120);
		fault->at_seconds = at_seconds;
		fault->detect_seconds = maybe_seconds(scenario, 60);
		fault->restart_seconds = maybe_seconds(scenario, 150);
		random_victim(scenario, fault);
	}
	check->interval_seconds = 0.001 + some_seconds(scenario, 50);
	check->failures = between(scenario, 1, 3);
	if (one_in(scenario, 2))
		scenario->engine.router.health_check = check;
}

/* Gives half of the scenarios faults, an autoscaler or both. */
static void random_upkeep(struct scenario *scenario)
{
	int64_t choice = between(scenario, 1, 8);

	if (choice == 3 || choice == 4)
		random_autoscaler(scenario);
	if (choice <= 3)
		random_faults(scenario);
	if (!one_in(scenario, 3))
		scenario->engine.router.retries = between(scenario, 1, 4);
}

#endif

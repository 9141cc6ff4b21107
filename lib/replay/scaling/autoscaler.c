#include "replay/scaling/autoscaler.h"

static const struct autoscaler_ops *const policies[] = {
	[AUTOSCALER_HPA] = &hpa_ops,
	[AUTOSCALER_PLANNER] = &planner_ops,
};

static struct role_counters counters_of(const struct crew *crew)
{
	struct role_counters sum = { 0 };

	for (size_t i = 0; i < crew->count; i++) {
		sum.submitted += crew->replicas[i].worker->submitted;
		sum.busy_ns += worker_busy_ns(crew->replicas[i].worker);
	}
	return sum;
}

static void set_timer(struct autoscaler *autoscaler)
{
	clock_set(autoscaler->deployment->context.clock, &autoscaler->timer,
		  autoscaler->ops->due_ns(autoscaler->policy), TIMER_SCALE, 0);
}

void autoscaler_start(struct autoscaler *autoscaler,
		      struct deployment *deployment, struct demand_gauge *gauge)
{
	const struct engine_spec *engine = deployment->engine;

	*autoscaler = (struct autoscaler){
		.deployment = deployment,
		.ops = policies[engine->autoscaler->policy],
		.gauge = gauge,
	};
	autoscaler->policy = autoscaler->ops->create(engine);
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		autoscaler->counters[role] =
			counters_of(&deployment->roster.roles[role]);
	set_timer(autoscaler);
}

void autoscaler_release(struct autoscaler *autoscaler)
{
	if (autoscaler->policy)
		autoscaler->ops->destroy(autoscaler->policy);
}

static void add_value(struct role_reading *role, enum scaling_metric metric,
		      double value)
{
	role->total[metric] += value;
	role->most[metric] = fmax(role->most[metric], value);
	if (role->serving == 1 || value < role->least[metric])
		role->least[metric] = value;
}

/*
 * Adds what a worker's engine reports now. The engine knows nothing of a
 * request that is still in the frontend, or whose KV it only keeps for a decode
 * worker.
 */
static void add_worker(struct role_reading *role, const struct worker *worker)
{
	const struct worker_spec *spec = worker->spec;
	int64_t running = worker_running(worker);
	int64_t queued = worker->inbox_count;
	struct kv_usage kv = { 0 };

	for (size_t i = 0; i < worker->rank_count; i++) {
		const struct rank *rank = &worker->ranks[i];

		queued += rank->counts[PHASE_WAITING] +
			  rank->counts[PHASE_RECEIVING] +
			  rank->counts[PHASE_ARRIVED];
		kv_usage_add(&kv, rank);
	}
	role->serving++;
	add_value(role, SCALE_ON_QUEUED, (double)queued);
	add_value(role, SCALE_ON_RUNNING, (double)running);
	add_value(role, SCALE_ON_CONCURRENT, (double)(queued + running));
	add_value(role, SCALE_ON_KV_USAGE,
		  (double)kv.held_tokens /
			  (double)(spec->kv.tokens * spec->ranks));
}

/* Reads a role. Its rates are means over the time since the last decision. */
static struct role_reading read_role(struct autoscaler *autoscaler, size_t kind,
				     int64_t now_ns)
{
	const struct crew *crew = &autoscaler->deployment->roster.roles[kind];
	struct role_reading role = { .replicas = crew->wanted };
	struct role_counters before = autoscaler->counters[kind];
	struct role_counters now = counters_of(crew);
	double passed_ns = (double)(now_ns - autoscaler->decided_ns);

	for (size_t i = 0; i < crew->count; i++)
		if (crew->replicas[i].state == REPLICA_SERVING)
			add_worker(&role, crew->replicas[i].worker);
	if (passed_ns > 0) {
		role.total[SCALE_ON_RATE] =
			(double)(now.submitted - before.submitted) * 1e9 /
			passed_ns;
		role.total[SCALE_ON_GPU_USAGE] =
			fmin((double)(now.busy_ns - before.busy_ns) / passed_ns,
			     (double)role.serving);
		autoscaler->counters[kind] = now;
	}
	return role;
}

static void feed_gauge(const struct autoscaler *autoscaler,
		       const struct reading *reading)
{
	const struct autoscaler_spec *spec =
		autoscaler->deployment->engine->autoscaler;
	struct demand_gauge *gauge = autoscaler->gauge;

	if (reading->now_ns < gauge->from_ns ||
	    reading->now_ns > gauge->to_ns ||
	    reading->traffic.arrived == autoscaler->arrived)
		return;
	gauge->readings++;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (spec->roles[role])
			gauge->need[role] += hpa_need(spec->roles[role],
						      &reading->roles[role]);
}

bool autoscaler_decide(struct autoscaler *autoscaler, struct error *error)
{
	struct deployment *deployment = autoscaler->deployment;
	struct reading reading = { .now_ns = deployment->context.clock->now_ns,
				   .traffic = autoscaler->traffic };
	int64_t wanted[LANGUAGE_ROLES];

	if (++autoscaler->decisions > DECISIONS_MAX) {
		error_limit(error,
			    "the run needs more than %s decisions of the "
			    "autoscaler",
			    number_grouped(DECISIONS_MAX, 0).text);
		return error_hint(error,
				  "start the arrival times near 0, shorten the "
				  "run, or raise autoscaler.interval_seconds");
	}
	deployment_catch_up(deployment, reading.now_ns + 1);
	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		reading.roles[role] =
			read_role(autoscaler, role, reading.now_ns);
		wanted[role] = reading.roles[role].replicas;
	}
	if (autoscaler->gauge)
		feed_gauge(autoscaler, &reading);
	autoscaler->ops->decide(autoscaler->policy, &reading, wanted);
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++)
		if (wanted[role] != reading.roles[role].replicas)
			roster_resize(&deployment->roster, role, wanted[role]);
	autoscaler->decided_ns = reading.now_ns;
	autoscaler->arrived = reading.traffic.arrived;
	set_timer(autoscaler);
	return true;
}

#include "compile/estimate/scaling_defaults.h"

#include "base/invariant.h"
#include "compile/config/warning_note.h"
#include "compile/estimate/estimate.h"
#include "compile/role/role_defaults.h"

/* The share of a worker's capacity to aim for. It is Knative's default. */
static const double usual_load = 0.7;

/* The thresholds in the examples of vLLM's production stack and of KServe. */
static const double usual_queue = 5, usual_usage = 0.8;

/* Prompts that arrive at random start to queue beyond about this. */
static const double usual_prefill_usage = 0.6;

/* The most that the key takes. Passes that take no time would give more. */
static const double target_max = 1e9;

/* So many workers of another role never limit the one that is judged. */
static const double plenty = 1000;

/* What one worker has at the usual share of its capacity. */
struct worker_load {
	double rps, requests;
};

static struct worker_load prefill_load(const struct replica_model *replica,
				       double capacity_rps)
{
	/* The mean length of an M/G/1 queue, by Pollaczek and Khinchine. */
	double queued = usual_load * usual_load *
			(1 + replica->prefill_variation) /
			(2 * (1 - usual_load));

	return (struct worker_load){
		.rps = usual_load * capacity_rps,
		.requests =
			replica->ranks * (usual_load * replica->batch + queued),
	};
}

static struct worker_load usual_worker_load(struct proposal proposal,
					    enum role_kind role)
{
	struct estimate estimate;

	INVARIANT(proposal.replica_models[role]);
	proposal.replicas[role] = 1;
	estimate_of(&estimate, &proposal, ESTIMATE_RATE_MATCHED);
	if (role == ROLE_PREFILL)
		return prefill_load(proposal.replica_models[role],
				    estimate.rps);
	proposal.load.type = LOAD_POISSON;
	proposal.load.rps = usual_load * estimate.rps;
	estimate_of(&estimate, &proposal, ESTIMATE_RATE_MATCHED);
	return (struct worker_load){ .rps = proposal.load.rps,
				     .requests = estimate.concurrency };
}

/* Sets *load to that of one of the role's workers. */
static bool estimate_load(struct worker_load *load, struct role_set *set,
			  enum role_kind kind, struct compile_cache *cache,
			  struct error *error)
{
	const struct config *config = set->config;
	struct replica_model models[ROLES];
	struct demand_means means;

	if (!config_check_backend(config, error) ||
	    !demand_of(&means, &config->traffic, cache, error))
		return false;

	struct proposal proposal = {
		.load = { .type = LOAD_CAPACITY,
			  .requests = 1e6,
			  .clients_max = INFINITY },
		.sla = config->evaluation.sla,
	};

	for (size_t i = 0; i < set->count; i++) {
		struct role *role = &set->roles[i];

		if (!role_find_kernels(role, error) ||
		    !replica_model_build(&models[i], role, &set->memories[i],
					 &means, error))
			return false;
		proposal.replica_models[role->kind] = &models[i];
		proposal.replicas[role->kind] = plenty;
	}
	*load = usual_worker_load(proposal, kind);
	return true;
}

static bool settle_target(struct metric_config *config, struct role_set *set,
			  enum role_kind role, struct compile_cache *cache,
			  const struct field_context *context)
{
	int metric = scaling_metric_find(config->metric);
	struct worker_load load;

	if (metric == SCALE_ON_QUEUED)
		config->target = usual_queue;
	else if (metric == SCALE_ON_GPU_USAGE && role == ROLE_PREFILL)
		config->target = usual_prefill_usage;
	else if (metric == SCALE_ON_KV_USAGE || metric == SCALE_ON_GPU_USAGE)
		config->target = usual_usage;
	else if (!estimate_load(&load, set, role, cache, context->error))
		return false;
	else if (metric == SCALE_ON_RATE)
		config->target = number_shortened(fmax(1e-3, load.rps), 2);
	else
		config->target =
			number_shortened(fmax(usual_load, load.requests), 2);
	config->target = fmin(config->target, target_max);
	json_append_printf(context->notes,
			   WARNING_NOTE "the autoscaler has no target, so it "
					"aims for %s of %g on each %s worker",
			   config->metric, config->target, role_names[role]);
	return true;
}

static bool settle_targets(struct role_set *set, enum role_kind role,
			   struct compile_cache *cache,
			   const struct field_context *context)
{
	struct scaling_config *scaling =
		autoscaler_role(set->config->autoscaler, role);
	struct metric_config *metric;

	for (size_t i = 0; (metric = scaling_metric_at(scaling, i)); i++)
		if (metric->target == UNSET &&
		    !settle_target(metric, set, role, cache, context))
			return false;
	return true;
}

/* Returns the most workers that a role may have, beside the other roles'. */
static int64_t most_workers(const struct config *config, enum role_kind role)
{
	struct worker_config *const *workers = config->engine.workers.roles;
	int64_t most = autoscaler_role(config->autoscaler, role)->max_replicas;
	int64_t gpus = config->autoscaler->max_gpus;

	if (gpus == UNSET)
		return most;
	for (enum role_kind other = 0; other < LANGUAGE_ROLES; other++)
		if (other != role && workers[other])
			gpus -= worker_pool_gpus(workers[other]);
	return min64(most,
		     gpus / parallelism_gpus(&workers[role]->parallelism));
}

/*
 * A real fleet has been scaled to its load before the run starts. One worker
 * would open with a backlog, for which an HPA would add many times too many.
 */
static bool settle_start(struct role_set *set, enum role_kind role,
			 struct compile_cache *cache,
			 const struct field_context *context)
{
	const struct config *config = set->config;
	int64_t *replicas =
		&config->engine.workers.roles[role]->parallelism.replicas;
	struct demand_means means;
	struct worker_load load;

	if (!demand_of(&means, &config->traffic, cache, context->error))
		return false;

	double rps = demand_opening_rps(&config->traffic, &means);

	if (rps == UNSET)
		return true;
	if (!estimate_load(&load, set, role, cache, context->error))
		return false;
	if (!(load.rps > 0)) /* no number of workers meets the SLA */
		return true;

	double needed =
		fmin(ceil(rps / load.rps), (double)most_workers(config, role));

	if (needed <= (double)*replicas)
		return true;
	*replicas = (int64_t)needed;
	json_append_printf(context->notes,
			   "the run starts with %lld %s workers, for its first "
			   "%.3g requests/s; parallelism.replicas sets yours",
			   (long long)*replicas, role_names[role], rps);

	struct field_context again = { .arena = set->roles[0].arena,
				       .error = context->error };

	return role_set_resolve(set, config, cache, &again);
}

static bool gives_replicas(const json_t *root, enum role_kind role)
{
	const json_t *worker =
		json_at(json_at(root, "engine.workers"), role_names[role]);

	return json_is_number(json_at(worker, "parallelism.replicas"));
}

bool scaling_defaults_settle(struct role_set *set, const json_t *root,
			     struct compile_cache *cache,
			     const struct field_context *context)
{
	const struct config *config = set->config;
	struct error misfit = { 0 };

	if (!config->autoscaler || !role_set_check_fit(set, &misfit))
		return true;
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++) {
		if (!config->engine.workers.roles[role])
			continue;
		if (!settle_targets(set, role, cache, context))
			return false;
		if (!gives_replicas(root, role) &&
		    !settle_start(set, role, cache, context))
			return false;
	}
	return true;
}

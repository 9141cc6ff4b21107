#include "record/goal.h"

const char *const target_names[] = { "throughput",
				     "throughput_per_gpu",
				     "goodput",
				     "goodput_per_gpu",
				     "throughput_per_user",
				     "ttft",
				     "e2e_latency",
				     "min_gpus",
				     "pareto",
				     "cost",
				     "cost_per_token",
				     "energy_per_token",
				     NULL };

static const struct field constraint_fields[] = {
	{ FIELD(INT, constraints, max_candidate_gpus), .min = 1, .max = 65536,
	  .default_text = "32", .help = "The budget, over all roles." },
	{ FIELD(INT, constraints, min_candidate_gpus), .min = 1,
	  .help = "Smaller candidates are skipped." },
	{ FIELD(REAL, constraints, min_goodput_rps), .above_min = true,
	  .help = "Good requests a second that a candidate must serve. "
		  "`min_gpus` and `cost` need it under an open load." },
	{ FIELD(BOOL, constraints, whole_nodes), .default_text = "false",
	  .help = "Round a candidate's GPUs and cost up to whole nodes." },
	{ FIELD(LIST, constraints, survive), .max = SCENARIOS_MAX,
	  .item = &(const struct field){ .type = FIELD_STRING },
	  .size = sizeof(const char *),
	  .help = "Names of `scenarios` under which a candidate must qualify "
		  "too." },
	{ "metrics", FIELD_REFUSED,
	  .help = "bound a share of the requests with "
		  "evaluation.sla.attainment" },
	{ "aiperf_per_chunk_usage", FIELD_REFUSED, .default_text = "false",
	  .help = "clients' own accounting is not modelled" },
	{ .key = NULL },
};

const struct field goal_fields[] = {
	{ FIELD(CHOICE, goal, target), .choices = target_names,
	  .default_text = "throughput",
	  .help = "What candidates are ranked by." },
	{ FIELD(BOOL, goal, strict_sla), .default_text = "false",
	  .help = "Only candidates whose means meet the SLA qualify." },
	{ FIELD(STRING, goal, hardware),
	  .help = "What `engine.hardware: auto` stands for." },
	{ FIELD(SECTION, goal, constraints), .fields = constraint_fields,
	  .help = "Limits on candidates." },
	{ FIELD(LIST, goal, compare), .max = 64,
	  .item = &(const struct field){ .type = FIELD_STRING },
	  .size = sizeof(const char *),
	  .help = "Prediction files, such as today's fleet, which face the "
		  "same traffic and are always shown." },
	{ .key = NULL },
};

double target_score(enum target target, const struct figures *figures)
{
	switch (target) {
	case TARGET_THROUGHPUT:
		return figures->tokens_per_second;
	case TARGET_GOODPUT:
		return figures->good_tokens_per_second;
	case TARGET_GOODPUT_PER_GPU:
		return figures->good_tokens_per_second / figures->paid_gpus;
	case TARGET_THROUGHPUT_PER_USER:
		return figures->tokens_per_user;
	case TARGET_TTFT:
		return -figures->ttft_ms;
	case TARGET_E2E_LATENCY:
		return -figures->e2e_ms;
	case TARGET_MIN_GPUS:
		return -figures->gpus;
	case TARGET_COST:
		return -figures->cost_per_hour;
	case TARGET_COST_PER_TOKEN: /* for a million */
		return -figures->cost_per_hour *
		       (figures->paid_gpus / figures->gpus) / 3600 /
		       figures->tokens_per_second * 1e6;
	case TARGET_ENERGY_PER_TOKEN:
		return -figures->joules_per_token;
	default:
		return figures->tokens_per_second / figures->paid_gpus;
	}
}

bool target_is_goodput(enum target target)
{
	return target == TARGET_GOODPUT || target == TARGET_GOODPUT_PER_GPU;
}

bool target_seeks_least(enum target target)
{
	return target == TARGET_MIN_GPUS || target == TARGET_COST;
}

/* Returns false, and blames the key, if any part of the goal needs an SLA. */
static bool check_needs_no_sla(const struct goal *goal, struct error *error)
{
	enum target target = (enum target)goal->target;

	if (target_is_goodput(target) || target_seeks_least(target))
		error_key(error, "target", "%s needs an SLA",
			  target_names[target]);
	else if (goal->strict_sla)
		error_key(error, "strict_sla", "needs an SLA");
	else if (goal->constraints.min_goodput_rps != UNSET)
		error_key(error, "constraints.min_goodput_rps", "needs an SLA");
	else if (goal->constraints.survive.count)
		error_key(error, "constraints.survive", "needs an SLA");
	else
		return true;
	return error_hint(error, "add one, such as evaluation.sla: {ttft_ms: "
				 "500, itl_ms: 30}, or give aisim-score --sla");
}

bool goal_check(const struct goal *goal, const struct evaluation *evaluation,
		struct error *error)
{
	enum target target = (enum target)goal->target;

	if (!sla_is_set(&evaluation->sla) && !check_needs_no_sla(goal, error))
		return false;
	if ((target == TARGET_COST || target == TARGET_COST_PER_TOKEN) &&
	    !evaluation->cost) {
		error_key(error, "target", "%s needs prices",
			  target_names[target]);
		return error_hint(
			error,
			"add evaluation.cost.gpu_hour to the prediction");
	}
	return goal->constraints.min_candidate_gpus <=
		       goal->constraints.max_candidate_gpus ||
	       error_key(error, "constraints.min_candidate_gpus",
			 "must not be above max_candidate_gpus");
}

bool target_follows_throughput(enum target target)
{
	return !target_seeks_least(target) && target != TARGET_TTFT &&
	       target != TARGET_E2E_LATENCY &&
	       target != TARGET_THROUGHPUT_PER_USER;
}

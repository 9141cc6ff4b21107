#include "compile/lab/station.h"

#include <string.h>

#include "compile/estimate/resolve.h"
#include "compile/lab/ideal.h"
#include "compile/lab/tail.h"
#include "compile/role/range_lookup.h"
#include "compile/space/bill.h"
#include "predict/run_length.h"
#include "predict/slowdown.h"

/* What a longer run might add to a goodput, or take off a gap in latency. */
static const double goodput_noise = 0.003;
static const double latency_noise = 0.005;

struct loaded_trace {
	struct buffer key; /* equal for the traffics that can share it */
	struct import import;
};

/* A trial's candidate, compiled. It points into the station's arena. */
struct compiled {
	struct config config;
	struct role_set set;
	struct engine_spec engine;
	const struct import *trace;
	struct fleet_bill bill;
};

void workshop_release(struct workshop *shop)
{
	for (size_t i = 0; i < shop->traces.count; i++) {
		import_release(&shop->traces.items[i]->import);
		buffer_release(&shop->traces.items[i]->key);
		free(shop->traces.items[i]);
	}
	free(shop->traces.items);
	pthread_mutex_destroy(&shop->lock);
}

/* Loads a trace once for all the traffics that can share it. */
static bool find_trace(struct workshop *shop, struct compiled *compiled,
		       struct error *error)
{
	const struct traffic *traffic = &compiled->config.traffic;
	struct loaded_trace fresh = { 0 };

	if (traffic->source.type != SOURCE_TRACE)
		return true;
	traffic_trace_key(&fresh.key, traffic);
	for (size_t i = 0; i < shop->traces.count; i++) {
		struct loaded_trace *known = shop->traces.items[i];

		if (strcmp(buffer_string(&known->key),
			   buffer_string(&fresh.key)) == 0) {
			compiled->trace = &known->import;
			buffer_release(&fresh.key);
			return true;
		}
	}
	if (!traffic_load_trace(&fresh.import, traffic, NULL, error)) {
		import_release(&fresh.import);
		buffer_release(&fresh.key);
		return false;
	}

	struct loaded_trace *kept = xmalloc(sizeof(*kept));

	*kept = fresh;
	VECTOR_PUSH(shop->traces, kept);
	compiled->trace = &kept->import;
	return true;
}

static bool compile_trial(struct station *station, struct compiled *compiled,
			  const json_t *root, struct error *error)
{
	struct workshop *shop = station->shop;
	struct field_context context = { .arena = &station->arena,
					 .notes = json_array(),
					 .error = error };
	struct role_set *set = &compiled->set;

	pthread_mutex_lock(&shop->lock);

	bool ok = resolve_prediction(&compiled->config, set, &station->arena,
				     root, shop->cache, &context) &&
		  role_set_check_fit(set, error) &&
		  role_set_lower(set, &compiled->engine, error) &&
		  find_trace(shop, compiled, error);

	pthread_mutex_unlock(&shop->lock);
	if (ok)
		compiled->bill =
			bill_of(set, shop->goal->constraints.whole_nodes);
	json_decref(context.notes);
	return ok;
}

/* Sets *percent to the slow end of a candidate's range, or 0 without one. */
static bool find_slow_end(struct workshop *shop,
			  const struct compiled *compiled,
			  enum range_class class, int64_t *percent,
			  struct error *error)
{
	struct error_ranges ranges;

	pthread_mutex_lock(&shop->lock);

	bool ok = range_lookup(&ranges, &compiled->set, error);

	pthread_mutex_unlock(&shop->lock);

	const struct residuals *residuals = ranges_of_class(&ranges, class);

	*percent = residuals ? residuals_slow_percent(residuals) : 0;
	return ok;
}

/* Slows the compiled server as the trial or the workshop asks. */
static bool slow_trial(struct workshop *shop, struct trial *trial,
		       struct compiled *compiled, struct arena *arena,
		       struct error *error)
{
	const enum range_class *class = shop->slowed;
	int64_t percent = trial->slower_percent;

	if (percent == SLOW_END)
		class = &trial->original->range_class;
	if (class) {
		if (!find_slow_end(shop, compiled, *class, &percent, error))
			return false;
		trial->slow_end.percent = percent;
	}
	if (percent)
		engine_slow_down(&compiled->engine, 1 + (double)percent / 100,
				 arena);
	return true;
}

/* Returns the cost for an hour of the mean fleet that an autoscaler kept. */
static double mean_cost(const struct role_set *set, const struct tail *tail)
{
	double cost = 0;

	for (size_t i = 0; i < set->count; i++) {
		const struct role *role = &set->roles[i];
		struct fleet_share worker = bill_worker_share(role);
		double workers = tail->mean_workers[role->kind];

		if (!(workers > 0))
			workers = (double)role->worker->parallelism.replicas;
		cost += workers * (double)worker.gpus * worker.gpu_hour;
	}
	return cost;
}

static void record_figures(struct trial *trial,
			   const struct judgement *judgement,
			   const struct compiled *compiled,
			   const struct tail *tail)
{
	const json_t *metrics = judgement->metrics;
	struct figures *figures = &trial->figures;

	*figures = judgement->verdict.figures;
	trial->stopped = !metrics;
	if (trial->stopped)
		*figures = (struct figures){ .tokens_per_second = NAN,
					     .good_tokens_per_second = NAN,
					     .tokens_per_user = NAN,
					     .ttft_ms = NAN,
					     .e2e_ms = NAN,
					     .joules_per_token = NAN,
					     .gpus = 1,
					     .paid_gpus = 1 };
	if (compiled->engine.autoscaler && !trial->stopped)
		figures->cost_per_hour = mean_cost(&compiled->set, tail);
	else
		figures_rebill(figures, compiled->bill);
	trial->requests = metric_get(metrics, METRIC_NUM_REQUESTS);
	trial->first_e2e_ms = judgement->first_e2e_ms;
	trial->good_rps = judgement->verdict.goodput_rps;
	trial->whole_share = metrics_whole_share(metrics);
}

/*
 * A ratio of means or rates is squared, as those move far less with a knob than
 * the tail that attainment looks at.
 */
static void record_miss(struct trial *trial, const struct verdict *verdict,
			struct tail *tail, bool is_lenient)
{
	double reach = tail_distance(tail);

	trial->passes = verdict->standing == STANDING_QUALIFIES ||
			(is_lenient && verdict->cause == CAUSE_DOUBT);
	trial->slow_end.holds = trial->passes && trial->slow_end.percent;
	trial->strain = reach;
	trial->cause = verdict->cause;
	trial->distance = fmax(1, reach);
	if (trial->passes ||
	    (trial->ideal != ROLES && verdict->cause == CAUSE_DOUBT))
		trial->distance = 0;
	else if (verdict->standing == STANDING_FAILED)
		trial->distance = INFINITY;
	else if (verdict->cause == CAUSE_DOUBT && reach > 0)
		trial->distance = reach;
	else if (reach <= 1 || verdict->cause == CAUSE_BACKLOG)
		trial->distance =
			fmax(trial->distance, verdict->miss * verdict->miss);
	else
		trial->cause = tail_cause(tail);
}

/*
 * The outage is a small part of a run, so it has a distance of its own, by the
 * measure of tail_distance().
 */
static void record_outage(struct trial *trial,
			  const struct judgement *judgement,
			  const struct sla *sla)
{
	const json_t *outage =
		metric_get_json(judgement->metrics, METRIC_OUTAGE);

	if (!outage)
		return;

	double miss = judgement->verdict.miss;
	double reach = miss * miss;

	if (sla->attainment != UNSET && sla->attainment < 1)
		reach = fmax(
			reach,
			sqrt((1 - json_number_at(outage, "sla_attainment")) /
			     (1 - sla->attainment)));
	trial->strain = fmax(trial->strain, reach);
	if (!trial->passes && trial->cause != CAUSE_DOUBT)
		trial->distance = fmax(trial->distance, reach);
}

/*
 * The count is UNSET if the run had the traffic's own length. A trial that was
 * given another's length has that in its traffic, and must keep it.
 */
static void record_length(struct trial *trial, const struct traffic *traffic,
			  int64_t count)
{
	trial->length = count;
	if (count == UNSET && trial->length_key)
		trial->length = traffic_count(traffic);
	else if (count != UNSET && count != traffic_count(traffic))
		trial->length_key = traffic->source.type == SOURCE_SESSION
					    ? "sessions"
					    : "requests";
}

static bool judge_trial(const struct trial *trial,
			const struct prediction *prediction,
			const struct standard *standard,
			struct judgement *judgement, struct error *error)
{
	const struct traffic *traffic = prediction->traffic;
	bool stop_early = !prediction->trace && !trial->to_the_end;

	/* A longer run has the same outage, so only a doubt is worth one. */
	if (trial->is_scenario && prediction->engine->faults.count) {
		if (!predict_screen(prediction, standard, stop_early, judgement,
				    error))
			return false;
		if (trial->original || !run_can_grow(traffic, standard) ||
		    judgement->verdict.clear_miss ||
		    judgement->verdict.standing == STANDING_QUALIFIES)
			return true;
		json_decref(judgement->metrics);
	}
	if (trial->original)
		return predict_once(prediction, standard, stop_early, judgement,
				    error);
	if (trial->cut_short || trial->sketched || trial->may_defer)
		return predict_screen(prediction, standard, stop_early,
				      judgement, error);
	/* A half runs on only where its score depends on the length. */
	if (trial->ideal != ROLES &&
	    (target_seeks_least((enum target)standard->goal->target) ||
	     traffic_rate(traffic) == UNSET))
		return predict_screen(prediction, standard, stop_early,
				      judgement, error);
	if (trial->brief)
		return predict_briefly(prediction, standard, stop_early,
				       judgement, error);
	return predict_and_judge(prediction, standard, stop_early, judgement,
				 error);
}

static bool replay_trial(const struct workshop *shop, struct trial *trial,
			 const struct compiled *compiled, struct error *error)
{
	const struct traffic *traffic = &compiled->config.traffic;
	struct tail tail = { .sla = &compiled->config.evaluation.sla };
	struct prediction prediction = { .engine = &compiled->engine,
					 .traffic = traffic,
					 .trace = compiled->trace,
					 .rough_capacity = trial->rough,
					 .observer = tail_observer(&tail) };
	struct standard standard = {
		.goal = shop->goal,
		.sla = tail.sla,
		.cost_per_hour = fmax(0, compiled->bill.cost_per_hour),
	};
	bool is_lenient = trial->original || shop->is_lenient;
	struct judgement judgement;

	/*
	 * Generated traffic is alike throughout, so the start of a run tells
	 * its distance. A trace may have one burst, and so must run further.
	 */
	if (compiled->trace && traffic->load.type != LOAD_CAPACITY &&
	    !trial->to_the_end && !trial->original)
		tail.expected = prediction_result_count(&prediction);
	trial->done =
		judge_trial(trial, &prediction, &standard, &judgement, error);
	if (trial->done) {
		record_figures(trial, &judgement, compiled, &tail);
		record_miss(trial, &judgement.verdict, &tail, is_lenient);
		record_outage(trial, &judgement, tail.sla);
		trial->fingerprint = tail.fingerprint;
		trial->in_doubt = judgement.in_doubt && !is_lenient;
		trial->unconfirmed = trial->may_defer && !is_lenient &&
				     judgement.unconfirmed;
		trial->range_class = judgement.range_class;
		trial->can_miss = run_has_slack(traffic, &standard);
		trial->reuses = tail.reuses;
		trial->is_drawn =
			traffic->load.type == LOAD_POISSON && !compiled->trace;
		trial->can_grow = run_can_grow(traffic, &standard);
		trial->loses_nothing =
			compiled->engine.faults.count &&
			!compiled->engine.autoscaler && judgement.metrics &&
			!json_object_get(
				judgement.metrics,
				metric_key(METRIC_TIME_TO_RECOVER_SECONDS));
		trial->is_open = traffic_offered_rps(traffic) != UNSET;
		trial->loses_unretried =
			tail.failed &&
			!router_retries(&compiled->engine.router);
		trial->router =
			(enum router_policy)compiled->config.router.policy;
		if (trial->stopped)
			trial->whole_share =
				1 - (double)tail.rejected / (double)tail.seen;
		record_length(trial, traffic, judgement.count);
		json_decref(judgement.metrics);
	}
	tail_release(&tail);
	return trial->done;
}

static bool trails_rival(const struct trial *trial)
{
	return trial->good_rps * (1 + goodput_noise) < trial->rival->good_rps ||
	       trial_is_slower(trial, trial->rival, latency_noise);
}

/* Makes a short run first, where that may spare the long ones. */
static bool race_trial(const struct workshop *shop, struct trial *trial,
		       const struct compiled *compiled, struct error *error)
{
	if (trial->rival && !compiled->trace &&
	    traffic_rate(&compiled->config.traffic) != UNSET) {
		struct trial preview = *trial;

		preview.cut_short = true;
		if (!replay_trial(shop, &preview, compiled, error))
			return false;
		/* A run that was stopped would be stopped again. */
		if (preview.stopped || trails_rival(&preview)) {
			*trial = preview;
			trial->cut_short = !preview.stopped;
			return true;
		}
	}
	return replay_trial(shop, trial, compiled, error);
}

bool station_replay(struct station *station, struct trial *trial,
		    const json_t *root, struct error *error)
{
	struct workshop *shop = station->shop;
	struct compiled compiled = { 0 };
	bool ok = compile_trial(station, &compiled, root, error) &&
		  slow_trial(shop, trial, &compiled, &station->arena, error);

	trial->offload_size = features_offload_size(root);
	trial->pixels = features_pixel_budget(root);
	trial->cpu_cores = features_cpu_cores(root);
	if (ok && trial->ideal != ROLES)
		ideal_replace(&compiled.engine, trial->ideal);
	if (ok && trial->slower_percent == SLOW_END && !trial->slow_end.percent)
		trial->done = true; /* it has no range, and so no slow end */
	else if (ok)
		ok = race_trial(shop, trial, &compiled, error);
	arena_reset(&station->arena);
	return ok;
}

bool station_survey(struct station *station, const json_t *root,
		    struct fleet_shape *shape, struct error *error)
{
	struct compiled compiled = { 0 };
	json_t *sound = json_copy((json_t *)root);

	json_object_del(sound, "faults");

	bool ok = compile_trial(station, &compiled, sound, error);

	if (ok)
		*shape = role_set_shape(&compiled.set);
	json_decref(sound);
	arena_reset(&station->arena);
	return ok;
}

json_t *station_settle(struct station *station, const json_t *root)
{
	struct compiled compiled = { 0 };
	struct error unused = { 0 };
	json_t *config = NULL;

	if (compile_trial(station, &compiled, root, &unused))
		config = role_set_config(&compiled.set);
	arena_reset(&station->arena);
	return config;
}

#include "compile/lab/survival.h"

#include "base/text.h"

/* A run as it is that misses by more than this is not worth testing further. */
static const double far_distance = 1.5;

/*
 * One outage is a small sample, which no longer run improves. So a pass with
 * more strain than this (a quarter of the misses allowed) must be repeated on
 * so many other draws of the traffic.
 */
static const double narrow_strain = 0.5;
static const int64_t other_draws = 3;

/* One of the runs that a trial must pass. */
struct ordeal {
	const struct scenario *scenario; /* NULL for the run as it is */
	struct placement placement;
	struct loss loss;
	struct trial outcome; /* not done until it has been run */
};

struct course {
	struct station *station;
	const struct trial *trial;
	json_t *deployment;
	json_t *settled; /* with its defaults; NULL without an autoscaler */
	VECTOR(struct ordeal) ordeals; /* those as it is come first */
	size_t as_it_is;	       /* how many those are */
};

/* Returns a new configuration, whose faults are not yet placed. */
static json_t *config_under(const struct course *course,
			    const struct scenario *scenario)
{
	if (!scenario)
		return alloc_checked(json_deep_copy(course->deployment));

	json_t *changes = scenario_keeping_targets(scenario, course->deployment,
						   course->settled);
	json_t *config = scenario_apply(
		&(struct scenario){ .changes = changes }, course->deployment);

	json_decref(changes);
	return config;
}

/* If the fleet does not start, its one ordeal will show that. */
static void add_ordeals(struct course *course, const struct scenario *scenario)
{
	struct ordeal ordeal = { .scenario = scenario };
	const json_t *faults = json_at(course->deployment, "faults");
	json_t *config =
		scenario || faults ? config_under(course, scenario) : NULL;
	struct error unused = { 0 };
	struct fleet_shape shape;

	faults = json_at(config, "faults");
	if (json_array_size(faults) &&
	    station_survey(course->station, config, &shape, &unused)) {
		struct placements places = placements_of(&shape, faults);

		for (size_t i = 0; i < places.count; i++) {
			ordeal.placement = places.items[i];
			ordeal.loss = loss_of(&shape, &places.items[i], faults);
			VECTOR_PUSH(course->ordeals, ordeal);
		}
		for (int64_t draw = 1;
		     draw <= other_draws &&
		     (scenario || course->trial->must_survive);
		     draw++) {
			ordeal.placement.draw = draw;
			VECTOR_PUSH(course->ordeals, ordeal);
		}
		free(places.items);
	} else {
		VECTOR_PUSH(course->ordeals, ordeal);
	}
	json_decref(config);
}

static bool refuse_late_faults(const struct scenario *scenario,
			       struct error *error)
{
	error_key(error, "faults",
		  "no worker is lost while requests arrive, so there is "
		  "nothing to survive");
	error_hint(error, "set at_seconds within the traffic, at its peak");
	return scenario_blame(scenario, error);
}

/* The run starts at the length of `least`, which may be NULL. */
static bool run_ordeal(struct course *course, struct ordeal *ordeal,
		       const struct trial *least, bool sketch,
		       struct error *error)
{
	const struct scenario *scenario = ordeal->scenario;
	struct trial run = *course->trial;
	json_t *config = config_under(course, scenario);
	struct error refusal = { 0 };

	run.placement = ordeal->placement;
	run.length_key = least ? least->length_key : NULL;
	run.sketched = sketch;
	run.may_defer = run.may_defer && course->ordeals.count == 1;
	run.is_scenario = scenario || run.config;
	if (ordeal != course->ordeals.items || ordeal->outcome.done)
		run.rival = NULL;
	if (least)
		trial_put_length(least, config);
	placement_apply(&run.placement, config);

	bool ok = station_replay(course->station, &run, config,
				 scenario ? &refusal : error);

	json_decref(config);
	if (!ok && !scenario)
		return false;
	/* Once placed, faults suit the fleet, so no other fleet would cure it.
	 */
	if (!ok && run.placement.nodes && starts_with(refusal.key, "faults")) {
		*error = refusal;
		return scenario_blame(scenario, error);
	}
	if (!ok)
		run = (struct trial){ .done = true,
				      .distance = INFINITY,
				      .cause = CAUSE_OTHER };
	if (scenario && run.loses_nothing)
		return refuse_late_faults(scenario, error);
	if (ordeal->outcome.done)
		run.first_e2e_ms = ordeal->outcome.first_e2e_ms;
	run.sketched =
		run.unconfirmed || (sketch && run.can_grow && !run.cut_short);
	ordeal->outcome = run;
	return true;
}

/* Returns whether the runs that remain can no longer change the trial. */
static bool is_decisive(const struct trial *trial, const struct ordeal *ordeal)
{
	const struct trial *run = &ordeal->outcome;

	if (run->cut_short || (trial->original && !run->passes))
		return true;
	if (run->passes || run->in_doubt || trial->config)
		return false;
	return ordeal->scenario || ordeal->placement.nodes ||
	       run->distance > far_distance;
}

static bool is_worse(const struct trial *a, const struct trial *b)
{
	if (a->passes != b->passes)
		return b->passes;
	if (a->in_doubt != b->in_doubt)
		return b->in_doubt;
	if (a->distance != b->distance)
		return a->distance > b->distance;
	if (a->strain != b->strain)
		return a->strain > b->strain;
	return a->figures.e2e_ms > b->figures.e2e_ms;
}

/*
 * Gives an ordeal on another draw the worst placement of its scenario so far,
 * and returns whether that passed narrowly enough to need it.
 */
static bool needs_draw(const struct course *course, struct ordeal *ordeal)
{
	const struct ordeal *worst = NULL;
	int64_t draw = ordeal->placement.draw;

	for (const struct ordeal *other = course->ordeals.items; other < ordeal;
	     other++)
		if (other->scenario == ordeal->scenario &&
		    other->outcome.done &&
		    (!worst || is_worse(&other->outcome, &worst->outcome)))
			worst = other;
	ordeal->placement = worst->placement;
	ordeal->placement.draw = draw;
	ordeal->loss = worst->loss;

	/* Without an attainment there is no strain to go by. */
	return worst->outcome.passes && worst->outcome.is_drawn &&
	       (worst->outcome.strain == 0 ||
		worst->outcome.strain > narrow_strain);
}

/* A probe repeats its original's length, but an outage needs only its own. */
static const struct trial *least_for(const struct course *course,
				     const struct ordeal *ordeal)
{
	if (ordeal->scenario && ordeal->placement.nodes)
		return NULL;
	return course->trial->original;
}

/* Returns the longest run under an open load with a scenario's faults. */
static const struct trial *longest_outage(const struct course *course)
{
	const struct trial *longest = NULL;

	for (size_t i = course->as_it_is; i < course->ordeals.count; i++) {
		const struct ordeal *ordeal = &course->ordeals.items[i];
		const struct trial *run = &ordeal->outcome;

		if (ordeal->placement.nodes && run->is_open &&
		    run->length_key &&
		    (!longest || run->length > longest->length))
			longest = run;
	}
	return longest;
}

/* Repeats each run as it is that was sketched, or is shorter than an outage's.
 */
static bool finish_as_it_is(struct course *course, struct error *error)
{
	const struct trial *longest = longest_outage(course);

	for (size_t i = 0; i < course->as_it_is; i++) {
		struct ordeal *ordeal = &course->ordeals.items[i];
		const struct trial *run = &ordeal->outcome;
		bool is_short =
			longest && run->passes && run->length < longest->length;

		if ((run->sketched || is_short) &&
		    !run_ordeal(course, ordeal, longest, false, error))
			return false;
	}
	return true;
}

/* Returns the worst ordeal that was run, perhaps only of those as it is. */
static const struct ordeal *worst_of(const struct course *course, bool as_it_is)
{
	const struct ordeal *worst = course->ordeals.items;

	for (size_t i = 1; i < course->ordeals.count; i++) {
		const struct ordeal *ordeal = &course->ordeals.items[i];

		if (ordeal->outcome.done && !(as_it_is && ordeal->scenario) &&
		    is_worse(&ordeal->outcome, &worst->outcome))
			worst = ordeal;
	}
	return worst;
}

/*
 * The run as it is may have to grow a hundredfold, which is wasted on a fleet
 * that does not survive. So where it may, it is only sketched at first.
 */
static bool run_course(struct course *course, struct error *error)
{
	const struct trial *trial = course->trial;
	struct ordeal *first = course->ordeals.items;
	bool has_scenarios = course->ordeals.count > course->as_it_is;
	bool sketch =
		trial->may_sketch && has_scenarios && !first->placement.nodes;

	if (!run_ordeal(course, first, trial->original, sketch, error))
		return false;
	if (first->outcome.unconfirmed)
		return true;
	if (first->outcome.sketched && is_decisive(trial, first) &&
	    !run_ordeal(course, first, NULL, false, error))
		return false;
	if (is_decisive(trial, first))
		return true;
	for (size_t i = 1; i < course->ordeals.count; i++) {
		struct ordeal *ordeal = &course->ordeals.items[i];

		if (ordeal->placement.draw && !needs_draw(course, ordeal))
			continue;
		if (!run_ordeal(course, ordeal, least_for(course, ordeal),
				false, error))
			return false;
		if (is_decisive(trial, ordeal))
			return true;
	}
	/* A trial in doubt is run again before it can qualify. */
	if (first->outcome.sketched &&
	    worst_of(course, false)->outcome.in_doubt)
		return true;
	return trial->original || finish_as_it_is(course, error);
}

static struct trial outcome_of(const struct course *course)
{
	const struct ordeal *worst = worst_of(course, false);
	struct trial trial = worst_of(course, true)->outcome;

	trial.rival = course->trial->rival;
	trial.misses_as_it_is = !trial.passes && !trial.sketched;
	trial.passes = worst->outcome.passes;
	trial.distance = worst->outcome.distance;
	trial.cause = worst->outcome.cause;
	trial.in_doubt = worst->outcome.in_doubt;
	trial.slow_end.holds = trial.slow_end.holds && trial.passes;
	trial.downfall = (struct downfall){ 0 };
	if (!trial.passes)
		trial.downfall.loss = worst->loss;
	if (!trial.passes && worst->scenario)
		trial.downfall.scenario = worst->scenario->name;
	trial.fingerprint = 0;
	for (size_t i = 0; i < course->ordeals.count; i++) {
		const struct trial *run = &course->ordeals.items[i].outcome;

		trial.fingerprint += run->fingerprint;
		if (run->loses_unretried)
			trial.loses_unretried = true;
	}

	/* A trial that is run again keeps what identifies its first run. */
	if (course->trial->fingerprint)
		trial.fingerprint = course->trial->fingerprint;
	return trial;
}

static void raise_load(json_t *config, int64_t percent)
{
	static const char path[] = "traffic.scale.rate";
	const json_t *given = json_at(config, path);
	double factor = given ? json_number_value(given) : 1;

	json_put_at(config, path,
		    json_real(factor * (1 + (double)percent / 100)));
}

/* If the candidate does not compile, its first run will show that. */
static void find_ceiling(struct station *station, struct trial *trial,
			 json_t *deployment)
{
	struct error unused = { 0 };
	struct fleet_shape shape;

	if (trial->config || !ceiling_is_needed(deployment) ||
	    !station_survey(station, deployment, &shape, &unused))
		return;
	trial->ceiling = ceiling_of(
		&shape, station->shop->goal->constraints.max_candidate_gpus);
	ceiling_apply(&trial->ceiling, deployment);
}

bool survival_judge(struct station *station, struct trial *trial,
		    const struct scenarios *scenarios, struct error *error)
{
	struct course course = { .station = station,
				 .trial = trial,
				 .deployment = trial_deployment(trial) };

	find_ceiling(station, trial, course.deployment);
	if (trial->busier_percent)
		raise_load(course.deployment, trial->busier_percent);

	/* A half shows the best case, in which nothing is lost. */
	if (trial->ideal != ROLES)
		json_object_del(course.deployment, "faults");
	if (trial->ideal != ROLES || trial->config || trial->busier_percent)
		scenarios = NULL;
	if (scenarios && json_at(course.deployment, "autoscaler"))
		course.settled = station_settle(station, course.deployment);
	add_ordeals(&course, NULL);
	course.as_it_is = course.ordeals.count;
	for (size_t i = 0; scenarios && i < scenarios->count; i++)
		if (scenarios->own[i].must_survive)
			add_ordeals(&course, &scenarios->own[i]);

	bool ok = run_course(&course, error);

	if (ok)
		*trial = outcome_of(&course);
	json_decref(course.deployment);
	json_decref(course.settled);
	free(course.ordeals.items);
	return ok || trial->config || trial->busier_percent;
}

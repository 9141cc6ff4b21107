#include "compile/search/survival.h"

/* A run as it is that misses by more than this is not worth testing further. */
static const double far_distance = 1.5;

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
	VECTOR(struct ordeal) ordeals; /* those as it is come first */

	/* The run whose length the next ones start at. */
	struct trial longest;
};

/* Returns a new configuration, whose faults are not yet placed. */
static json_t *config_under(const struct course *course,
			    const struct scenario *scenario)
{
	json_t *config = alloc_checked(json_deep_copy(course->deployment));

	trial_put_length(&course->longest, config);
	if (!scenario)
		return config;

	json_t *changed = scenario_apply(scenario, config);

	json_decref(config);
	return changed;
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
		free(places.items);
	} else {
		VECTOR_PUSH(course->ordeals, ordeal);
	}
	json_decref(config);
}

static bool run_ordeal(struct course *course, struct ordeal *ordeal,
		       struct error *error)
{
	struct trial run = *course->trial;
	json_t *config = config_under(course, ordeal->scenario);
	bool is_first =
		ordeal == course->ordeals.items && !ordeal->outcome.done;
	struct error refusal = { 0 };

	run.placement = ordeal->placement;
	run.length_key = course->longest.length_key;
	if (!is_first)
		run.rival = NULL;
	placement_apply(&run.placement, config);

	bool ok = station_replay(course->station, &run, config,
				 ordeal->scenario ? &refusal : error);

	json_decref(config);
	if (!ok && !ordeal->scenario)
		return false;
	if (!ok)
		run = (struct trial){ .done = true,
				      .distance = INFINITY,
				      .cause = CAUSE_OTHER };
	if (run.original)
		run.length = course->longest.length;
	if (ordeal->outcome.done)
		run.first_e2e_ms = ordeal->outcome.first_e2e_ms;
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

static bool has_grown(const struct course *course, const struct trial *run)
{
	return run->is_open && run->length_key &&
	       (!course->longest.length_key ||
		run->length > course->longest.length);
}

/* Goes round the ordeals until all have passed at one length, or one misses. */
static bool run_course(struct course *course, struct error *error)
{
	size_t count = course->ordeals.count;
	bool all_pass = true;

	for (size_t i = 0, left = count; left--; i = (i + 1) % count) {
		struct ordeal *ordeal = &course->ordeals.items[i];

		if (!run_ordeal(course, ordeal, error))
			return false;
		if (is_decisive(course->trial, ordeal))
			break;
		all_pass = all_pass && ordeal->outcome.passes;
		if (all_pass && has_grown(course, &ordeal->outcome)) {
			course->longest = ordeal->outcome;
			left = count - 1;
		}
	}
	return true;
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

static struct trial outcome_of(const struct course *course)
{
	const struct ordeal *worst = worst_of(course, false);
	struct trial trial = worst_of(course, true)->outcome;

	trial.rival = course->trial->rival;
	trial.misses_as_it_is = !trial.passes;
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

bool survival_judge(struct station *station, struct trial *trial,
		    const struct scenarios *scenarios, struct error *error)
{
	struct course course = { .station = station,
				 .trial = trial,
				 .deployment = trial_deployment(trial) };

	if (trial->original)
		course.longest = *trial->original;
	if (trial->busier_percent)
		raise_load(course.deployment, trial->busier_percent);

	/* A half shows the best case, in which nothing is lost. */
	if (trial->ideal != ROLES)
		json_object_del(course.deployment, "faults");
	if (trial->ideal != ROLES || trial->config || trial->busier_percent)
		scenarios = NULL;
	add_ordeals(&course, NULL);
	for (size_t i = 0; scenarios && i < scenarios->count; i++)
		if (scenarios->own[i].must_survive)
			add_ordeals(&course, &scenarios->own[i]);

	bool ok = run_course(&course, error);

	if (ok)
		*trial = outcome_of(&course);
	json_decref(course.deployment);
	free(course.ordeals.items);
	return ok || trial->config || trial->busier_percent;
}

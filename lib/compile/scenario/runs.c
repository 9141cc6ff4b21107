#include "compile/scenario/runs.h"

#include "base/alloc.h"
#include "compile/estimate/resolve.h"
#include "compile/scenario/peak_time.h"
#include "compile/scenario/usual.h"

/* Takes over a value, which then lives as long as the list. */
static json_t *keep(struct scenario_runs *runs, json_t *value)
{
	if (!runs->kept)
		runs->kept = json_array();
	json_array_append_new(runs->kept, alloc_checked(value));
	return value;
}

void scenario_runs_add(struct scenario_runs *runs, struct scenario_run run)
{
	if (run.left_out)
		run.left_out = json_string_value(
			keep(runs, json_string_nocheck(run.left_out)));
	runs->items = alloc_checked(
		realloc(runs->items, (runs->count + 1) * sizeof(run)));
	runs->items[runs->count++] = run;
}

enum trouble {
	TROUBLE_NONE,
	TROUBLE_INVALID, /* the configuration is refused */
	TROUBLE_START,	 /* it is valid, but its server would not start */
};

/* Compiles a configuration to see if it can run. If not, sets the error. */
static enum trouble find_trouble(const json_t *root,
				 struct compile_cache *cache,
				 struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena, .error = error };
	struct config config;
	struct role_set set = { 0 };
	struct engine_spec engine;
	enum trouble trouble = TROUBLE_INVALID;

	if (resolve_prediction(&config, &set, &arena, root, cache, &context)) {
		if (!role_set_check_fit(&set, error))
			trouble = TROUBLE_START;
		else if (role_set_lower(&set, &engine, error))
			trouble = TROUBLE_NONE;
	}
	arena_release(&arena);
	return trouble;
}

bool scenario_runs_check_base(const json_t *config, struct compile_cache *cache,
			      struct error *error)
{
	return find_trouble(config, cache, error) == TROUBLE_NONE;
}

/* What the runs of one base are planned from. */
struct planning {
	struct scenario_runs *runs;
	struct subject subject;
	json_t *settled; /* the base's configuration, with its defaults */
	struct compile_cache *cache;
};

/*
 * Appends the base's run under one scenario, or says why it is left out. If
 * error is not NULL, a configuration that is not valid fails instead.
 */
static bool add_run(struct planning *planning, struct scenario scenario,
		    struct error *error)
{
	scenario.changes =
		keep(planning->runs,
		     scenario_keeping_targets(&scenario, planning->subject.root,
					      planning->settled));

	struct scenario_run run = {
		.scenario = scenario,
		.config = scenario_apply(&scenario, planning->subject.root),
	};
	struct error why = { 0 };
	enum trouble trouble = find_trouble(run.config, planning->cache, &why);
	struct buffer reason = { 0 };

	if (trouble == TROUBLE_INVALID && error) {
		json_decref(run.config);
		*error = why;
		return scenario_blame(&scenario, error);
	}
	if (trouble != TROUBLE_NONE) {
		buffer_printf(&reason, "it would not start: %s%s%s", why.key,
			      *why.key ? ": " : "", why.message);
		json_decref(run.config);
		run.config = NULL;
		run.left_out = buffer_string(&reason);
	}
	scenario_runs_add(planning->runs, run);
	buffer_release(&reason);
	return true;
}

static void add_usual_run(struct planning *planning,
			  const struct usual_scenario *usual)
{
	struct scenario_runs *runs = planning->runs;
	struct suggested suggested = { .changes = keep(runs, json_object()) };
	const char *why_not = usual->suggest(&planning->subject, &suggested);
	struct scenario scenario = { .name = usual->name,
				     .kind = usual->kind,
				     .changes = suggested.changes };

	if (why_not) {
		if (!runs->inapplicable)
			runs->inapplicable = json_object();
		json_put(runs->inapplicable, usual->name, json_string(why_not));
		return;
	}
	if (*suggested.caveat)
		scenario.caveat = json_string_value(
			keep(runs, json_string(suggested.caveat)));
	add_run(planning, scenario, NULL);
}

/* A scenario of the user's replaces the usual one of the same name. */
static bool add_usual_runs(struct planning *planning,
			   const struct scenarios *scenarios,
			   struct error *error)
{
	struct subject *subject = &planning->subject;
	const struct traffic *traffic = &subject->set->config->traffic;

	if (!demand_of(&subject->means, traffic, planning->cache, error) ||
	    !peak_time(&subject->peak_seconds, traffic, planning->cache, error))
		return false;
	for (const struct usual_scenario *usual = usual_scenarios; usual->name;
	     usual++)
		if (scenarios_index(scenarios, usual->name) == scenarios->count)
			add_usual_run(planning, usual);
	return true;
}

bool scenario_runs_plan(struct scenario_runs *runs,
			const struct scenarios *scenarios, const json_t *config,
			bool strict, struct compile_cache *cache,
			struct error *error)
{
	if (!scenarios_asked(scenarios))
		return true;

	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena, .error = error };
	struct config base;
	struct role_set set = { 0 };
	struct planning planning = { .runs = runs,
				     .subject = { .root = config, .set = &set },
				     .cache = cache };
	bool ok = resolve_prediction(&base, &set, &arena, config, cache,
				     &context);

	if (ok)
		planning.settled = config_write(&base);
	for (size_t i = 0; ok && i < scenarios->count; i++)
		ok = add_run(&planning, scenarios->own[i],
			     strict ? error : NULL);
	if (ok && scenarios->usual)
		ok = add_usual_runs(&planning, scenarios, error);
	json_decref(planning.settled);
	arena_release(&arena);
	return ok;
}

void scenario_runs_release(struct scenario_runs *runs)
{
	for (size_t i = 0; i < runs->count; i++) {
		json_decref(runs->items[i].config);
		json_decref(runs->items[i].findings);
	}
	free(runs->items);
	json_decref(runs->inapplicable);
	json_decref(runs->kept);
	*runs = (struct scenario_runs){ 0 };
}

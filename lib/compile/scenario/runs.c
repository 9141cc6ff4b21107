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
	enum trouble trouble = TROUBLE_NONE;

	if (!resolve_prediction(&config, &set, &arena, root, cache, &context))
		trouble = TROUBLE_INVALID;
	else if (!role_set_check_fit(&set, error))
		trouble = TROUBLE_START;
	else if (!role_set_lower(&set, &engine, error))
		trouble = TROUBLE_INVALID;
	arena_release(&arena);
	return trouble;
}

bool scenario_runs_check_base(const json_t *config, struct compile_cache *cache,
			      struct error *error)
{
	return find_trouble(config, cache, error) == TROUBLE_NONE;
}

/*
 * Appends the run of a deployment under one scenario, or says why it is left
 * out. With `strict`, a configuration that is not valid is an error instead.
 */
static bool add_run(struct scenario_runs *runs, const struct scenario *scenario,
		    const json_t *base, bool strict,
		    struct compile_cache *cache, struct error *error)
{
	struct scenario_run run = { .scenario = *scenario,
				    .config = scenario_apply(scenario, base) };
	struct error why = { 0 };
	enum trouble trouble = find_trouble(run.config, cache, &why);
	struct buffer reason = { 0 };

	if (trouble != TROUBLE_NONE) {
		json_decref(run.config);
		run.config = NULL;
	}
	if (trouble == TROUBLE_INVALID && strict) {
		*error = why;
		return scenario_blame(scenario, error);
	}
	if (trouble != TROUBLE_NONE) {
		buffer_printf(&reason, "it would not start: %s%s%s", why.key,
			      *why.key ? ": " : "", why.message);
		run.left_out = buffer_string(&reason);
	}
	scenario_runs_add(runs, run);
	buffer_release(&reason);
	return true;
}

static void add_usual_run(struct scenario_runs *runs,
			  const struct usual_scenario *usual,
			  const struct subject *subject,
			  struct compile_cache *cache)
{
	struct suggested suggested = { .changes = keep(runs, json_object()) };
	const char *why_not = usual->suggest(subject, &suggested);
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
	add_run(runs, &scenario, subject->root, false, cache, NULL);
}

/* A scenario of the user's replaces the usual one of the same name. */
static bool add_usual_runs(struct scenario_runs *runs,
			   const struct scenarios *scenarios,
			   const json_t *root, struct compile_cache *cache,
			   struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena, .error = error };
	struct config config;
	struct role_set set = { 0 };
	struct subject subject = { .root = root, .set = &set };
	bool ok =
		resolve_prediction(&config, &set, &arena, root, cache,
				   &context) &&
		demand_of(&subject.means, &config.traffic, cache, error) &&
		peak_time(&subject.peak_seconds, &config.traffic, cache, error);

	for (const struct usual_scenario *usual = usual_scenarios;
	     ok && usual->name; usual++)
		if (scenarios_index(scenarios, usual->name) == scenarios->count)
			add_usual_run(runs, usual, &subject, cache);
	arena_release(&arena);
	return ok;
}

bool scenario_runs_plan(struct scenario_runs *runs,
			const struct scenarios *scenarios, const json_t *config,
			bool strict, struct compile_cache *cache,
			struct error *error)
{
	for (size_t i = 0; i < scenarios->count; i++)
		if (!add_run(runs, &scenarios->own[i], config, strict, cache,
			     error))
			return false;
	return !scenarios->usual ||
	       add_usual_runs(runs, scenarios, config, cache, error);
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

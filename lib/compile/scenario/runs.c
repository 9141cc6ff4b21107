#include "compile/scenario/runs.h"

#include "base/alloc.h"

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

bool scenario_runs_plan(struct scenario_runs *runs,
			const struct scenarios *scenarios, const json_t *config,
			bool strict, struct compile_cache *cache,
			struct error *error)
{
	(void)strict, (void)cache, (void)error;
	for (size_t i = 0; i < scenarios->count; i++)
		scenario_runs_add(
			runs, (struct scenario_run){
				      .scenario = scenarios->own[i],
				      .config = scenario_apply(
					      &scenarios->own[i], config) });
	return true;
}

void scenario_runs_release(struct scenario_runs *runs)
{
	for (size_t i = 0; i < runs->count; i++) {
		json_decref(runs->items[i].config);
		json_decref(runs->items[i].findings);
	}
	free(runs->items);
	json_decref(runs->kept);
	*runs = (struct scenario_runs){ 0 };
}

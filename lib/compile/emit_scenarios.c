#include "compile/emit_scenarios.h"

#include "compile/scenario/changes.h"
#include "record/spec.h"

static size_t count_runs(const struct base_runs *base)
{
	return base->runs ? base->runs->count : 0;
}

json_t *base_token(const struct base_runs *base)
{
	json_t *parts = json_pack("[O, o]", base->config,
				  json_string_nocheck(base->label));

	/* Shards differ in the runs that they size anew. */
	for (size_t i = 0; i < count_runs(base); i++) {
		const struct scenario_run *run = &base->runs->items[i];

		if (!run->resized)
			json_array_append_new(
				parts, json_pack("[s, O]", run->scenario.name,
						 run->scenario.changes));
	}

	json_t *token = spec_hash(parts);

	json_decref(parts);
	return token;
}

static json_t *kind_of(const struct scenario_run *run)
{
	return json_string(scenario_kind_names[run->scenario.kind]);
}

static json_t *left_out_entry(const struct scenario_run *run)
{
	json_t *entry = json_pack("{s:s*, s:o, s:o}", "scenario",
				  run->scenario.name, "kind", kind_of(run),
				  "reason", json_string_nocheck(run->left_out));

	if (run->resized)
		json_put(entry, "resized", json_true());
	return entry;
}

/* Returns the members that mark a spec as a base, and list its runs. */
static json_t *base_tie(const struct base_runs *base, json_t *token)
{
	json_t *member =
		json_pack("{s:O, s:s, s:[]}", "base", token, "kind",
			  scenario_kind_names[SCENARIO_NONE], "scenarios");

	for (size_t i = 0; i < count_runs(base); i++) {
		const struct scenario_run *run = &base->runs->items[i];

		if (!run->config)
			json_append_under(member, "left_out",
					  left_out_entry(run));
		else if (!run->resized)
			json_append_under(member, "scenarios",
					  json_string(run->scenario.name));
	}
	return json_pack("{s:o}", "what_if", member);
}

/* Returns the members that tie a run's spec to its base. */
static json_t *run_tie(const struct scenario_run *run, json_t *token)
{
	const struct scenario *scenario = &run->scenario;
	json_t *member =
		json_pack("{s:O, s:o}", "base", token, "kind", kind_of(run));

	if (run->resized)
		json_put(member, "resized", json_true());
	if (scenario->changes)
		json_put(member, "changes", changes_flatten(scenario->changes));
	if (scenario->caveat)
		json_put(member, "caveat", json_string(scenario->caveat));
	if (scenario->must_survive)
		json_put(member, "must_survive", json_true());
	return json_pack("{s:s*, s:o}", "scenario", scenario->name, "what_if",
			 member);
}

/* Takes over the tie. It and the findings may be NULL. */
static bool emit_tied(struct emitter *emitter, const json_t *config,
		      const char *label, json_t *findings, json_t *tie,
		      struct error *error)
{
	json_t *shared = emitter->search;

	emitter->search = shared ? json_copy(shared) : json_object();
	json_object_update(emitter->search, findings);
	emitter->tie = tie;

	bool ok = emit_prediction(emitter, config, label, error);

	json_decref(emitter->search);
	json_decref(tie);
	emitter->search = shared;
	emitter->tie = NULL;
	return ok;
}

/* The estimate is of a steady state, in which no worker is lost. */
static bool can_emit(struct emitter *emitter, const struct scenario_run *run)
{
	if (emitter->emit != EMIT_ESTIMATE ||
	    !json_at(run->scenario.changes, "faults"))
		return true;
	json_add_once(
		emitter->notes,
		json_sprintf("the scenario '%s' is left out: the estimate "
			     "does not cover faults",
			     run->scenario.name));
	return false;
}

static bool emit_run(struct emitter *emitter, const struct base_runs *base,
		     const struct scenario_run *run, json_t *token,
		     struct error *error)
{
	const char *name = run->scenario.name;
	struct buffer label = { 0 };

	buffer_printf(&label, "%s%s%s", base->label,
		      *base->label && name ? ", " : "", name ? name : "");

	/* Only runs that the user wrote add notes. All keep their warnings. */
	json_t *notes = emitter->notes;
	json_t *unheard = json_array();

	if (run->resized || run->scenario.kind != SCENARIO_OWN)
		emitter->notes = unheard;

	bool ok = emit_tied(emitter, run->config, buffer_string(&label),
			    run->findings, run_tie(run, token), error);

	emitter->notes = notes;
	json_decref(unheard);
	buffer_release(&label);
	if (!ok && name && error_status(error) == STATUS_BAD_INPUT)
		scenario_blame(&run->scenario, error);
	return ok;
}

bool emit_with_scenarios(struct emitter *emitter, const struct base_runs *base,
			 struct shard shard, struct error *error)
{
	bool tied = count_runs(base) && emit_covers_scenarios(emitter->emit);
	json_t *token = tied ? base_token(base) : NULL;
	int64_t place = 0;
	bool ok = shard.index > 0 ||
		  emit_tied(emitter, base->config, base->label, base->findings,
			    tied ? base_tie(base, token) : NULL, error);

	for (size_t i = 0; ok && tied && i < count_runs(base); i++) {
		const struct scenario_run *run = &base->runs->items[i];

		if (!run->config || !can_emit(emitter, run))
			continue;
		if (run->resized || ++place % shard.count == shard.index)
			ok = emit_run(emitter, base, run, token, error);
	}
	json_decref(token);
	return ok;
}

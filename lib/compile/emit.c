#include "compile/emit.h"

#include "compile/config/warning_note.h"
#include "compile/estimate/estimate_write.h"
#include "compile/estimate/resolve.h"
#include "compile/launch/api_write.h"
#include "compile/launch/launch.h"
#include "compile/role/layout.h"
#include "compile/role/provenance.h"
#include "compile/role/range_lookup.h"
#include "compile/space/bill.h"
#include "io/yaml.h"
#include "record/spec.h"
#include "record/what_if.h"

/* Returns the new "search" member of a spec, empty outside a search. */
static json_t *search_member(const struct emitter *emitter,
			     const struct role_set *set)
{
	if (!emitter->search)
		return json_object();

	json_t *member = json_copy(emitter->search);

	if (json_is_true(json_at(member, "constraints.whole_nodes")))
		json_put(member, "billed", fleet_bill_json(bill_of(set, true)));
	return member;
}

/* The engine stays the last member, so that readers can skip it. */
static void add_tie(json_t *spec, json_t *tie)
{
	json_t *engine = json_incref(json_at(spec, "engine"));

	json_object_del(spec, "engine");
	json_object_update(spec, tie);
	json_put(spec, "engine", engine);
}

static bool write_spec(struct emitter *emitter, struct role_set *set,
		       const struct field_context *context)
{
	struct error *error = context->error;
	struct engine_spec engine;
	struct error_ranges ranges;

	if (!role_set_lower(set, &engine, error) ||
	    !range_lookup(&ranges, set, error))
		return false;

	json_t *provenance = json_object();
	json_t *warnings = json_copy(emitter->warnings);

	warning_notes_copy(warnings, context->notes);
	api_warn(warnings, set);
	for (size_t i = 0; i < set->count; i++) {
		json_t *source = provenance_of(&set->roles[i]);
		json_t *state =
			memory_state_cache(&set->memories[i], &set->roles[i]);

		if (state)
			json_put(source, "state_cache", state);
		json_put(provenance, role_names[set->roles[i].kind], source);
		provenance_warn(warnings, &set->roles[i], &set->memories[i]);
	}

	if (engine.transfer && set->roles[0].kv_dtype != set->roles[1].kv_dtype)
		json_append_printf(
			warnings,
			"the prefill and decode workers have different KV "
			"types, which the engines cannot transfer between");

	json_t *spec = spec_new(
		role_set_config(set), search_member(emitter, set), provenance,
		&ranges, warnings, field_write(&engine_field, &engine));

	if (emitter->tie)
		add_tie(spec, emitter->tie);
	json_write_line(output_buffer(emitter->output), spec);
	json_decref(spec);
	return true;
}

static void write_config(struct emitter *emitter, const struct role_set *set)
{
	struct buffer *out = output_buffer(emitter->output);
	struct what_if tie = what_if_of(emitter->tie);
	json_t *values = role_set_config(set);

	if (emitter->count > 0)
		buffer_puts(out, "---\n");
	if (tie.scenario) {
		buffer_puts(out, "# scenario: ");
		json_write(out, json_at(emitter->tie, "scenario"), JSON_PYTHON);
		buffer_puts(out, "\n");
	}
	if (tie.resized)
		buffer_puts(out, "# sized anew\n");
	yaml_write(out, values);
	json_decref(values);
}

static void write_memory(struct output *output, const struct role_set *set)
{
	bool as_table = output_is_terminal(output);

	for (size_t i = 0; i < set->count; i++) {
		if (as_table && i > 0)
			buffer_puts(output_buffer(output), "\n");
		memory_report(output_buffer(output), &set->memories[i],
			      &set->roles[i], as_table);
	}
}

static bool write_estimate(struct emitter *emitter, struct role_set *set,
			   const char *label, struct error *error)
{
	const struct config *config = set->config;
	struct replica_model replica_models[ROLES];
	struct demand_means means;

	if (!config_check_backend(config, error) ||
	    !demand_of(&means, &config->traffic, emitter->cache, error))
		return false;

	struct proposal proposal = { .load = offered_load_of(&config->traffic,
							     &means),
				     .think_ms = means.think_ms,
				     .sla = config->evaluation.sla };

	for (size_t i = 0; i < set->count; i++) {
		struct role *role = &set->roles[i];

		if (!role_find_kernels(role, error) ||
		    !replica_model_build(&replica_models[i], role,
					 &set->memories[i], &means, error))
			return false;
		proposal.replica_models[role->kind] = &replica_models[i];
		proposal.replicas[role->kind] =
			(double)role->worker->parallelism.replicas;
	}

	json_t *line =
		estimate_line(&proposal,
			      emitter->ttft_bound ? ESTIMATE_TTFT_BOUNDED
						  : ESTIMATE_RATE_MATCHED,
			      label);

	if (output_is_terminal(emitter->output)) {
		estimate_add_row(&emitter->estimates, line);
	} else {
		json_object_update(line, emitter->tie);
		json_put(line, "config", role_set_config(set));
		json_write_line(output_buffer(emitter->output), line);
	}
	json_decref(line);
	return true;
}

static bool write_roles(struct emitter *emitter, struct role_set *set,
			const char *label, const struct field_context *context)
{
	struct buffer *out = output_buffer(emitter->output);
	struct error *error = context->error;

	switch (emitter->emit) {
	case EMIT_CONFIG:
		write_config(emitter, set);
		return true;
	case EMIT_MEMORY:
		write_memory(emitter->output, set);
		return true;
	case EMIT_ESTIMATE:
		return write_estimate(emitter, set, label, error);
	case EMIT_LAUNCH:
		return launch_write(out, set, emitter->notes, error);
	case EMIT_KUBERNETES:
		return launch_write_kubernetes(out, set, emitter->notes, error);
	default:
		return write_spec(emitter, set, context);
	}
}

/* The account of memory is still written, and the command fails afterwards. */
static void defer_misfit(struct emitter *emitter, struct error *error)
{
	emitter->misfit = *error;
	emitter->misfit.kind = ERROR_FAILED;
	*error = (struct error){ 0 };
}

/*
 * Takes a set that began zeroed and failed to resolve. If it stopped at a role
 * whose model cannot be divided, this reports that role and those before it.
 * Otherwise it returns false, and the error stands.
 */
static bool write_undivided(struct emitter *emitter, const struct role_set *set,
			    struct error *error)
{
	const struct role *role = &set->roles[set->count];

	if (set->count == ROLES || !role->layout.tensor ||
	    layout_divides_model(role))
		return false;
	write_memory(emitter->output, set);
	memory_report_undivided(output_buffer(emitter->output), role, error,
				output_is_terminal(emitter->output));
	defer_misfit(emitter, error);
	return true;
}

static bool resolve_and_write(struct emitter *emitter, const json_t *root,
			      const char *label,
			      const struct field_context *context)
{
	struct error *error = context->error;
	struct config config;
	struct role_set set = { 0 };

	if (!resolve_prediction(&config, &set, context->arena, root,
				emitter->cache, context))
		return emitter->emit == EMIT_MEMORY &&
		       write_undivided(emitter, &set, error);
	config.optimizer = NULL;
	if (!role_set_check_fit(&set, error)) {
		if (emitter->emit != EMIT_MEMORY)
			return false;
		defer_misfit(emitter, error);
	}
	return write_roles(emitter, &set, label, context);
}

bool emit_prediction(struct emitter *emitter, const json_t *root,
		     const char *label, struct error *error)
{
	json_t *notes = json_array();
	struct field_context context = { .arena = &emitter->arena,
					 .notes = notes,
					 .error = error };
	bool ok = resolve_and_write(emitter, root, label, &context);

	for (size_t i = 0; i < json_array_size(notes); i++)
		json_add_once(emitter->notes,
			      json_incref(json_array_get(notes, i)));
	json_decref(notes);
	arena_reset(&emitter->arena);
	emitter->count++;
	return ok;
}

void emitter_take_back(struct emitter *emitter)
{
	struct buffer *out = output_buffer(emitter->output);

	text_table_finish(&emitter->estimates, out, "");
	emitter->estimates = (struct text_table){ 0 };
	out->length = 0;
	emitter->count = 0;
}

void emitter_finish(struct emitter *emitter)
{
	text_table_finish(&emitter->estimates, output_buffer(emitter->output),
			  "");
	arena_release(&emitter->arena);
}

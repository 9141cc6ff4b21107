/* This file writes one deployment for aisim-compile, and its scenarios. */
#include "compile/compilation.h"
#include "compile/search/resize.h"

static const char search_hint[] =
	"add a section such as optimization: {target: throughput_per_gpu}";

/* Refuses the option and the section that only a search has a use for. */
static bool check_no_search(const struct compile_options *options,
			    const json_t *root, struct error *error)
{
	static const char message[] = "applies only to a search";

	if (options->explain)
		error_option(error, "--explain", message);
	else if (json_at(root, "optimizer") && options->emit != EMIT_ESTIMATE)
		error_key(error, "optimizer", message);
	else
		return true;
	return error_hint(error, "%s", search_hint);
}

/* Tells the user of each scenario that gets no run, and why. */
static void note_left_out(struct compilation *compilation,
			  const struct scenario_runs *runs)
{
	struct buffer text = { 0 };
	const char *name;
	json_t *why;

	json_object_foreach(runs->inapplicable, name, why)
		buffer_printf(&text, "%s%s (%s)", text.length ? ", " : "", name,
			      json_string_value(why));
	if (text.length)
		json_append_printf(compilation->emitter.notes,
				   "--what-if does not try %s",
				   buffer_string(&text));
	for (size_t i = 0; i < runs->count; i++) {
		const struct scenario_run *run = &runs->items[i];

		if (run->config || run->resized)
			continue;
		text.length = 0;
		buffer_printf(&text, "the scenario '%s' is left out, as %s",
			      run->scenario.name, run->left_out);
		if (run->scenario.kind == SCENARIO_OWN)
			compilation_warn(compilation, buffer_string(&text));
		else
			json_append_printf(compilation->emitter.notes, "%s",
					   buffer_string(&text));
	}
	buffer_release(&text);
}

/* A merge of a prediction's shards tells by these lines that it has all. */
static void close_shard(struct compilation *compilation,
			const struct base_runs *base)
{
	struct search_tally tally = { .replayed = UNSET };
	json_t *token = base_token(base);

	compilation_close(compilation, json_string_value(token), &tally);
	json_decref(token);
}

static bool write_with_scenarios(struct compilation *compilation,
				 const json_t *config)
{
	struct emitter *emitter = &compilation->emitter;
	struct error *error = compilation->error;
	struct scenario_runs runs = { 0 };
	struct base_runs base = { .config = config,
				  .label = "",
				  .findings = json_object(),
				  .runs = &runs };
	bool ok = scenario_runs_check_base(config, emitter->cache, error) &&
		  scenario_runs_plan(&runs, &compilation->scenarios, config,
				     true, emitter->cache, error);

	if (ok && compilation->scenarios.usual && emitter->emit == EMIT_SPEC &&
	    compilation->shard.index == 0)
		ok = resize_prediction(&runs, config, base.findings,
				       compilation->threads, emitter->cache,
				       error);
	if (ok)
		note_left_out(compilation, &runs);
	ok = ok &&
	     emit_with_scenarios(emitter, &base, compilation->shard, error);
	if (ok && compilation->shard.count > 1)
		close_shard(compilation, &base);
	json_decref(base.findings);
	scenario_runs_release(&runs);
	return ok;
}

static bool write_as_it_is(struct compilation *compilation,
			   const json_t *config)
{
	struct emitter *emitter = &compilation->emitter;

	if (compilation->scenarios.count)
		json_append_printf(emitter->notes,
				   "this is the deployment as it is: --emit "
				   "config writes one for each scenario");
	return scenarios_check_keys(&compilation->scenarios, config,
				    emitter->cache, compilation->error) &&
	       emit_prediction(emitter, config, "", compilation->error);
}

bool compile_prediction(struct compilation *compilation,
			const struct compile_options *options,
			const json_t *root, const struct field_context *context)
{
	struct field_context without_notes = { .arena = context->arena,
					       .error = context->error };
	bool runs_scenarios = scenarios_asked(&compilation->scenarios) &&
			      emit_covers_scenarios(compilation->emitter.emit);
	struct optimizer optimizer;

	if (options->shard && !runs_scenarios) {
		error_option(context->error, "--shard",
			     "applies only to a search, or to the runs of "
			     "scenarios");
		return error_hint(context->error, "%s", search_hint);
	}
	if (!check_no_search(options, root, context->error) ||
	    !optimizer_read(&optimizer, root, &without_notes))
		return false;
	compilation->emitter.ttft_bound = optimizer.ttft_bound;

	json_t *config = alloc_checked(json_deep_copy(root));

	json_object_del(config, "scenarios");
	if (runs_scenarios)
		config_repeat_traces(json_at(config, "traffic.source"));

	bool ok = runs_scenarios ? write_with_scenarios(compilation, config)
				 : write_as_it_is(compilation, config);

	json_decref(config);
	return ok;
}

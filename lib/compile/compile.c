#include "compile/compile.h"

#include <string.h>

#include "base/thread_pool.h"
#include "compile/config/warning_note.h"
#include "compile/emit_scenarios.h"
#include "compile/launch/launch.h"
#include "compile/search/resize.h"
#include "compile/space/compared.h"
#include "compile/space/legality.h"

enum {
	SHARDS_MAX = 1000000,
	THREADS_MAX = 256, /* a search has no use for more */
};

struct compilation {
	struct emitter emitter;
	struct scenarios scenarios;
	struct shard shard;
	size_t threads;
	struct error *error;
};

static const struct shard unsplit = { .index = 0, .count = 1 };

static bool read_shard(struct shard *shard, const char *text,
		       struct error *error)
{
	char *end = NULL;

	*shard = unsplit;
	if (!text)
		return true;
	if (!text[strspn(text, "0123456789/")] && *text != '/') {
		shard->index = strtoll(text, &end, 10);
		shard->count = 0;
		if (*end == '/')
			shard->count = strtoll(end + 1, &end, 10);
	}
	if (end && !*end && shard->index < shard->count &&
	    shard->count <= SHARDS_MAX)
		return true;
	error_option(
		error, "--shard",
		"expected I/N with I from 0 to N - 1 and N up to %d, got '%s'",
		SHARDS_MAX, text);
	return error_hint(error, "for example, 0/8 is the first of eight");
}

static bool read_threads(size_t *threads, const char *text, struct error *error)
{
	*threads = thread_pool_cores();
	if (text && !cli_read_count("--jobs", text, threads, error))
		return false;
	if (*threads > THREADS_MAX)
		*threads = THREADS_MAX;
	return true;
}

static bool take_candidate(void *context, const json_t *config,
			   const char *label, json_t *findings,
			   const struct scenario_runs *runs)
{
	struct compilation *compilation = context;
	struct base_runs base = { .config = config,
				  .label = label,
				  .findings = findings,
				  .runs = runs };

	return emit_with_scenarios(&compilation->emitter, &base, unsplit,
				   compilation->error);
}

static void take_warning(void *context, const char *text)
{
	struct emitter *emitter = &((struct compilation *)context)->emitter;

	json_append_printf(emitter->notes, "%s", text);
	json_append_printf(emitter->warnings, "%s", text);
}

/* Writes a deployment that a search is compared with, and its scenarios. */
static bool write_one_compared(struct compilation *compilation,
			       const struct search_job *job,
			       const json_t *config, const char *path)
{
	struct emitter *emitter = &compilation->emitter;
	struct scenario_runs runs = { 0 };
	struct base_runs base = { .config = config,
				  .label = path,
				  .runs = &runs };
	bool ok =
		search_compared_runs(job, config, &runs, compilation->error) &&
		emit_with_scenarios(emitter, &base, unsplit,
				    compilation->error);

	scenario_runs_release(&runs);
	return ok;
}

/*
 * Writes the deployments of optimization.compare, under the search's traffic.
 * With dry_run it only checks them, as every shard but the first does.
 */
static bool write_compared(struct compilation *compilation,
			   const struct search_job *job, bool dry_run)
{
	const struct search_file *search = job->search;
	struct emitter *emitter = &compilation->emitter;
	bool ok = true;

	for (size_t i = 0; ok && i < search->goal.compare.count; i++) {
		const char *path = search->goal.compare.items[i];
		json_t *config = compared_config(search, path, emitter->cache,
						 compilation->error);

		json_put(emitter->search, "compared", json_string(path));
		ok = config && (dry_run || write_one_compared(compilation, job,
							      config, path));
		json_object_del(emitter->search, "compared");
		json_decref(config);
	}
	return ok;
}

/* Returns the "search" member of each spec: the search's id, goal and shard. */
static json_t *search_member(const struct search_file *search,
			     struct shard shard)
{
	json_t *member = json_pack("{s:s}", "id", search->id);
	struct goal goal = search->goal;

	goal.hardware = NULL;
	json_object_update_new(
		member, field_write(&(struct field){ .type = FIELD_SECTION,
						     .fields = goal_fields },
				    &goal));
	json_object_del(member, "compare");
	json_put(member, "shard",
		 json_pack("{s:I, s:I}", "index", (json_int_t)shard.index,
			   "count", (json_int_t)shard.count));
	return member;
}

/*
 * Every shard skips the same candidates, so only the first reports them. The
 * shard's own line comes last, which shows a reader that the shard is whole.
 */
static void write_closing(struct compilation *compilation, const char *id,
			  const struct search_tally *tally)
{
	struct buffer *out = output_buffer(compilation->emitter.output);
	struct shard shard = compilation->shard;

	for (size_t i = 0; !shard.index && i < json_array_size(tally->skipped);
	     i++)
		json_write_line(out, json_array_get(tally->skipped, i));
	if (shard.count == 1 && compilation->emitter.emit != EMIT_SPEC)
		return;

	json_t *line = json_pack("{s:s, s:s, s:I, s:I, s:I}", "type", "shard",
				 "search", id, "index", (json_int_t)shard.index,
				 "count", (json_int_t)shard.count, "candidates",
				 (json_int_t)compilation->emitter.count);

	if (tally->replayed != UNSET) {
		json_put(line, "replayed", json_integer(tally->replayed));
		json_put(line, "ruled_out", json_integer(tally->ruled_out));
	}
	if (tally->timed_out)
		json_put(line, "timed_out", json_true());
	json_write_line(out, line);
	json_decref(line);
}

/* Quotes the last reason, as its candidates passed the most tests. */
static void fail_for_none_legal(const json_t *skipped, struct error *error)
{
	const json_t *last =
		json_array_get(skipped, json_array_size(skipped) - 1);

	error_fail(error, "no candidate is legal; for example, %s: %s",
		   json_text_at(last, "reason"), json_text_at(last, "example"));
	error_hint(error, "--explain lists them all");
}

/* Skipped and shard lines go only into a stream of JSON lines. */
static bool writes_json_lines(const struct emitter *emitter)
{
	if (emitter->emit == EMIT_SPEC)
		return true;
	return emitter->emit != EMIT_CONFIG &&
	       !output_is_terminal(emitter->output);
}

/* Finds a mistake in a scenario before the search spends any time. */
static bool check_scenarios(const struct compilation *compilation,
			    const struct search_file *search)
{
	if (!compilation->scenarios.count || !search->count)
		return true;

	json_t *first =
		legality_config(&search->spaces[0], &(struct candidate){ 0 });

	json_object_del(first, "scenarios");

	bool ok = scenarios_check_keys(&compilation->scenarios, first,
				       compilation->error);

	json_decref(first);
	return ok;
}

static bool run_search(struct compilation *compilation,
		       const struct compile_options *options,
		       const struct search_file *search,
		       struct search_tally *tally,
		       const struct field_context *context)
{
	struct emitter *emitter = &compilation->emitter;
	struct search_job job = {
		.search = search,
		.scenarios = &compilation->scenarios,
		.cache = emitter->cache,
		.shard = compilation->shard,
		.threads = compilation->threads,
		.explain = options->explain ? stderr : NULL,
		.labels = emitter->emit == EMIT_ESTIMATE,
		.replays = emitter->emit == EMIT_SPEC ||
			   emitter->emit == EMIT_CONFIG,
		.sink = { .take = take_candidate,
			  .warn = take_warning,
			  .context = compilation },
	};

	emitter->search = search_member(search, job.shard);
	emitter->ttft_bound = search->optimizer.ttft_bound;

	bool ok = write_compared(compilation, &job, job.shard.index > 0);

	/* Each candidate's run is as long as a steady verdict needs. */
	json_put(emitter->search, "grown", json_true());
	ok = ok && search_run(&job, tally, context);

	json_decref(emitter->search);
	return ok;
}

static enum compile_result compile_search(struct compilation *compilation,
					  const struct compile_options *options,
					  const json_t *root,
					  const struct field_context *context)
{
	struct emitter *emitter = &compilation->emitter;
	struct search_file search;

	if (emitter->emit == EMIT_LAUNCH || emitter->emit == EMIT_KUBERNETES) {
		error_option(context->error, "--emit",
			     "%s starts one deployment, and this is a search",
			     emitter->emit == EMIT_LAUNCH ? "launch"
							  : "kubernetes");
		error_hint(context->error,
			   "rank it with aisim-score --save DIR, and "
			   "launch DIR/recommendations/0001.yaml");
		return COMPILE_FAILED;
	}

	struct search_tally tally = { .skipped = json_array() };
	bool ok = search_file_read(&search, root, emitter->cache, context) &&
		  check_scenarios(compilation, &search) &&
		  run_search(compilation, options, &search, &tally, context);

	if (ok && writes_json_lines(emitter))
		write_closing(compilation, search.id, &tally);

	enum compile_result result = ok ? COMPILE_DONE : COMPILE_FAILED;

	if (ok && !tally.legal) {
		fail_for_none_legal(tally.skipped, context->error);
		result = COMPILE_INFEASIBLE;
	}
	json_decref(tally.skipped);
	search_file_release(&search);
	return result;
}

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
			take_warning(compilation, buffer_string(&text));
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

	write_closing(compilation, json_string_value(token), &tally);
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
	if (ok && compilation->shard.count > 1 && writes_json_lines(emitter))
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
				    compilation->error) &&
	       emit_prediction(emitter, config, "", compilation->error);
}

static bool compile_prediction(struct compilation *compilation,
			       const struct compile_options *options,
			       const json_t *root,
			       const struct field_context *context)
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

	json_t *config = json_copy((json_t *)root);

	json_object_del(config, "scenarios");

	bool ok = runs_scenarios ? write_with_scenarios(compilation, config)
				 : write_as_it_is(compilation, config);

	json_decref(config);
	return ok;
}

static bool read_scenarios(struct scenarios *scenarios,
			   const struct compile_options *options,
			   const json_t *root, struct error *error)
{
	if (!scenarios_read(scenarios, root, error))
		return false;
	scenarios->usual = options->what_if;
	if (!options->what_if ||
	    emit_covers_scenarios((enum emit)options->emit))
		return true;
	error_option(error, "--what-if",
		     "goes only with --emit spec, config or estimate");
	return error_hint(error, "to deploy a lever, give its keys with --set");
}

/*
 * An option's fault, or a failure that names no key, has no line in the file.
 */
static bool blames_document(const struct error *error)
{
	if (error->kind == ERROR_USAGE)
		return false;
	return *error->key || error_status(error) == STATUS_BAD_INPUT;
}

static enum compile_result compile_document(
	struct compilation *compilation, const struct compile_options *options,
	const struct document *document, const struct field_context *context)
{
	const struct error *misfit = &compilation->emitter.misfit;
	const json_t *root = document->root;
	enum compile_result result = COMPILE_FAILED;

	if (!read_scenarios(&compilation->scenarios, options, root,
			    context->error))
		result = COMPILE_FAILED;
	else if (is_search(root))
		result = compile_search(compilation, options, root, context);
	else if (compile_prediction(compilation, options, root, context))
		result = COMPILE_DONE;
	if (result == COMPILE_DONE && misfit->kind != ERROR_NONE) {
		*context->error = *misfit;
		result = COMPILE_INFEASIBLE;
	}
	if (result != COMPILE_DONE && blames_document(context->error))
		document_locate(document, context->error);
	return result;
}

enum compile_result compile(const struct compile_options *options,
			    struct output *output, json_t *notes,
			    struct error *error)
{
	struct compile_cache cache = { 0 };
	struct field_context context = { .arena = &cache.arena,
					 .notes = notes,
					 .error = error };
	struct compilation compilation = {
		.emitter = { .emit = (enum emit)options->emit,
			     .output = output,
			     .cache = &cache,
			     .notes = notes,
			     .warnings = json_array() },
		.error = error,
	};
	struct document document;
	enum compile_result result = COMPILE_FAILED;

	if (launch_open(&document, options->path, &options->launches,
			&options->settings, notes, error) &&
	    read_shard(&compilation.shard, options->shard, error) &&
	    read_threads(&compilation.threads, options->jobs, error)) {
		warning_notes_copy(compilation.emitter.warnings, notes);
		result = compile_document(&compilation, options, &document,
					  &context);
	}
	json_decref(compilation.emitter.warnings);
	emitter_finish(&compilation.emitter);
	output_flush_locked(output);
	document_release(&document);
	compile_cache_release(&cache);
	return result;
}

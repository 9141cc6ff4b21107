/* This file runs a search for aisim-compile, and writes what it chooses. */
#include "compile/compilation.h"
#include "compile/space/compared.h"
#include "compile/space/legality.h"

static bool take_candidate(void *context, const json_t *config,
			   const char *label, json_t *findings,
			   const struct scenario_runs *runs)
{
	struct compilation *compilation = context;
	struct base_runs base = { .config = config,
				  .label = label,
				  .findings = findings,
				  .runs = runs };

	return emit_with_scenarios(&compilation->emitter, &base, SHARD_WHOLE,
				   compilation->error);
}

/*
 * A screened search has few candidates, and holds them back until it can no
 * longer fail. Any other may have millions, so each is sent as it comes.
 */
static bool send_candidate(void *context, const json_t *config,
			   const char *label, json_t *findings,
			   const struct scenario_runs *runs)
{
	struct compilation *compilation = context;
	struct output *output = compilation->emitter.output;

	if (!take_candidate(context, config, label, findings, runs))
		return false;
	output_flush_locked(output);
	compilation->has_sent = true;
	return output_check(output, compilation->error);
}

static void take_warning(void *context, const char *text)
{
	compilation_warn(context, text);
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
		emit_with_scenarios(emitter, &base, SHARD_WHOLE,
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
	bool ok = !search->goal.compare.count ||
		  search_preview(job, compilation->error);

	for (size_t i = 0; ok && i < search->goal.compare.count; i++) {
		const char *path = search->goal.compare.items[i];
		json_t *shared = emitter->warnings;

		emitter->warnings = json_copy(shared);

		json_t *config =
			compared_config(search, path, emitter->cache,
					emitter->warnings, compilation->error);

		json_put(emitter->search, "compared", json_string(path));
		ok = config && (dry_run || write_one_compared(compilation, job,
							      config, path));
		json_object_del(emitter->search, "compared");
		json_decref(config);
		json_decref(emitter->warnings);
		emitter->warnings = shared;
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

/* Quotes the last reason, as its candidates passed the most tests. */
static void fail_for_none_legal(const json_t *skipped, struct error *error)
{
	const json_t *last =
		json_array_get(skipped, json_array_size(skipped) - 1);

	error_fail(error, "no candidate is legal; for example, %s: %s",
		   json_text_at(last, "reason"), json_text_at(last, "example"));
	error_hint(error, "--explain lists them all");
}

/* Finds a mistake in a scenario before the search spends any time. */
static bool check_scenarios(const struct compilation *compilation,
			    const struct search_file *search)
{
	if (!compilation->scenarios.count || !search->count)
		return true;

	json_t *first =
		legality_config(&search->spaces[0], &(struct candidate){ 0 });
	bool ok = scenarios_check_keys(&compilation->scenarios, first,
				       compilation->emitter.cache,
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

	if (search->optimizer.algorithm == ALGORITHM_EXHAUSTIVE ||
	    search->optimizer.algorithm == ALGORITHM_RANDOM)
		job.sink.take = send_candidate;
	emitter->search = search_member(search, job.shard);
	emitter->ttft_bound = search->optimizer.ttft_bound;

	bool ok = write_compared(compilation, &job, job.shard.index > 0);

	/* Each candidate's run is as long as a steady verdict needs. */
	json_put(emitter->search, "grown", json_true());
	ok = ok && search_run(&job, tally, context);

	json_decref(emitter->search);
	return ok;
}

enum compile_result compile_search(struct compilation *compilation,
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

	/* A deployment is compared only with candidates. */
	if (ok && !tally.legal)
		emitter_take_back(emitter);
	if (ok)
		compilation_close(compilation, search.id, &tally);
	else
		compilation_abort(compilation, search.id);

	enum compile_result result = ok ? COMPILE_DONE : COMPILE_FAILED;

	if (ok && !tally.legal) {
		fail_for_none_legal(tally.skipped, context->error);
		result = COMPILE_INFEASIBLE;
	}
	json_decref(tally.skipped);
	search_file_release(&search);
	return result;
}

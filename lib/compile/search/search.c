#include "compile/search/search.h"

#include "compile/search/contest.h"
#include "compile/space/drafts.h"

/* So many candidates wait together to have their lengths found. */
enum {
	QUEUE_MAX = 256
};

/* Finds the lengths and the slack of the queued candidates, and writes them. */
static bool flush_queue(struct run *run, bool is_last)
{
	return run_examine_queue(run, 0) && run_write_queue(run, is_last);
}

/* Returns whether a listed candidate must be replayed before it is written. */
static bool needs_trial(const struct run *run,
			const struct role_plan *role_plan)
{
	const struct variant *load = role_plan->variants[SCOPE_LOAD];

	return run->job->replays &&
	       (load->grows || load->elastic || load->has_slack ||
		scenarios_asked(run->job->scenarios) ||
		json_at(run->job->search->spaces[0].base, "faults") ||
		space_varies(&run->job->search->spaces[0], "faults"));
}

/* Writes the shard's part of the candidates that it is shown. */
static bool list_candidate(void *context, size_t space,
			   const struct role_plan *role_plan,
			   const struct candidate *candidate, int64_t count)
{
	struct run *run = context;
	struct shard shard = run->job->shard;
	struct trial trial = { .space = &run->job->search->spaces[space],
			       .candidate = *candidate,
			       .ideal = ROLES };

	(void)count;
	if (run->listed++ % shard.count != shard.index)
		return true;
	if (run->listed > shard.count && lab_is_out_of_time(run->lab)) {
		if (!run->tally->timed_out)
			run_note_timeout(run);
		return false;
	}
	if (!needs_trial(run, role_plan))
		return flush_queue(run, false) &&
		       run_write_trial(run, &trial,
				       &(struct scenario_runs){ 0 });
	if (run->queue.count == QUEUE_MAX && !flush_queue(run, false))
		return false;
	VECTOR_PUSH(run->queue, trial);
	return true;
}

/* Writes the whole of a walk, or a random sample. wanted may be UNSET. */
static bool list_candidates(struct run *run, struct walk *walk, int64_t wanted)
{
	struct visitor visitor = { .visit = list_candidate, .context = run };
	bool ok = wanted == UNSET
			  ? walk_all(walk, visitor)
			  : walk_randomly(walk, visitor, wanted, run->notes);

	if (!ok && run->error->kind != ERROR_NONE)
		return false;
	return flush_queue(run, true);
}

static bool find_families(struct run *run)
{
	const struct search_sink *sink = &run->job->sink;
	struct progress progress = { 0 };

	if (!run->job->explain)
		progress = progress_start("aisim-compile: settings checked");

	bool ok = families_find(&run->families, &run->walk, &progress,
				run->notes);

	progress_clear(&progress);
	if (run->families.is_sample)
		sink->warn(sink->context,
			   "the search is too large to cover whole, so it "
			   "starts from a random sample; narrow its domains to "
			   "cover it");
	return ok;
}

/* A search with no more candidates than it may write just writes them all. */
static bool list_all_again(struct run *run)
{
	json_t *skipped = json_array();
	struct walk walk;

	walk_start(&walk, run->job->search, run->job->cache, NULL, run->error);

	bool ok = list_candidates(run, &walk, UNSET);

	walk_finish(&walk, skipped);
	json_decref(skipped);
	return ok;
}

/* An exact capacity takes seconds, too long to find one for every router. */
static bool is_cheap_to_list(const struct run *run)
{
	const struct search_file *search = run->job->search;

	if (run->walk.legal > run_max_trials(run, USUAL_FINALISTS))
		return false;
	for (size_t i = 0; run->families.has_capacity && i < search->count; i++)
		if (search->spaces[i].tries_routers)
			return false;
	return true;
}

static bool choose(struct run *run)
{
	int algorithm = run->job->search->optimizer.algorithm;

	if (algorithm == ALGORITHM_EXHAUSTIVE)
		return walk_preview(&run->walk) &&
		       list_candidates(run, &run->walk, UNSET);
	if (algorithm == ALGORITHM_RANDOM)
		return walk_preview(&run->walk) &&
		       list_candidates(
			       run, &run->walk,
			       run_max_trials(run, USUAL_RANDOM_TRIALS));
	if (!find_families(run))
		return false;
	if (!run->families.is_sample && is_cheap_to_list(run))
		return list_all_again(run);
	return families_arrange(&run->families, run->error) &&
	       contests_hold(run);
}

static void warn_of_acceptance(const struct search_job *job)
{
	int64_t drafts = drafts_assumed(&job->search->spaces[0]);
	struct buffer text = { 0 };

	if (!drafts)
		return;
	buffer_printf(&text,
		      "the acceptance is taken to be that of %lld drafts, the "
		      "most in the search; "
		      "if it was measured with fewer, set "
		      "engine.speculation.acceptance_drafts",
		      (long long)drafts);
	job->sink.warn(job->sink.context, buffer_string(&text));
	buffer_release(&text);
}

static struct bench bench_of(const struct search_job *job, struct lab *lab,
			     struct progress *progress)
{
	return (struct bench){ .search = job->search,
			       .scenarios = job->scenarios,
			       .cache = job->cache,
			       .lab = lab,
			       .progress = progress };
}

bool search_preview(const struct search_job *job, struct error *error)
{
	json_t *skipped = json_array();
	struct walk walk;

	walk_start(&walk, job->search, job->cache, NULL, error);

	bool ok = walk_preview(&walk);

	walk_finish(&walk, skipped);
	json_decref(skipped);
	return ok;
}

bool search_compared_runs(const struct search_job *job, const json_t *config,
			  struct scenario_runs *runs, struct error *error)
{
	struct progress silent = { 0 };
	struct bench bench = bench_of(
		job, lab_new(job->search, job->cache, job->threads), &silent);
	bool ok = outcomes_of_deployment(&bench, config, runs, error);

	lab_free(bench.lab);
	return ok;
}

bool search_run(const struct search_job *job, struct search_tally *tally,
		const struct field_context *context)
{
	struct run run = { .job = job,
			   .tally = tally,
			   .notes = context->notes,
			   .error = context->error,
			   .lab = lab_new(job->search, job->cache,
					  job->threads) };

	run.examiner = (struct examiner){ .goal = &job->search->goal,
					  .lab = run.lab,
					  .progress = &run.progress };
	run.outcomes.bench = bench_of(job, run.lab, &run.progress);
	lab_require(run.lab, job->scenarios);
	tally->replayed = tally->ruled_out = UNSET;
	if (!job->explain)
		run.progress = progress_start("aisim-compile: replays");
	warn_of_acceptance(job);
	walk_start(&run.walk, job->search, job->cache, job->explain, run.error);

	bool ok = choose(&run);

	tally->legal = run.walk.legal;
	families_release(&run.families);
	walk_finish(&run.walk, tally->skipped);
	lab_free(run.lab);
	free(run.queue.items);
	return ok;
}

#include "compile/search/search.h"

#include <string.h>

#include "compile/search/finalists.h"
#include "compile/search/outcomes.h"
#include "compile/search/screen.h"
#include "compile/search/slack.h"
#include "compile/space/drafts.h"
#include "compile/space/walk.h"

/* What optimizer.max_trials is where it is unset. */
static const int64_t usual_finalists = 36;
static const int64_t usual_random_trials = 320;

/* So many candidates wait together to have their lengths found. */
enum {
	QUEUE_MAX = 256
};

/* One place in so many may go to the cheapest fleet on another type of GPU. */
enum {
	PLACES_PER_GPU_TYPE = 6
};

struct run {
	const struct search_job *job;
	struct search_tally *tally;
	json_t *notes;
	struct error *error;
	struct walk walk;
	struct lab *lab;
	struct progress progress; /* of replays */
	struct families families;
	struct examiner examiner;
	struct outcomes outcomes;
	bool has_advised;

	int64_t listed; /* candidates, those of other shards included */
	VECTOR(struct trial) queue; /* of candidates to write */
};

static int64_t max_trials(const struct run *run, int64_t usual)
{
	int64_t given = run->job->search->optimizer.max_trials;

	return given == UNSET ? usual : given;
}

static bool write_trial(struct run *run, const struct trial *trial,
			const struct scenario_runs *runs)
{
	const struct search_sink *sink = &run->job->sink;
	json_t *config = trial_config(trial);
	json_t *findings = slack_findings(trial);
	struct buffer label = { 0 };

	/* Only a trial can fit faults to its fleet, and only a replay has any.
	 */
	if (!trial->done)
		json_object_del(config, "faults");
	if (run->job->labels)
		space_describe(&label, trial->space, &trial->candidate);

	bool ok = sink->take(sink->context, config, buffer_string(&label),
			     findings, runs);

	json_decref(findings);
	json_decref(config);
	buffer_release(&label);
	return ok;
}

static void note_timeout(struct run *run)
{
	const struct search_sink *sink = &run->job->sink;

	run->tally->timed_out = true;
	sink->warn(sink->context, "optimizer.max_seconds ended the search "
				  "early, so a better candidate may exist");
}

/* Examines the queued trials from this one on, having run those not yet done.
 */
static bool examine_queue(struct run *run, size_t first)
{
	struct trial_batch all = { 0 }, fresh = { 0 };

	for (size_t i = first; i < run->queue.count; i++) {
		VECTOR_PUSH(all, &run->queue.items[i]);
		if (!run->queue.items[i].done)
			VECTOR_PUSH(fresh, &run->queue.items[i]);
	}

	bool ok = lab_run(run->lab, &fresh, &run->progress, run->error) &&
		  slack_examine(&run->examiner, &all, run->error);

	progress_clear(&run->progress);
	free(all.items);
	free(fresh.items);
	return ok;
}

static void advise(struct run *run)
{
	const struct search_sink *sink = &run->job->sink;
	struct buffer advice = { 0 };

	if (run->job->shard.count > 1)
		buffer_puts(&advice, "in one shard, ");

	size_t opening = advice.length;

	outcomes_advise(&run->outcomes, &advice);
	if (advice.length > opening && !run->has_advised) {
		sink->warn(sink->context, buffer_string(&advice));
		run->has_advised = true;
	}
	buffer_release(&advice);
}

/* Writes the queued trials with their scenarios. is_last: no more will come. */
static bool write_queue(struct run *run, bool is_last)
{
	size_t count = run->queue.count;
	struct scenario_runs *runs = xcalloc(count + 1, sizeof(*runs));
	struct bar bar = { .goal = &run->job->search->goal,
			   .widest = &run->examiner.widest };
	struct trial_batch all = { 0 };

	for (size_t i = 0; i < count; i++)
		VECTOR_PUSH(all, &run->queue.items[i]);

	bool ok = outcomes_find(&run->outcomes, &bar, &all, runs, run->error);

	progress_clear(&run->progress);
	if (ok && is_last)
		advise(run);
	for (size_t i = 0; i < count; i++) {
		if (ok && all.items[i]->done)
			ok = write_trial(run, all.items[i], &runs[i]);
		else if (ok && !run->tally->timed_out)
			note_timeout(run);
		scenario_runs_release(&runs[i]);
	}
	run->queue.count = 0;
	free(all.items);
	free(runs);
	return ok;
}

/* Finds the lengths and the slack of the queued candidates, and writes them. */
static bool flush_queue(struct run *run, bool is_last)
{
	return examine_queue(run, 0) && write_queue(run, is_last);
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
			note_timeout(run);
		return false;
	}
	if (!needs_trial(run, role_plan))
		return flush_queue(run, false) &&
		       write_trial(run, &trial, &(struct scenario_runs){ 0 });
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

/* Families that compete with each other, most promising first. */
struct contest {
	/* What they share, where contests are divided by it. */
	struct pixel_budget pixels;
	const char *gpu_type;

	VECTOR(struct family *) families;
};

struct contests {
	struct contest *items;
	size_t count, capacity;
};

static struct pixel_budget pixel_budget_of(const struct family *family)
{
	json_t *config =
		space_config(family->terrain->legality->space, &family->usual);
	struct pixel_budget pixels = features_pixel_budget(config);

	json_decref(config);
	return pixels;
}

/*
 * Returns the GPU of a family's first role. The cache holds each such name
 * once, so its address identifies it.
 */
static const char *gpu_type_of(const struct family *family)
{
	size_t role = 0;

	while (!family->plan.variants[role])
		role++;
	return family->plan.variants[role]->worker.hardware;
}

static void join_contest(struct contests *contests, struct family *family,
			 struct pixel_budget pixels)
{
	size_t i = 0;

	while (i < contests->count &&
	       pixel_budget_compare(contests->items[i].pixels, pixels) != 0)
		i++;
	if (i == contests->count)
		VECTOR_PUSH(*contests, (struct contest){ .pixels = pixels });
	VECTOR_PUSH(contests->items[i].families, family);
}

static void contests_release(struct contests *contests)
{
	for (size_t i = 0; i < contests->count; i++)
		free(contests->items[i].families.items);
	free(contests->items);
}

/* Shards take the families in turn, so that each has some promising ones. */
static struct contests contests_of(const struct run *run, bool by_pixels)
{
	struct shard shard = run->job->shard;
	struct contests contests = { 0 };

	for (size_t i = (size_t)shard.index; i < run->families.list.count;
	     i += (size_t)shard.count) {
		struct family *family = run->families.list.items[i];
		struct pixel_budget pixels = { 0 };

		if (by_pixels)
			pixels = pixel_budget_of(family);
		join_contest(&contests, family, pixels);
	}
	return contests;
}

static struct screen screen_of(struct run *run, const struct contest *contest)
{
	return (struct screen){ .families = contest->families.items,
				.family_count = contest->families.count,
				.lab = run->lab,
				.progress = &run->progress,
				.bar.goal = &run->job->search->goal };
}

static void close_screen(struct run *run, struct screen *screen)
{
	progress_clear(&run->progress);
	if (screen->timed_out && !run->tally->timed_out)
		note_timeout(run);
	screen_release(screen);
	families_forget_fleets(&run->families);
}

/* Returns a trial of the same candidate, for examine_queue() to run. */
static struct trial unrun(const struct trial *trial)
{
	return (struct trial){ .space = trial->space,
			       .candidate = trial->candidate,
			       .ideal = ROLES,
			       .brief = trial->sketched,
			       .is_owed = trial->sketched };
}

/*
 * Queues so many finalists of a contest, at most. If one qualifies, it sets
 * *winning_type to the best one's type of GPU.
 */
static bool queue_finalists(struct run *run, const struct contest *contest,
			    size_t places, const char **winning_type)
{
	struct screen screen = screen_of(run, contest);
	bool ok = screen_run(&screen, run->error);
	struct trials finalists =
		finalists_of(&screen.fleets, &screen.bar, places);
	int64_t legal = 0;

	for (size_t i = 0; i < contest->families.count; i++)
		legal += contest->families.items[i]->legal;
	if (screen.bar.best)
		*winning_type = gpu_type_of(screen.bar.best->fleet->family);
	run->tally->replayed += screen.replayed;
	run->tally->ruled_out += max64(0, legal - screen.replayed);
	for (size_t i = 0; i < finalists.count; i++) {
		const struct trial *trial = finalists.items[i];

		VECTOR_PUSH(run->queue,
			    trial->sketched ? unrun(trial) : *trial);
	}
	free(finalists.items);
	close_screen(run, &screen);
	return ok;
}

/* Returns a candidate's place in the queue, where it is added if it is new. */
static size_t place_in_queue(struct run *run, const struct trial *trial)
{
	for (size_t i = 0; i < run->queue.count; i++)
		if (trial_is_of_same_candidate(&run->queue.items[i], trial))
			return i;
	VECTOR_PUSH(run->queue, unrun(trial));
	return run->queue.count - 1;
}

/*
 * Searches again, under whatever the lab has been told meanwhile, and sets
 * *place to where the best is in the queue, or to SIZE_MAX if none qualifies.
 * Scenarios to survive make each search several times as long, so this one is
 * then hasty.
 */
static bool queue_other_best(struct run *run, const struct contest *contest,
			     size_t *place)
{
	struct screen screen = screen_of(run, contest);

	screen.bar.best_only = true;
	screen.hasty = run->job->search->goal.constraints.survive.count > 0;

	bool ok = screen_run(&screen, run->error);

	*place = SIZE_MAX;
	if (screen.bar.best)
		*place = place_in_queue(run, screen.bar.best);
	close_screen(run, &screen);
	return ok;
}

/*
 * The candidate that would win if it had nothing to survive shows what
 * surviving costs. It comes second, and the last finalist makes room for it.
 */
static bool add_unconstrained(struct run *run, const struct contest *contest,
			      size_t places)
{
	size_t finalists = run->queue.count;

	if (!run->job->search->goal.constraints.survive.count)
		return true;
	lab_require(run->lab, NULL);

	size_t place;
	bool ok = queue_other_best(run, contest, &place);

	lab_require(run->lab, run->job->scenarios);
	if (ok && place == finalists && finalists > 1) {
		struct trial *queue = run->queue.items;
		struct trial added = queue[finalists];

		memmove(queue + 2, queue + 1, (finalists - 1) * sizeof(*queue));
		queue[1] = added;
		if (finalists == places)
			run->queue.count = finalists;
	}
	return ok;
}

/*
 * Finds the best on slowed servers, and examines it. Sets *refuted if it then
 * misses, as it is or at its slow end. It stays in the queue if it holds there.
 */
static bool queue_slowed_best(struct run *run, const struct contest *contest,
			      bool leniently, bool *refuted)
{
	size_t finalists = run->queue.count, place;

	lab_slow_down(run->lab, &run->examiner.leader.range_class, leniently);

	bool ok = queue_other_best(run, contest, &place);

	lab_slow_down(run->lab, NULL, false);
	*refuted = false;
	if (!ok || place == SIZE_MAX)
		return ok;
	if (!examine_queue(run, finalists))
		return false;

	const struct trial *best = &run->queue.items[place];

	if (!best->slow_end.holds) {
		*refuted = best->slow_end.percent || !best->passes;
		run->queue.count = finalists;
	}
	return true;
}

/*
 * A lenient search spares the longest runs, but its best may not hold at the
 * length at which it is written. Only then is a strict one needed. A robust
 * candidate that is no finalist takes the last place, but not the first.
 */
static bool add_robust(struct run *run, const struct contest *contest,
		       size_t places)
{
	size_t finalists = run->queue.count;
	bool refuted;

	if (!queue_slowed_best(run, contest, true, &refuted) ||
	    (refuted && !queue_slowed_best(run, contest, false, &refuted)))
		return false;
	if (run->queue.count > finalists && finalists == places && places > 1) {
		run->queue.items[finalists - 1] = run->queue.items[finalists];
		run->queue.count = finalists;
	}
	return true;
}

/* Divides a contest by type of GPU. Only so many promising types are kept. */
static struct contests contests_by_gpu_type(const struct contest *contest,
					    size_t most)
{
	struct contests types = { 0 };

	for (size_t i = 0; i < contest->families.count; i++) {
		struct family *family = contest->families.items[i];
		const char *type = gpu_type_of(family);
		size_t k = 0;

		while (k < types.count && types.items[k].gpu_type != type)
			k++;
		if (k == most)
			continue;
		if (k == types.count)
			VECTOR_PUSH(types,
				    (struct contest){ .gpu_type = type });
		VECTOR_PUSH(types.items[k].families, family);
	}
	return types;
}

/*
 * Fleets that cost more than the winner are hardly tuned, so those on another
 * type of GPU would look worse than they are. This searches each such type
 * alone, but for the winner's, and queues its cheapest fleet.
 */
static bool add_gpu_types(struct run *run, const struct contests *types,
			  const char *winning_type, size_t places)
{
	size_t finalists = run->queue.count, unused;

	for (size_t i = 0;
	     i < types->count && run->queue.count < finalists + places; i++)
		if (types->items[i].gpu_type != winning_type &&
		    !queue_other_best(run, &types->items[i], &unused))
			return false;
	return examine_queue(run, finalists);
}

/* Queues the finalists of one contest, with their slack. */
static bool queue_contest(struct run *run, const struct contest *contest,
			  size_t places, const char **winning_type)
{
	if (!queue_finalists(run, contest, places, winning_type) ||
	    !add_unconstrained(run, contest, places) || !examine_queue(run, 0))
		return false;
	if (run->queue.count && slack_wants_robust(&run->examiner))
		return add_robust(run, contest, places);
	return true;
}

/* Finds the best of one contest, and writes them. */
static bool screen_contest(struct run *run, const struct contest *contest,
			   size_t places)
{
	bool seeks_least =
		target_seeks_least((enum target)run->job->search->goal.target);
	size_t spare = seeks_least ? places / PLACES_PER_GPU_TYPE : 0;
	struct contests types = contests_by_gpu_type(contest, spare + 1);
	size_t others = types.count ? types.count - 1 : 0;
	const char *winning_type = NULL;
	bool ok = queue_contest(run, contest, places - others, &winning_type);

	if (ok && others && winning_type)
		ok = add_gpu_types(run, &types, winning_type, others);
	contests_release(&types);
	return ok && write_queue(run, true);
}

/*
 * The smallest pixel budget would rule out all the others, and hide what they
 * cost. So each budget is searched apart, if each can have a finalist.
 */
static bool screen_families(struct run *run)
{
	size_t places = (size_t)max_trials(run, usual_finalists);
	struct contests contests = contests_of(run, true);
	bool ok = true;

	if (contests.count > places) {
		contests_release(&contests);
		contests = contests_of(run, false);
	}
	run->tally->replayed = run->tally->ruled_out = 0;
	for (size_t i = 0; ok && i < contests.count; i++)
		ok = screen_contest(run, &contests.items[i],
				    places / contests.count);
	contests_release(&contests);
	return ok;
}

/* An exact capacity takes seconds, too long to find one for every router. */
static bool is_cheap_to_list(const struct run *run)
{
	const struct search_file *search = run->job->search;

	if (run->walk.legal > max_trials(run, usual_finalists))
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
		       list_candidates(run, &run->walk,
				       max_trials(run, usual_random_trials));
	if (!find_families(run))
		return false;
	if (!run->families.is_sample && is_cheap_to_list(run))
		return list_all_again(run);
	return families_arrange(&run->families, run->error) &&
	       screen_families(run);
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

#include "compile/search/contest.h"

#include <string.h>

#include "compile/search/finalists.h"
#include "compile/search/screen.h"

/* One place in so many may go to the cheapest fleet on another type of GPU. */
enum {
	PLACES_PER_GPU_TYPE = 6
};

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
		run_note_timeout(run);
	screen_release(screen);
	families_forget_fleets(&run->families);
}

/* Returns a trial of the same candidate, for run_examine_queue() to run. */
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
	if (!run_examine_queue(run, finalists))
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
	return run_examine_queue(run, finalists);
}

/* Queues the finalists of one contest, with their slack. */
static bool queue_contest(struct run *run, const struct contest *contest,
			  size_t places, const char **winning_type)
{
	if (!queue_finalists(run, contest, places, winning_type) ||
	    !add_unconstrained(run, contest, places) ||
	    !run_examine_queue(run, 0))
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
	return ok && run_write_queue(run, true);
}

/*
 * The smallest pixel budget would rule out all the others, and hide what they
 * cost. So each budget is searched apart, if each can have a finalist.
 */
bool contests_hold(struct run *run)
{
	size_t places = (size_t)run_max_trials(run, USUAL_FINALISTS);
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

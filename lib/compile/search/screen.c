#include "compile/search/screen.h"

#include "compile/search/explore.h"
#include "compile/search/leaders.h"

enum {
	/*
	 * How many families take part in a round. Early rounds are narrow, as
	 * a good bar spares the later families most of their work.
	 */
	FIRST_WIDTH = 6,
	WIDTH_MAX = 256,
	ROUNDS_PER_WIDENING = 2,
};

/* Runners-up may add this share to the search's replays, and so many more. */
static const double runner_up_share = 0.2;
static const int64_t runner_up_replays = 40;

struct rounds {
	struct screen *screen;
	struct tuner tuner;
	struct explorer *explorers; /* one for each family */
	struct fleets busy;	    /* those that are being tuned */
	struct trials history;	    /* all trials but those of halves */
	struct buffer best;	    /* describes the best, for the progress */
	size_t count;
	bool bar_fell; /* so fleets that were ruled out may be open again */
};

static void start_tuning(struct rounds *rounds, struct task task)
{
	struct fleet *fleet = task.fleet;

	if (fleet_is_busy(fleet))
		return;
	if (fleet->wanted == DEPTH_NONE && fleet->family->ideal == ROLES)
		VECTOR_PUSH(rounds->screen->fleets, fleet);
	fleet->wanted = task.depth;
	fleet->until_it_qualifies = task.until_it_qualifies;
	VECTOR_PUSH(rounds->busy, fleet);
}

static void describe_best(struct rounds *rounds)
{
	const struct trial *best = rounds->screen->bar.best;

	if (!best || !rounds->screen->progress->label)
		return;

	json_t *config = trial_config(best);

	rounds->best.length = 0;
	buffer_puts(&rounds->best, "; best: ");
	fleet_describe(&rounds->best, config);
	rounds->screen->progress->detail = buffer_string(&rounds->best);
	json_decref(config);
}

static void raise_bar(struct rounds *rounds, const struct trial *trial)
{
	struct bar *bar = &rounds->screen->bar;

	if (bar_add(bar, trial))
		return;
	rounds->bar_fell = true;
	bar_reset(bar);
	for (size_t i = 0; i < rounds->history.count; i++)
		bar_add(bar, rounds->history.items[i]);
}

static void record_trial(struct rounds *rounds, const struct trial *trial)
{
	VECTOR_PUSH(rounds->history, trial);
	raise_bar(rounds, trial);
}

/*
 * Longer runs can overturn a closed load's pass, but never raise its score. So
 * they are made only for a trial that the search would otherwise rely on.
 */
static bool must_confirm(const struct bar *bar, const struct trial *trial)
{
	if (!trial->done || !trial->unconfirmed)
		return false;
	if (!trial->passes || bar_may_widen(bar))
		return true;
	if (bar->front.count && bar_is_cleared(bar, &trial->figures, 0))
		return true;
	if (bar->best_only && bar->best &&
	    bar_compare(bar, trial, bar->best) >= 0)
		return false;
	return fleet_best(trial->fleet, bar) == trial;
}

/* A trial that misses on confirming may make another its fleet's best. */
static bool confirm_batch(struct rounds *rounds)
{
	struct screen *screen = rounds->screen;
	const struct trial_batch *batch = &rounds->tuner.batch;
	struct trial_batch due = { 0 };
	bool ok = true;

	do {
		due.count = 0;
		for (size_t i = 0; i < batch->count; i++)
			if (must_confirm(&screen->bar, batch->items[i]))
				VECTOR_PUSH(due, batch->items[i]);
		for (size_t i = 0; i < due.count; i++) {
			due.items[i]->may_defer = false;
			due.items[i]->is_owed = true;
		}
		ok = lab_run(screen->lab, &due, screen->progress,
			     rounds->tuner.error);
		for (size_t i = 0; ok && i < due.count; i++)
			raise_bar(rounds, due.items[i]);
	} while (ok && due.count);
	free(due.items);
	return ok;
}

/* Takes one step in the tuning of each busy fleet. */
static bool run_round(struct rounds *rounds)
{
	struct screen *screen = rounds->screen;
	struct trial_batch *batch = &rounds->tuner.batch;
	size_t kept = 0;

	batch->count = 0;
	for (size_t i = 0; i < rounds->busy.count; i++) {
		struct fleet *fleet = rounds->busy.items[i];

		if (!tuning_step(&rounds->tuner, fleet))
			return false;
		if (fleet_is_busy(fleet))
			rounds->busy.items[kept++] = fleet;
	}
	rounds->busy.count = kept;
	if (!lab_run(screen->lab, batch, screen->progress, rounds->tuner.error))
		return false;
	for (size_t i = 0; i < batch->count; i++) {
		const struct trial *trial = batch->items[i];

		if (!trial->done) {
			screen->timed_out = true;
		} else if (trial->ideal == ROLES) {
			screen->replayed += trial->brief;
			record_trial(rounds, trial);
		}
	}
	if (!confirm_batch(rounds))
		return false;
	rounds->count++;
	describe_best(rounds);
	return true;
}

static size_t width_of(const struct rounds *rounds)
{
	size_t width = FIRST_WIDTH + rounds->count / ROUNDS_PER_WIDENING;

	return width < WIDTH_MAX ? width : WIDTH_MAX;
}

/* Gives work to the most promising families that have any left. */
static void assign_work(struct rounds *rounds)
{
	const struct screen *screen = rounds->screen;
	size_t width = width_of(rounds);

	for (size_t i = 0;
	     i < screen->family_count && rounds->busy.count < width; i++) {
		struct task task =
			explorer_next(&rounds->explorers[i], &screen->bar);

		if (task.fleet)
			start_tuning(rounds, task);
	}
}

/* Explores until no family has work, or there have been so many replays. */
static bool explore(struct rounds *rounds, enum quest quest, int64_t replays)
{
	struct screen *screen = rounds->screen;
	bool ok = true;

	for (size_t i = 0; i < screen->family_count; i++)
		rounds->explorers[i] =
			(struct explorer){ .family = screen->families[i],
					   .quest = quest,
					   .climbs = screen->hasty,
					   .tries_seed = i < 2 * FIRST_WIDTH };
	while (ok && !screen->timed_out) {
		if (screen->replayed < replays)
			assign_work(rounds);
		if (!rounds->busy.count)
			break;
		ok = run_round(rounds);
	}
	for (size_t i = 0; i < screen->family_count; i++)
		explorer_release(&rounds->explorers[i]);
	return ok;
}

static bool refine(struct rounds *rounds)
{
	struct screen *screen = rounds->screen;

	while (!screen->timed_out) {
		struct tasks tasks =
			leaders_tasks(&screen->fleets, &screen->bar);

		for (size_t i = 0; i < tasks.count; i++)
			start_tuning(rounds, tasks.items[i]);
		free(tasks.items);
		if (!rounds->busy.count)
			break;
		while (rounds->busy.count && !screen->timed_out)
			if (!run_round(rounds))
				return false;
	}
	return true;
}

/*
 * Returns the place in its fleet's list of the family's stopped trial that had
 * served the most requests whole, or NULL if none was ahead of the widest.
 */
static const struct trial **widest_stopped(const struct family *family,
					   const struct bar *bar)
{
	const struct trial **found = NULL;
	double most = bar->widest->whole_share;

	for (size_t i = 0; i < family->fleets.count; i++) {
		const struct trials *trials = &family->fleets.items[i]->trials;

		for (size_t k = 0; k < trials->count; k++) {
			const struct trial *trial = trials->items[k];

			if (trial->stopped && trial->whole_share > most) {
				found = &trials->items[k];
				most = trial->whole_share;
			}
		}
	}
	return found;
}

/*
 * Even a candidate that misses sets the share of requests that all must serve
 * whole, but a stopped run does not show its share. So while a higher one is
 * possible, this finishes the likeliest stopped run of each family.
 */
static bool widen(struct rounds *rounds)
{
	struct screen *screen = rounds->screen;

	for (size_t i = 0; i < screen->family_count && !screen->timed_out &&
			   bar_may_widen(&screen->bar);
	     i++) {
		const struct trial **place =
			widest_stopped(screen->families[i], &screen->bar);

		if (!place)
			continue;

		struct trial *again =
			arena_copy(&screen->arena, *place, sizeof(**place));
		struct trial_batch batch = { .items = &again, .count = 1 };

		again->to_the_end = true;
		again->fingerprint = 0;
		if (!lab_run(screen->lab, &batch, screen->progress,
			     rounds->tuner.error))
			return false;
		if (again->done) {
			*place = again;
			record_trial(rounds, again);
		} else {
			screen->timed_out = true;
		}
	}
	return true;
}

/* Under a new standard a fleet has another best trial, to be tuned from. */
static void restart_tuning(const struct fleets *fleets)
{
	for (size_t i = 0; i < fleets->count; i++) {
		struct fleet *fleet = fleets->items[i];

		fleet->depth = fleet->wanted = DEPTH_GLANCE;
	}
}

static bool run_rounds(struct rounds *rounds)
{
	struct screen *screen = rounds->screen;

	if (screen->hasty)
		return explore(rounds, QUEST_BEST, INT64_MAX);
	do {
		restart_tuning(&screen->fleets);
		rounds->bar_fell = false;
		if (!explore(rounds, QUEST_BEST, INT64_MAX) ||
		    !refine(rounds) || !widen(rounds))
			return false;
	} while (rounds->bar_fell && !screen->timed_out);
	if (!screen->bar.best || screen->bar.best_only ||
	    !target_seeks_least((enum target)screen->bar.goal->target))
		return true;

	/* A crowd at the best price leaves few places for dearer fleets. */
	double share = bar_is_crowded(&screen->bar) ? 0 : runner_up_share;

	return explore(rounds, QUEST_RUNNERS_UP,
		       runner_up_replays +
			       llround((1 + share) * (double)screen->replayed));
}

bool screen_run(struct screen *screen, struct error *error)
{
	struct rounds rounds = {
		.screen = screen,
		.tuner = { .bar = &screen->bar,
			   .arena = &screen->arena,
			   .error = error },
		.explorers = xcalloc(screen->family_count + 1,
				     sizeof(struct explorer)),
	};
	bool ok = run_rounds(&rounds);

	screen->progress->detail = NULL;
	free(rounds.tuner.batch.items);
	free(rounds.explorers);
	free(rounds.busy.items);
	free(rounds.history.items);
	buffer_release(&rounds.best);
	return ok;
}

void screen_release(struct screen *screen)
{
	bar_release(&screen->bar);
	free(screen->fleets.items);
	arena_release(&screen->arena);
}

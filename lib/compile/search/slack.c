#include "compile/search/slack.h"

/* Slack is found in whole per cent. The first guess doubles up to the most. */
enum {
	FIRST_PERCENT = 25,
	MOST_PERCENT = 400
};

/* Headroom is found in steps of so many per cent, up to the most. */
enum {
	HEADROOM_STEP = 5,
	MOST_HEADROOM = 100,
	HEADROOM_STEPS = MOST_HEADROOM / HEADROOM_STEP
};

/* A search for the most slowness, or load, at which a trial passes. */
struct bisection {
	int64_t passes,
		misses; /* the most that passed; the least that missed */
	int64_t tried;	/* the amount that the probe is run at */
	struct trial probe;
};

/* A trial to be sorted exactly as aisim-score will sort its report. */
struct entry {
	const struct bar *bar;
	struct lab *lab;
	struct trial *trial;
};

static int best_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return bar_compare_exactly(a->bar, a->lab, a->trial, b->trial);
}

/* Returns whether an entry ranks before a copy that the examiner holds. */
static bool beats(struct entry entry, struct trial *held)
{
	struct entry other = entry;

	other.trial = held;
	return !held->done || best_first(&entry, &other) < 0;
}

/* Returns the trial that replays another once, as it is written, but slowed. */
static struct trial probe_of(const struct trial *trial, int64_t percent)
{
	return (struct trial){ .space = trial->space,
			       .candidate = trial->candidate,
			       .ideal = ROLES,
			       .original = trial,
			       .slower_percent = percent };
}

static bool is_open(const struct bisection *bisection)
{
	return bisection->misses - bisection->passes > 1;
}

/* The outcome at the slow end is one step of the bisection already. */
static struct bisection slack_bisection(const struct trial *trial)
{
	struct bisection slack = { .misses = MOST_PERCENT + 1 };

	if (trial->slow_end.percent && trial->slow_end.holds)
		slack.passes = min64(trial->slow_end.percent, MOST_PERCENT);
	else if (trial->slow_end.percent)
		slack.misses = min64(trial->slow_end.percent, slack.misses);
	return slack;
}

static void aim_at_slack(struct bisection *slack, const struct trial *trial)
{
	slack->tried = (slack->passes + slack->misses) / 2;
	if (slack->misses > MOST_PERCENT)
		slack->tried = min64(max64(2 * slack->passes, FIRST_PERCENT),
				     MOST_PERCENT);
	slack->probe = probe_of(trial, slack->tried);
}

static void aim_at_headroom(struct bisection *headroom,
			    const struct trial *trial)
{
	headroom->tried = (headroom->passes + headroom->misses) / 2;
	headroom->probe = probe_of(trial, 0);
	headroom->probe.busier_percent = headroom->tried * HEADROOM_STEP;
}

/* Narrows an open bisection by its probe. Returns false if that did not run. */
static bool narrow(struct bisection *bisection)
{
	if (!is_open(bisection) || !bisection->probe.done)
		return false;
	if (bisection->probe.passes)
		bisection->passes = bisection->tried;
	else
		bisection->misses = bisection->tried;
	return true;
}

/* Finds the headroom, and perhaps the slack, side by side on two threads. */
static bool find_margins(struct examiner *examiner, struct trial *trial,
			 bool with_slack, struct error *error)
{
	struct bisection slack = { 0 };
	struct bisection headroom = { .misses = HEADROOM_STEPS + 1 };
	bool goes_on = true;

	if (with_slack)
		slack = slack_bisection(trial);
	while (goes_on) {
		struct trial *probes[2];
		struct trial_batch batch = { .items = probes };

		aim_at_slack(&slack, trial);
		aim_at_headroom(&headroom, trial);
		if (is_open(&slack))
			probes[batch.count++] = &slack.probe;
		if (is_open(&headroom))
			probes[batch.count++] = &headroom.probe;
		if (!lab_run(examiner->lab, &batch, examiner->progress, error))
			return false;
		goes_on = narrow(&slack);
		if (narrow(&headroom))
			goes_on = true;
	}
	if (with_slack && !is_open(&slack)) {
		trial->has_slack = true;
		trial->slack_percent = slack.passes;
	}
	if (!is_open(&headroom)) {
		trial->has_headroom = true;
		trial->headroom_percent = headroom.passes * HEADROOM_STEP;
	}
	return true;
}

bool slack_find_headroom(struct examiner *examiner, struct trial *trial,
			 struct error *error)
{
	return find_margins(examiner, trial, false, error);
}

/* Replays these at their slow ends, and notes the first that is robust. */
static bool try_slow_ends(struct examiner *examiner,
			  const struct entry *entries, size_t count,
			  bool *found, struct error *error)
{
	struct trial *probes = xcalloc(count, sizeof(*probes));
	struct trial_batch batch = { 0 };

	for (size_t i = 0; i < count; i++) {
		probes[i] = probe_of(entries[i].trial, SLOW_END);
		VECTOR_PUSH(batch, &probes[i]);
	}

	bool ok = lab_run(examiner->lab, &batch, examiner->progress, error);

	for (size_t i = 0; ok && !*found && i < count; i++) {
		struct trial *trial = entries[i].trial;

		trial->slow_end = probes[i].slow_end;
		if (trial->slow_end.holds) {
			examiner->robust = *trial;
			*found = true;
		}
	}
	free(batch.items);
	free(probes);
	return ok;
}

/* The batches grow, so that threads are used and few replays are wasted. */
static bool find_robust(struct examiner *examiner, const struct entry *entries,
			size_t count, struct error *error)
{
	bool found = false;

	for (size_t done = 0; !found && done < count;) {
		size_t more = (size_t)min64(max64(2, (int64_t)done / 2),
					    (int64_t)(count - done));

		if (!try_slow_ends(examiner, entries + done, more, &found,
				   error))
			return false;
		done += more;
	}
	return true;
}

static void find_widest(struct trial *widest, const struct trial_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct trial *trial = batch->items[i];

		if (trial->done && !trial->stopped &&
		    (!widest->done || trial->whole_share > widest->whole_share))
			*widest = *trial;
	}
}

bool slack_examine(struct examiner *examiner, const struct trial_batch *batch,
		   struct error *error)
{
	struct bar bar = { .goal = examiner->goal,
			   .widest = &examiner->widest };
	VECTOR(struct entry) entries = { 0 };

	find_widest(&examiner->widest, batch);
	for (size_t i = 0; i < batch->count; i++) {
		struct entry entry = { .bar = &bar,
				       .lab = examiner->lab,
				       .trial = batch->items[i] };

		if (entry.trial->done && entry.trial->can_miss &&
		    bar_distance(&bar, entry.trial) == 0 &&
		    beats(entry, &examiner->robust))
			VECTOR_PUSH(entries, entry);
	}
	if (!entries.count)
		return true;
	qsort(entries.items, entries.count, sizeof(*entries.items), best_first);

	struct entry best = entries.items[0];
	bool ok = find_robust(examiner, entries.items, entries.count, error);

	if (ok && beats(best, &examiner->leader)) {
		ok = find_margins(examiner, best.trial, true, error);
		examiner->leader = *best.trial;
	}
	free(entries.items);
	return ok;
}

bool slack_wants_robust(const struct examiner *examiner)
{
	enum target target = (enum target)examiner->goal->target;

	if (!examiner->leader.slow_end.percent)
		return false;
	return !examiner->robust.done ||
	       target_score(target, &examiner->robust.figures) <
		       target_score(target, &examiner->leader.figures);
}

json_t *slack_findings(const struct trial *trial)
{
	json_t *findings = json_object();

	if (trial->has_slack)
		json_put(findings, "slack",
			 json_pack("{s:I, s:b}", "percent",
				   (json_int_t)trial->slack_percent, "or_more",
				   trial->slack_percent == MOST_PERCENT));
	if (trial->has_headroom)
		json_put(findings, "headroom",
			 json_pack("{s:I, s:b}", "percent",
				   (json_int_t)trial->headroom_percent,
				   "or_more",
				   trial->headroom_percent == MOST_HEADROOM));
	if (trial->slow_end.percent)
		json_put(findings, "slow_end",
			 json_pack("{s:I, s:b}", "percent",
				   (json_int_t)trial->slow_end.percent, "holds",
				   trial->slow_end.holds));
	return findings;
}

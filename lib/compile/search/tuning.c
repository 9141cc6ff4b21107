#include "compile/search/tuning.h"

#include <string.h>

enum {
	/*
	 * A knob is tried at about this many positions, and then next to them.
	 */
	SURVEYED_POSITIONS = 4,
	POLISHED_POSITIONS = 16,

	SETTLED_MAX = 4, /* trials of one fleet that are run at full length */
	COMBINATIONS_MAX = 64, /* around one best trial */
	TRIALS_MAX = 256,      /* a polish goes no further */
};

/* A survey goes round the knobs again if it gained more than this share. */
static const double notable_gain = 0.05;

/* A position is combined with others if it is within these of the best. */
static const double combined_score_gap = 0.05;
static const double combined_distance_gap = 0.3;

/* Among waiting clients, no budget of tokens mends a TTFT this far out. */
static const double hopeless_distance = 2;

/* A miss this far out is more than a long wait or a retry could hide. */
static const double doomed_distance = 1.5;

/* Scores that differ by less than this share are as good as the same. */
static const double negligible_gap = 0.0005;

/* What other knobs might take off a mean latency. */
static const double latency_gain = 0.1;

/* One step of tuning, from the fleet's best trial. */
struct step_plan {
	struct tuner *tuner;
	struct fleet *fleet;
	const struct knobs *knobs;
	const struct trial *best;
	size_t added; /* trials */
	bool failed;
};

const struct trial *fleet_best(const struct fleet *fleet, const struct bar *bar)
{
	const struct trial *best = NULL;

	for (size_t i = 0; i < fleet->trials.count; i++) {
		const struct trial *trial = fleet->trials.items[i];

		if (trial->done && (!best || bar_compare(bar, trial, best) < 0))
			best = trial;
	}
	return best;
}

static const struct trial *rival_of(const struct fleet *fleet,
				    const struct bar *bar)
{
	const struct knobs *knobs = &fleet->family->terrain->knobs;

	if (fleet->family->ideal != ROLES || fleet->size.elastic)
		return NULL;
	for (size_t i = 0; i < knobs->count; i++)
		if (knobs->items[i].kind == KNOB_CORES)
			return NULL;
	return bar_rival(bar, fleet->size.bill);
}

bool fleet_is_outclassed(const struct fleet *fleet, const struct bar *bar)
{
	const struct trial *rival = rival_of(fleet, bar);
	const struct trial *best = rival ? fleet_best(fleet, bar) : NULL;

	return best && trial_is_slower(best, rival, latency_gain);
}

static const struct trial *find_trial(const struct fleet *fleet,
				      const struct candidate *candidate)
{
	for (size_t i = 0; i < fleet->trials.count; i++)
		if (memcmp(fleet->trials.items[i]->candidate.points,
			   candidate->points, sizeof(candidate->points)) == 0)
			return fleet->trials.items[i];
	return NULL;
}

static bool is_closed(const struct role_plan *roles)
{
	return roles->variants[SCOPE_LOAD]->load.type == LOAD_CONCURRENCY;
}

/*
 * Among waiting clients even a run that misses shows a fleet's throughput,
 * which may rule out all its knobs and smaller sizes. A stopped run shows none.
 */
static bool bounds_by_throughput(const struct step_plan *plan,
				 const struct role_plan *roles)
{
	return is_closed(roles) &&
	       target_follows_throughput(
		       (enum target)plan->tuner->bar->goal->target);
}

/* Adds a trial of the candidate, unless it has one or is not legal. */
static void try_candidate(struct step_plan *plan, struct candidate candidate)
{
	const struct family *family = plan->fleet->family;
	struct legality *legality = family->terrain->legality;
	struct role_plan roles;

	if (plan->failed || find_trial(plan->fleet, &candidate))
		return;
	plan->failed = !legality_role_plan(legality, &candidate, &roles,
					   plan->tuner->error);
	if (plan->failed || legality_fault(&roles) ||
	    legality_is_repeat(legality->space, &roles, &candidate))
		return;

	struct trial *trial = arena_alloc(plan->tuner->arena, sizeof(*trial));

	*trial = (struct trial){
		.space = legality->space,
		.candidate = candidate,
		.fleet = plan->fleet,
		.ideal = family->ideal,
		.brief = true,
		.may_sketch = true,
		.may_defer = family->ideal == ROLES && is_closed(&roles),
		.to_the_end = !plan->fleet->trials.count &&
			      bounds_by_throughput(plan, &roles),
		.rival = rival_of(plan->fleet, plan->tuner->bar),
		.rough = roles.variants[SCOPE_LOAD]->load.type == LOAD_CAPACITY,
	};
	VECTOR_PUSH(plan->fleet->trials, trial);
	VECTOR_PUSH(plan->tuner->batch, trial);
	plan->added++;
}

/* A fleet of single workers has only the router at the first position. */
static void try_usual(struct step_plan *plan)
{
	struct candidate candidate = plan->fleet->family->usual;

	memcpy(candidate.replicas, plan->fleet->size.replicas,
	       sizeof(candidate.replicas));
	try_candidate(plan, candidate);
	for (size_t i = 0; !plan->added && i < plan->knobs->count; i++)
		if (plan->knobs->items[i].kind == KNOB_ROUTER)
			try_candidate(plan, knob_turn(&plan->knobs->items[i],
						      &candidate, 0));
}

static struct candidate turned(const struct step_plan *plan,
			       const struct knob *knob, int64_t position)
{
	return knob_turn(knob, &plan->best->candidate, position);
}

static bool is_power_of_two(int64_t value)
{
	return (value & (value - 1)) == 0;
}

/* Returns whether a depth tries this position of a knob. */
static bool is_tried(const struct step_plan *plan, const struct knob *knob,
		     int64_t position, enum depth depth)
{
	int64_t count = knob->domain->count;
	int64_t away =
		llabs(position - knob_position(knob, &plan->best->candidate));

	if (depth == DEPTH_POLISH)
		return position % divide_up(count, POLISHED_POSITIONS) == 0 ||
		       is_power_of_two(away);
	if (knob_reads_caches(knob, position))
		return plan->best->reuses;
	if (knob->kind == KNOB_OTHER && knob->domain->choices &&
	    count <= POLISHED_POSITIONS)
		return true;
	if (knob_is_resource(knob) && count <= POLISHED_POSITIONS)
		return true;
	if (knob->kind == KNOB_TOKENS && count <= 2 * SURVEYED_POSITIONS)
		return true;
	return position % divide_up(count, SURVEYED_POSITIONS) == 0 ||
	       position == count - 1;
}

static double limit_of(const struct trial *trial, const struct knob *knob)
{
	return knob_limit(knob, knob_position(knob, &trial->candidate));
}

/*
 * Returns the lowest limit on sequences that is known not to bind, because a
 * higher one gave the same run, or else INFINITY.
 */
static double unbinding_limit(const struct step_plan *plan,
			      const struct knob *knob)
{
	const struct trials *trials = &plan->fleet->trials;
	double lowest = INFINITY;

	for (size_t i = 0; i < trials->count; i++) {
		const struct trial *low = trials->items[i];
		int64_t position = knob_position(knob, &low->candidate);
		struct candidate on_line = turned(plan, knob, position);

		if (memcmp(&on_line, &low->candidate, sizeof(on_line)) != 0)
			continue;
		for (size_t k = 0; k < trials->count; k++) {
			const struct trial *high = trials->items[k];

			if (high->fingerprint == low->fingerprint &&
			    limit_of(high, knob) > knob_limit(knob, position))
				lowest = fmin(lowest,
					      knob_limit(knob, position));
		}
	}
	return lowest;
}

/*
 * A low limit on sequences often mends a miss, at a high price in throughput,
 * and then hides what a budget of tokens could do alone. Returns whether the
 * best trial has a lower limit in this scope than a first trial that missed.
 */
static bool is_throttled(const struct step_plan *plan, size_t scope)
{
	const struct trial *first = plan->fleet->trials.items[0];

	for (size_t i = 0; first->distance > 0 && i < plan->knobs->count; i++) {
		const struct knob *knob = &plan->knobs->items[i];

		if (knob->kind == KNOB_SEQUENCES && knob->scope == scope)
			return limit_of(plan->best, knob) <
			       limit_of(first, knob);
	}
	return false;
}

/*
 * Tries other positions of one knob. Limits on sequences go in small steps, as
 * the first that does not bind spares all the higher ones. A prefill worker's
 * low limits mostly bind, so they go in pairs, which keeps more threads busy.
 */
static void turn_knob(struct step_plan *plan, const struct knob *knob,
		      enum depth depth)
{
	bool limits = knob->kind == KNOB_SEQUENCES;
	double unbinding = limits ? unbinding_limit(plan, knob) : INFINITY;
	size_t enough = plan->added + (knob->scope == ROLE_PREFILL ? 2 : 1);
	const struct trial *first = plan->fleet->trials.items[0];
	bool also_from_first =
		knob->kind == KNOB_TOKENS && is_throttled(plan, knob->scope);

	if (knob->scope < ROLES && knob->scope == plan->fleet->family->ideal)
		return;
	for (int64_t i = 0; i < knob->domain->count; i++) {
		if (!is_tried(plan, knob, i, depth) ||
		    (limits && knob_limit(knob, i) > unbinding))
			continue;
		try_candidate(plan, turned(plan, knob, i));
		if (also_from_first)
			try_candidate(plan,
				      knob_turn(knob, &first->candidate, i));
		if (limits && plan->added == enough)
			return;
	}
}

/*
 * The usual limits and router give nearly the most throughput, unless caches
 * matter, or a limit turns requests away.
 */
static bool is_glanced_at(const struct step_plan *plan, const struct knob *knob)
{
	if (target_seeks_least((enum target)plan->tuner->bar->goal->target))
		return false;
	if (knob->kind == KNOB_ROUTER)
		return plan->best->reuses;
	if (knob->kind == KNOB_TOKENS)
		return plan->best->whole_share < 1;
	return knob->kind == KNOB_OTHER || knob->kind == KNOB_OFFLOAD;
}

static bool is_surveyed(const struct step_plan *plan, const struct knob *knob)
{
	return knob->kind != KNOB_TOKENS ||
	       !is_closed(&plan->fleet->family->plan) ||
	       plan->best->cause != CAUSE_FIRST_TOKEN ||
	       plan->best->distance < hopeless_distance;
}

/* Returns by what share a trial is worse than a better one. */
static double shortfall(const struct bar *bar, const struct trial *trial,
			const struct trial *better)
{
	double distance = bar_distance(bar, trial);
	double merit = bar_merit(bar, &better->figures);

	if (distance > 0)
		return distance / fmax(1, bar_distance(bar, better)) - 1;
	return (merit - bar_merit(bar, &trial->figures)) / fabs(merit);
}

/* Goes on round the knobs until one has positions to try, or all are done. */
static void go_round(struct step_plan *plan, enum depth depth)
{
	struct fleet *fleet = plan->fleet;

	if (!fleet->pass_start)
		fleet->pass_start = plan->best;
	for (; fleet->next_knob < plan->knobs->count; fleet->next_knob++) {
		const struct knob *knob = &plan->knobs->items[fleet->next_knob];

		if (depth == DEPTH_GLANCE ? is_glanced_at(plan, knob)
					  : is_surveyed(plan, knob))
			turn_knob(plan, knob, depth);
		if (plan->added)
			return;
	}

	double gain =
		shortfall(plan->tuner->bar, fleet->pass_start, plan->best);

	fleet->next_knob = 0;
	fleet->pass_start = NULL;
	if (depth == DEPTH_SURVEY && gain > notable_gain)
		go_round(plan, depth);
}

static bool is_worth_combining(const struct step_plan *plan,
			       const struct trial *trial)
{
	const struct bar *bar = plan->tuner->bar;
	double gap = shortfall(bar, trial, plan->best);

	if (bar_distance(bar, trial) > 0)
		return gap <= combined_distance_gap;
	return gap > negligible_gap && gap <= combined_score_gap;
}

/*
 * Lists the good trials that differ from the best in one knob, best first, and
 * without two that ran alike.
 */
static struct trials good_turns(const struct step_plan *plan)
{
	const struct trials *trials = &plan->fleet->trials;
	struct trials good = { 0 };

	for (size_t i = 0; i < trials->count; i++) {
		const struct trial *trial = trials->items[i];
		bool is_new = trial->fingerprint != plan->best->fingerprint;
		size_t turns = 0;

		for (size_t k = 0; k < good.count; k++)
			if (good.items[k]->fingerprint == trial->fingerprint)
				is_new = false;
		for (size_t k = 0; k < plan->knobs->count; k++)
			if (knob_position(&plan->knobs->items[k],
					  &trial->candidate) !=
			    knob_position(&plan->knobs->items[k],
					  &plan->best->candidate))
				turns++;
		if (is_new && turns == 1 && is_worth_combining(plan, trial))
			VECTOR_PUSH(good, trial);
	}
	bar_sort(plan->tuner->bar, &good);
	return good;
}

/* Tries combinations of the good turns of different knobs, the best first. */
static void combine_turns(struct step_plan *plan)
{
	struct trials good = good_turns(plan);
	struct candidate combined[COMBINATIONS_MAX] = { plan->best->candidate };
	size_t count = 1;

	for (size_t i = 0; i < good.count; i++) {
		const struct candidate *turn = &good.items[i]->candidate;
		const struct knob *knob = plan->knobs->items;
		size_t earlier = count;

		while (knob_position(knob, turn) ==
		       knob_position(knob, &combined[0]))
			knob++;
		for (size_t k = 0; k < earlier && count < COMBINATIONS_MAX; k++)
			if (knob_position(knob, &combined[k]) ==
			    knob_position(knob, &combined[0]))
				combined[count++] =
					knob_turn(knob, &combined[k],
						  knob_position(knob, turn));
	}
	for (size_t i = 0; i < count; i++)
		try_candidate(plan, combined[i]);
	free(good.items);
}

/*
 * Where only the price counts, a fleet that qualifies can gain nothing by this
 * but a smaller cache, or fewer cores.
 */
static void polish(struct step_plan *plan)
{
	const struct bar *bar = plan->tuner->bar;
	bool suffices = target_seeks_least((enum target)bar->goal->target) &&
			!plan->fleet->size.elastic &&
			bar_distance(bar, plan->best) == 0;

	if (plan->fleet->trials.count >= TRIALS_MAX)
		return;
	for (size_t i = 0; i < plan->knobs->count; i++)
		if (!suffices || knob_is_resource(&plan->knobs->items[i]))
			turn_knob(plan, &plan->knobs->items[i], DEPTH_POLISH);
	if (!plan->added && !suffices)
		combine_turns(plan);
}

static bool was_settled(const struct fleet *fleet, const struct trial *trial)
{
	for (size_t i = 0; i < fleet->trials.count; i++)
		if (!fleet->trials.items[i]->brief &&
		    fleet->trials.items[i]->fingerprint == trial->fingerprint)
			return true;
	return false;
}

/*
 * Runs again the likeliest trial in doubt that would beat the fleet's best. All
 * face the same requests, so once one has missed outright, the rest would too.
 */
static void settle_one(struct step_plan *plan)
{
	const struct bar *bar = plan->tuner->bar;
	const struct fleet *fleet = plan->fleet;
	const struct trial *likeliest = NULL;
	double to_beat = -INFINITY;
	size_t settled = 0;

	if (bar_distance(bar, plan->best) == 0)
		to_beat = bar_merit(bar, &plan->best->figures);
	for (size_t i = 0; i < fleet->trials.count; i++) {
		const struct trial *trial = fleet->trials.items[i];

		if (!trial->brief && trial->done && trial->distance > 1)
			return;
		if (!trial->brief)
			settled++;
		if (trial->in_doubt && !was_settled(fleet, trial) &&
		    bar_merit(bar, &trial->figures) > to_beat &&
		    (!likeliest || bar_compare(bar, trial, likeliest) < 0))
			likeliest = trial;
	}
	if (!likeliest || settled >= SETTLED_MAX)
		return;

	struct trial *again =
		arena_copy(plan->tuner->arena, likeliest, sizeof(*likeliest));

	again->brief = false;
	again->rival = rival_of(fleet, bar);
	again->done = false;
	for (size_t i = 0; i < fleet->trials.count; i++)
		if (fleet->trials.items[i] == likeliest)
			fleet->trials.items[i] = again;
	VECTOR_PUSH(plan->tuner->batch, again);
	plan->added++;
}

/* These runs are the longest, so two go together rather than one by one. */
static void settle(struct step_plan *plan)
{
	settle_one(plan);
	settle_one(plan);
}

/* No knob makes up for the loss of all the workers of a role. */
static bool is_doomed(const struct trial *best)
{
	return best && best->distance > doomed_distance &&
	       loss_is_total(&best->downfall.loss);
}

/*
 * Where only the lowest price is wanted, a fleet that is no cheaper than the
 * best is tuned only to rule out smaller ones, which takes a survey that
 * misses. The best one goes on, as it may need fewer cores or less cache.
 */
static bool cannot_lower_price(const struct step_plan *plan)
{
	const struct bar *bar = plan->tuner->bar;
	const struct fleet *fleet = plan->fleet;

	if (!bar->best_only || !bar_is_crowded(bar) || !plan->best ||
	    fleet->family->ideal != ROLES || fleet->size.elastic ||
	    fleet == bar->best->fleet ||
	    bar_merit(bar, &plan->best->figures) >
		    bar_merit(bar, &bar->best->figures))
		return false;
	return fleet->depth >= DEPTH_SURVEY ||
	       bar_distance(bar, plan->best) == 0;
}

bool tuning_step(struct tuner *tuner, struct fleet *fleet)
{
	struct step_plan plan = { .tuner = tuner,
				  .fleet = fleet,
				  .knobs = &fleet->family->terrain->knobs,
				  .best = fleet_best(fleet, tuner->bar) };

	if (fleet_is_outclassed(fleet, tuner->bar) || is_doomed(plan.best) ||
	    cannot_lower_price(&plan)) {
		fleet->depth = DEPTH_SETTLE;
		return true;
	}
	if (!plan.best) {
		try_usual(&plan);
		if (!plan.added)
			fleet->depth = DEPTH_SETTLE;
		return !plan.failed;
	}
	if (fleet->until_it_qualifies && fleet->depth >= DEPTH_GLANCE &&
	    bar_distance(tuner->bar, plan.best) == 0)
		fleet->wanted = fleet->depth;
	while (fleet_is_busy(fleet) && !plan.added && !plan.failed) {
		enum depth depth = fleet->depth + 1;

		if (depth == DEPTH_SETTLE)
			settle(&plan);
		else if (depth == DEPTH_POLISH)
			polish(&plan);
		else
			go_round(&plan, depth);
		if (!plan.added)
			fleet->depth = depth;
	}
	return !plan.failed;
}

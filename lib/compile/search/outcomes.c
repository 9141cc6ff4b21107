#include "compile/search/outcomes.h"

#include <string.h>

/* The trials that replay some planned runs, one for each. */
struct rehearsal {
	VECTOR(struct trial) trials;
	VECTOR(struct scenario_run *) runs;
};

static bool is_same_fleet(const struct trial *a, const struct trial *b)
{
	const struct trial *trials[] = { a, b };
	struct buffer names[2] = { 0 };

	for (size_t i = 0; i < COUNT_OF(trials); i++) {
		json_t *config = trial_deployment(trials[i]);

		fleet_describe(&names[i], config);
		json_decref(config);
	}

	bool same =
		strcmp(buffer_string(&names[0]), buffer_string(&names[1])) == 0;

	buffer_release(&names[0]);
	buffer_release(&names[1]);
	return same;
}

/* Puts a trial among the leaders, if it is one. It may push another out. */
static void offer_leader(struct outcomes *outcomes, const struct bar *bar,
			 const struct trial *trial)
{
	struct trial *leaders = outcomes->leaders;
	size_t place = outcomes->leader_count, freed = 0;

	while (place && bar_compare_exactly(bar, outcomes->bench.lab, trial,
					    &leaders[place - 1]) < 0)
		place--;
	if (place == LEADERS_RESIZED)
		return;
	while (freed < outcomes->leader_count &&
	       !is_same_fleet(trial, &leaders[freed]))
		freed++;
	if (freed < place)
		return;
	if (freed == LEADERS_RESIZED)
		freed--;
	else if (freed == outcomes->leader_count)
		outcomes->leader_count++;
	memmove(&leaders[place + 1], &leaders[place],
		(freed - place) * sizeof(*leaders));
	leaders[place] = *trial;
}

/* A fleet that keeps some workers of each role says more about the cure. */
static bool is_likelier_cured(const struct bar *bar, const struct trial *trial,
			      const struct trial *other)
{
	if (!trial->downfall.scenario || trial->misses_as_it_is)
		return false;
	if (!other->done)
		return true;
	if (loss_is_total(&trial->downfall.loss) !=
	    loss_is_total(&other->downfall.loss))
		return loss_is_total(&other->downfall.loss);
	return bar_compare(bar, trial, other) < 0;
}

/* Of those that miss, only the nearest leads, and only if none qualifies. */
static void find_leaders(struct outcomes *outcomes, const struct bar *bar,
			 const struct trial_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct trial *trial = batch->items[i];

		if (!trial->done)
			continue;
		offer_leader(outcomes, bar, trial);
		if (is_likelier_cured(bar, trial, &outcomes->fallen))
			outcomes->fallen = *trial;
	}
	while (outcomes->leader_count > 1 &&
	       bar_distance(bar,
			    &outcomes->leaders[outcomes->leader_count - 1]) > 0)
		outcomes->leader_count--;
}

/* Returns a trial's place among the leaders, or else their count. */
static size_t place_of(const struct outcomes *outcomes,
		       const struct trial *trial)
{
	size_t place = 0;

	while (place < outcomes->leader_count &&
	       !trial_is_of_same_candidate(trial, &outcomes->leaders[place]))
		place++;
	return place;
}

static struct scenarios to_survive(const struct scenarios *all)
{
	struct scenarios required = { 0 };

	for (size_t i = 0; i < all->count; i++)
		if (all->own[i].must_survive)
			required.own[required.count++] = all->own[i];
	return required;
}

/*
 * A run that was left out for naming a node that the fleet lacks starts once
 * its faults are placed, so each such run gets another try.
 */
static void rehearse(struct rehearsal *rehearsal, struct scenario_runs *runs,
		     const json_t *config, bool brief)
{
	for (size_t i = 0; i < runs->count; i++) {
		struct scenario_run *run = &runs->items[i];

		if (!run->config && run->scenario.changes)
			run->config = scenario_apply(&run->scenario, config);
		if (!run->config)
			continue;

		struct trial trial = {
			.config = run->config,
			.is_owed = true,
			.must_survive = run->scenario.must_survive,
			.ideal = ROLES,
			.brief = run->scenario.must_survive
					 ? brief
					 : run->scenario.kind != SCENARIO_OWN,
		};

		VECTOR_PUSH(rehearsal->trials, trial);
		VECTOR_PUSH(rehearsal->runs, run);
	}
}

/* Replays the runs, amends them by what that showed, and ends the rehearsal. */
static bool perform(struct rehearsal *rehearsal, const struct bench *bench,
		    struct error *error)
{
	struct trial_batch batch = { 0 };

	for (size_t i = 0; i < rehearsal->trials.count; i++)
		VECTOR_PUSH(batch, &rehearsal->trials.items[i]);

	bool ok = lab_run(bench->lab, &batch, bench->progress, error);

	for (size_t i = 0; ok && i < batch.count; i++) {
		struct scenario_run *run = rehearsal->runs.items[i];
		json_t *settled = NULL;

		if (batch.items[i]->done) {
			settled = trial_config(batch.items[i]);
			run->left_out = NULL;
		} else if (!run->left_out) {
			run->left_out = "the server would not start";
		}
		json_decref(run->config);
		run->config = settled;
	}
	free(batch.items);
	free(rehearsal->trials.items);
	free(rehearsal->runs.items);
	return ok;
}

static bool plan_runs(struct outcomes *outcomes, const struct trial *trial,
		      struct scenario_runs *runs, struct rehearsal *rehearsal,
		      struct error *error)
{
	const struct bench *bench = &outcomes->bench;
	bool leads = place_of(outcomes, trial) < outcomes->leader_count;

	if (!leads && trial->misses_as_it_is)
		return true;

	struct scenarios scenarios =
		leads ? *bench->scenarios : to_survive(bench->scenarios);
	json_t *config = trial_deployment(trial);

	placement_apply(&trial->placement, config);

	bool ok = scenario_runs_plan(runs, &scenarios, config, false,
				     bench->cache, error);

	if (ok)
		rehearse(rehearsal, runs, config, trial->brief);
	json_decref(config);
	return ok;
}

static bool resize_best(struct outcomes *outcomes, const struct bar *bar,
			struct scenario_runs *runs, struct error *error)
{
	if (!target_seeks_least((enum target)bar->goal->target) ||
	    outcomes->leaders[0].rough ||
	    bar_distance(bar, &outcomes->leaders[0]) > 0)
		return true;
	return resize_leaders(&outcomes->bench, outcomes->leaders,
			      outcomes->leader_count, runs, error);
}

bool outcomes_find(struct outcomes *outcomes, const struct bar *bar,
		   const struct trial_batch *batch, struct scenario_runs *runs,
		   struct error *error)
{
	struct rehearsal rehearsal = { 0 };
	bool ok = true;

	if (!scenarios_asked(outcomes->bench.scenarios))
		return true;
	find_leaders(outcomes, bar, batch);
	for (size_t i = 0; ok && i < batch->count; i++)
		if (batch->items[i]->done)
			ok = plan_runs(outcomes, batch->items[i], &runs[i],
				       &rehearsal, error);
	if (!ok)
		rehearsal.trials.count = 0;
	ok = perform(&rehearsal, &outcomes->bench, error) && ok;
	for (size_t i = 0; ok && i < batch->count; i++)
		if (batch->items[i]->done &&
		    place_of(outcomes, batch->items[i]) == 0)
			ok = resize_best(outcomes, bar, &runs[i], error);
	return ok;
}

bool outcomes_of_deployment(const struct bench *bench, const json_t *config,
			    struct scenario_runs *runs, struct error *error)
{
	struct rehearsal rehearsal = { 0 };

	if (!scenario_runs_plan(runs, bench->scenarios, config, false,
				bench->cache, error))
		return false;
	rehearse(&rehearsal, runs, config, false);
	return perform(&rehearsal, bench, error);
}

static const char *cure_for(const struct trial *nearest)
{
	if (loss_is_total(&nearest->downfall.loss))
		return "the nearest loses all the workers of a role; allow "
		       "more "
		       "workers, by max_candidate_gpus or replicas";
	if (nearest->loses_unretried)
		return "the requests on a lost worker fail; set router.retries "
		       "to send them to another, or raise max_candidate_gpus";
	if (nearest->downfall.loss.by_node)
		return "raise max_candidate_gpus, or notice the loss sooner by "
		       "router.health_check";
	return "raise max_candidate_gpus, or loosen the SLA";
}

void outcomes_advise(const struct outcomes *outcomes, struct buffer *advice)
{
	const struct trial *best = &outcomes->leaders[0];
	const struct trial *fallen = &outcomes->fallen;

	if (!best->passes && fallen->done)
		buffer_printf(advice, "no candidate survives '%s': %s",
			      fallen->downfall.scenario, cure_for(fallen));
	else if (best->passes && best->loses_unretried)
		buffer_puts(advice,
			    "the requests on a lost worker fail; with "
			    "router.retries, a smaller fleet may survive");
}

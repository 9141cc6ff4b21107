/* These are the functions of worker.h that plan, price and time a pass. */
#include "replay/cluster/tiers.h"
#include "replay/cluster/worker.h"

/* Returns the time for which a pass holds the first stage. */
static int64_t stage_ns_of(const struct flight *flight)
{
	return flight->first_stage_end_ns - flight->start_ns;
}

void worker_price_verifies(struct worker *worker, int64_t *pass_ns,
			   size_t count)
{
	const struct worker_spec *spec = worker->spec;
	struct decode_series series = { .count = count,
					.ranks = worker->rank_count,
					.steps = worker->steps,
					.totals = worker->totals };

	for (size_t i = 0; i < worker->rank_count; i++)
		worker->totals[i] =
			verifier_totals(worker->ranks[i].running->verifier);
	speculation_series_ns(spec->speculation, &spec->cost,
			      worker->draft_memo, series, pass_ns);
}

static int64_t price_pass(struct worker *worker)
{
	const struct speculation_spec *speculation = worker->spec->speculation;
	const struct cost_model *cost = &worker->spec->cost;
	bool uses_memo = !worker->context->check;
	int64_t pass_ns;

	for (size_t i = 0; i < worker->rank_count; i++)
		uses_memo &= step_only_decodes(&worker->steps[i]);
	if (uses_memo)
		worker_price_decodes(worker, &pass_ns, 1);
	else if (speculation)
		pass_ns = speculation_step_ns(speculation, cost, worker->steps,
					      worker->rank_count);
	else
		pass_ns = cost_step_ns(cost, worker->steps, worker->rank_count);
	return pass_ns;
}

/*
 * Under a host loop, the host starts to launch a prompt's kernels while the
 * pass before it still runs, as soon as it is done with that one. Decodes get
 * no head start: a run of them goes no faster than the host, wherever it began.
 */
static void give_head_start(struct worker *worker)
{
	const struct flight *before =
		worker_flight(worker, worker->in_flight - 1);
	int64_t free_ns = max64(worker_now_ns(worker), worker->held_until_ns);

	for (size_t i = 0; i < worker->rank_count; i++) {
		double busy_ms = cost_host_ms(&worker->spec->cost,
					      &before->passes[i].step);

		free_ns = max64(free_ns,
				before->start_ns + cost_whole_ns(busy_ms));
	}
	for (size_t i = 0; i < worker->rank_count; i++)
		worker->steps[i].head_start_ms =
			ms_from_ns(max64(before->end_ns - free_ns, 0));
}

/*
 * Sets a new pass's times. It enters each pipeline stage only when the pass
 * before it has left that stage.
 */
static void time_pass(struct worker *worker, struct flight *flight)
{
	int64_t pass_ns = price_pass(worker);
	int64_t stage_ns = pass_ns;
	struct flight before = { 0 };

	if (worker_is_pipelined(worker))
		stage_ns /= worker->spec->pipeline;
	if (worker->in_flight)
		before = *worker_flight(worker, worker->in_flight - 1);
	flight->start_ns =
		max64(worker_now_ns(worker), before.first_stage_end_ns);
	flight->start_ns = max64(flight->start_ns, worker->held_until_ns);
	flight->first_stage_end_ns = flight->start_ns + stage_ns;
	flight->end_ns =
		max64(flight->start_ns + pass_ns, before.end_ns + stage_ns);
}

/*
 * Plans and launches a pass for the cohort at this place in worker->cohorts.
 * Returns false if no rank has work for it.
 */
static bool launch_cohort(struct worker *worker, size_t place)
{
	struct flight *flight = worker_flight(worker, worker->in_flight);
	size_t cohort = worker->cohorts[place];
	size_t last = (size_t)worker->spec->pipeline - 1;
	bool planned = false;
	bool prefills = false;

	for (size_t i = 0; i < worker->rank_count; i++) {
		planned |= rank_plan(&worker->ranks[i], &flight->passes[i],
				     cohort, worker_now_ns(worker));
		worker->steps[i] = flight->passes[i].step;
		prefills |= worker->steps[i].prompt_tokens > 0;
	}
	if (worker->spec->speculation && !prefills) {
		for (size_t i = 0; i < worker->rank_count; i++) {
			planned |= rank_plan_without_prefill(
				&worker->ranks[i], &flight->passes[i]);
			worker->steps[i] = flight->passes[i].step;
		}
	}
	if (prefills && worker->in_flight && !worker_is_pipelined(worker))
		give_head_start(worker);
	if (planned)
		time_pass(worker, flight);
	if (worker->spec->offload)
		tiers_launch(worker, planned ? flight : NULL);
	if (!planned)
		return false;
	worker_count_passes(worker,
			    &(struct like_passes){ .count = 1,
						   .steps = worker->steps,
						   .ranks = worker->rank_count,
						   .ns = stage_ns_of(flight) });
	worker->in_flight++;
	for (; place < last; place++)
		worker->cohorts[place] = worker->cohorts[place + 1];
	worker->cohorts[last] = cohort;
	worker->history.since_idle++;
	if (prefills)
		worker->history.since_prefill = 0;
	else
		worker->history.since_prefill++;
	return true;
}

static bool has_rows(const struct worker *worker, size_t cohort)
{
	for (size_t i = 0; i < worker->rank_count; i++)
		if (worker->ranks[i].cohorts[cohort].running.count)
			return true;
	return false;
}

/* Of the cohorts not in flight, those with running requests are tried first. */
bool worker_launch(struct worker *worker)
{
	size_t free_cohorts = (size_t)(worker->depth - worker->in_flight);
	size_t empty = free_cohorts; /* the first that has no rows */

	if (!worker_is_pipelined(worker))
		return launch_cohort(worker, 0);
	for (size_t place = 0; place < free_cohorts; place++) {
		if (has_rows(worker, worker->cohorts[place])) {
			if (launch_cohort(worker, place))
				return true;
		} else if (place < empty) {
			empty = place;
		}
	}
	return empty < free_cohorts && launch_cohort(worker, empty);
}

int64_t worker_busy_ns(const struct worker *worker)
{
	int64_t ns = worker->launched_ns;

	for (int age = 0; age < worker->in_flight; age++)
		ns -= stage_ns_of(worker_flight(worker, age));
	return ns;
}

void worker_restart_count(struct worker *worker)
{
	worker->launched_ns -= worker_busy_ns(worker);
}

#include "replay/cluster/worker.h"

/*
 * Returns for how many steps, up to limit, a rank would decode the same
 * requests or stay idle. worker->steps must hold the first of them.
 */
static int64_t quiet_steps(const struct worker *worker, size_t index,
			   int64_t limit)
{
	const struct rank *rank = &worker->ranks[index];
	const struct step *next = &worker->steps[index];

	for (int age = 0; age < worker->depth; age++) {
		const struct pass *pass =
			&worker_flight(worker, age)->passes[index];

		if (pass->step.prompt_tokens ||
		    pass->step.decode_rows != pass->riders ||
		    pass->riders != next->decode_rows ||
		    pass->step.draft_tokens != next->draft_tokens ||
		    pass->step.next_drafts != next->next_drafts)
			return 0;
	}
	return rank_has_work(rank) ? rank_quiet_steps(rank, limit) : limit;
}

int64_t stretch_plan(struct worker *worker, int64_t limit)
{
	struct stretch *stretch = &worker->stretch;
	int64_t *planned = stretch->end_ns + worker->depth;
	int64_t steps = min64(min64(limit, STRETCH_MAX),
			      2 * stretch->usual_steps + STRETCH_MIN);

	for (int age = 0; age < worker->depth; age++) {
		const struct flight *flight = worker_flight(worker, age);

		stretch->end_ns[age] = flight->end_ns;
		if (flight->end_ns == flight->start_ns)
			steps = 0;
	}
	for (size_t i = 0; steps && i < worker->rank_count; i++) {
		const struct running *running = worker->ranks[i].running;

		if (running->riders && running_quiet_steps(running) <= 0)
			return stretch->end_ns[0];
		worker->steps[i] = (struct step){ 0 };
		rank_describe_decodes(&worker->ranks[i], &worker->steps[i]);
		if (running->verifier && running->riders)
			worker->steps[i].next_drafts =
				running->verifier->drafts;
		steps = quiet_steps(worker, i, steps);
	}
	if (!steps)
		return stretch->end_ns[0];
	worker_price_decodes(worker, planned, (size_t)steps);
	/*
	 * Turn the durations into end times. Stop at a step that takes no time,
	 * because it must be ordered among the other events of its instant.
	 */
	int64_t end_ns = stretch->end_ns[worker->depth - 1];
	int64_t step = 0;

	for (; step < steps && planned[step] > 0; step++) {
		end_ns += planned[step];
		planned[step] = end_ns;
	}
	stretch->steps = step;
	return stretch->end_ns[step];
}

/*
 * Returns how much longer one of a rank's rows is than at the stretch's start,
 * summed over the next steps.
 */
static int64_t summed_growth(const struct worker *worker, size_t rank,
			     int64_t steps)
{
	const int32_t *totals = worker->totals[rank];
	int64_t first = worker->stretch.taken;
	int64_t sum = 0;

	if (!worker->draft_memo)
		return steps * first + steps * (steps - 1) / 2;
	for (int64_t step = first; step < first + steps; step++)
		sum += totals[step] - totals[0];
	return sum;
}

/* Counts the passes that the next steps launch. */
static void count_steps(struct worker *worker, int64_t steps)
{
	const struct stretch *stretch = &worker->stretch;
	const int64_t *start_ns =
		stretch->end_ns + stretch->taken + worker->depth - 1;
	struct like_passes passes = { .count = steps,
				      .steps = worker->steps,
				      .ranks = worker->rank_count,
				      .ns = start_ns[steps] - start_ns[0] };

	for (size_t i = 0; i < worker->rank_count; i++)
		passes.added_keys += worker->steps[i].decode_rows *
				     summed_growth(worker, i, steps);
	worker_count_passes(worker, &passes);
}

void stretch_catch_up(struct worker *worker, int64_t before_ns)
{
	struct stretch *stretch = &worker->stretch;
	const int64_t *end_ns = stretch->end_ns + stretch->taken;
	int64_t steps = stretch->steps - stretch->taken;

	/* Only a stretch that is cut short needs a search for the place. */
	if (steps && end_ns[steps - 1] >= before_ns) {
		steps = 0;
		while (end_ns[steps] < before_ns)
			steps++;
	}
	if (!steps)
		return;
	for (size_t i = 0; i < worker->rank_count; i++)
		if (worker->ranks[i].running->riders)
			rank_skip_steps(&worker->ranks[i], end_ns, steps);
	count_steps(worker, steps);
	stretch->taken += steps;
	worker->history.since_idle += steps;
	worker->history.since_prefill += steps;
	for (int age = 0; age < worker->depth; age++) {
		struct flight *flight = worker_flight(worker, age);

		flight->start_ns = end_ns[steps + age - 1];
		flight->first_stage_end_ns = flight->end_ns =
			end_ns[steps + age];
	}
}

void stretch_sync(struct worker *worker)
{
	const struct clock *clock = worker->context->clock;

	if (clock_has_passed(clock, TIMER_ITERATE, worker->order))
		stretch_catch_up(worker, clock->now_ns + 1);
	else
		stretch_catch_up(worker, clock->now_ns);
}

void stretch_end(struct worker *worker)
{
	struct stretch *stretch = &worker->stretch;

	stretch_sync(worker);
	/* A stretch that ran to its end might have lasted longer. */
	if (stretch->taken < stretch->steps ||
	    stretch->taken > stretch->usual_steps)
		stretch->usual_steps = stretch->taken;
	stretch->steps = stretch->taken = 0;
}

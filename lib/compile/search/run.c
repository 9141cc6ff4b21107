#include "compile/search/run.h"

int64_t run_max_trials(const struct run *run, int64_t usual)
{
	int64_t given = run->job->search->optimizer.max_trials;

	return given == UNSET ? usual : given;
}

bool run_write_trial(struct run *run, const struct trial *trial,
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

void run_note_timeout(struct run *run)
{
	const struct search_sink *sink = &run->job->sink;

	run->tally->timed_out = true;
	sink->warn(sink->context, "optimizer.max_seconds ended the search "
				  "early, so a better candidate may exist");
}

bool run_examine_queue(struct run *run, size_t first)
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

bool run_write_queue(struct run *run, bool is_last)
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
			ok = run_write_trial(run, all.items[i], &runs[i]);
		else if (ok && !run->tally->timed_out)
			run_note_timeout(run);
		scenario_runs_release(&runs[i]);
	}
	run->queue.count = 0;
	free(all.items);
	free(runs);
	return ok;
}

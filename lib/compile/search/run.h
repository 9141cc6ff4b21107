/*
 * A run is the state of one search while it goes on, which search.c and
 * contest.c share. Whichever algorithm chooses the candidates puts them in the
 * run's queue as trials (lab/trial.h). This module replays those that need it,
 * finds their slack and their scenarios, and passes them to the job's sink.
 * Each function that can fail returns false, and sets the run's error.
 */
#ifndef COMPILE_SEARCH_RUN_H
#define COMPILE_SEARCH_RUN_H

#include "compile/search/family.h"
#include "compile/search/outcomes.h"
#include "compile/search/search.h"
#include "compile/search/slack.h"

/* What optimizer.max_trials is where it is unset. */
enum {
	USUAL_FINALISTS = 36,
	USUAL_RANDOM_TRIALS = 320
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

/* Returns optimizer.max_trials, or `usual` if that is unset. */
int64_t run_max_trials(const struct run *run, int64_t usual);

/* Notes in the tally, and warns, that optimizer.max_seconds have passed. */
void run_note_timeout(struct run *run);

/*
 * Replays the queued trials from this index on, unless they are done, and finds
 * the slack of any that leads (slack.h).
 */
bool run_examine_queue(struct run *run, size_t first);

/*
 * Writes the queued trials with their scenarios, and empties the queue. With
 * is_last no more will come, so it also gives any advice on the whole search.
 */
bool run_write_queue(struct run *run, bool is_last);

/* Writes one trial, which need not have been replayed, with these scenarios. */
bool run_write_trial(struct run *run, const struct trial *trial,
		     const struct scenario_runs *runs);

#endif

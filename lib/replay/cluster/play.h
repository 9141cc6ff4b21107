/*
 * A play is all the requests of one agent's task. This module keeps what its
 * jobs (job.h) share, and sums up the play on the last of its results.
 */
#ifndef REPLAY_CLUSTER_PLAY_H
#define REPLAY_CLUSTER_PLAY_H

#include "record/result.h"

struct job;

struct play {
	struct label id;
	/* In workload order. One that has ended is NULL. */
	VECTOR(struct job *) jobs;
	int64_t start_ns; /* when its first request was sent, or UNSET */
	/* What to add to its lines' arrival times, as its start was moved. */
	int64_t shift_ns;
	bool failed;	  /* a job has ended without completing */
	bool met_failure; /* one of those by job_has_failed() */

	/* The other members are private. */
	int64_t last_end_ns;
	size_t ended, freed; /* counts of its jobs */
	char id_text[];
};

/*
 * Returns a play with a copy of this id. It lives until its last job is freed.
 */
struct play *play_new(struct label id);

/* Adds a job that is in no play, and sets the job's play and turn. */
void play_add(struct play *play, struct job *job);

/*
 * Returns the job that is sent first: of those that wait for no other, the one
 * with the least arrival time. The play must have no cycle.
 */
struct job *play_opener(const struct play *play);

/* Notes that a job of the play has ended. Returns whether all now have. */
bool play_note_end(struct play *play, const struct job *job, int64_t now_ns);

/*
 * Adds the play's id to the result of one of its jobs. If all the others have
 * been freed, and the play has started, it also adds how the play ended.
 */
void play_describe(const struct play *play, struct result_record *result);

/* Notes that a job of the play has been freed, and frees it with the last. */
void play_drop_job(struct play *play);

#endif

/*
 * A play linker turns the `after` lists of one play's request lines into links
 * between their jobs, and finds the ids and cycles that would leave a request
 * waiting for ever.
 *
 * A play is all the requests of one agent's task (record/request.h). A job is
 * replay's record of one request (cluster/job.h). A line may name a later one,
 * so nothing is linked until the whole play has been added.
 */
#ifndef REPLAY_PLAY_LINKER_H
#define REPLAY_PLAY_LINKER_H

#include "record/request_source.h"
#include "replay/cluster/job.h"

/* All zeros is a linker with no lines. Its members are private. */
struct play_linker {
	VECTOR(struct play_line) lines;
	struct arena arena; /* what the lines point to */
};

/*
 * Adds the next line of the play. The record is the one that the source last
 * handed out, and the job, which is borrowed, was made of it.
 */
void play_linker_add(struct play_linker *linker, struct job *job,
		     const struct request_record *record,
		     const struct request_source *source);

/*
 * Makes each job wait for those that its line names. An id that names no line
 * or several, or a cycle, is an error at the line that has it.
 */
bool play_linker_link(struct play_linker *linker, struct error *error);

/* Gives an error the file and line of an added job. Returns false. */
bool play_linker_blame(const struct play_linker *linker, const struct job *job,
		       struct error *error);

/* Forgets the lines, to be ready for the next play. */
void play_linker_reset(struct play_linker *linker);

/* Frees the linker's memory, but not the jobs or the struct. */
void play_linker_release(struct play_linker *linker);

#endif

/*
 * This module lets a job (one request, job.h) be sent again after a replica has
 * failed it, and joins its attempts into one result. An attempt is one passage
 * through the deployment. A replica is a worker or an encoder server
 * (roster.h).
 *
 * No KV moves. If the client has had tokens, they join the prompt of the next
 * attempt, which asks for only the rest. That is called migration, and the
 * client sees it as one long gap.
 */
#ifndef REPLAY_CLUSTER_RETRY_H
#define REPLAY_CLUSTER_RETRY_H

#include "replay/cluster/job.h"
#include "replay/cluster/roster.h"

/* A replica that has failed the job. */
struct culprit {
	struct replica *replica;
	bool hidden; /* by retry_hide_culprits() */
};

/* What a job keeps of its earlier attempts. */
struct retry {
	struct job *job;
	struct timer timer; /* for the next attempt */
	int64_t count;	    /* of the earlier attempts */
	int64_t sent_ns;    /* when the latest retry began, or UNSET */
	int64_t backoff_ns; /* the next wait, unless the job migrates */
	VECTOR(struct culprit) culprits;

	/* Their joined result, unless its output_length is 0. */
	struct result_record delivered;
};

/*
 * Makes a job that has left the deployment ready for another attempt, and sets
 * job->retry->timer, a TIMER_RETRY, for it. culprit is NULL if no replica was
 * available. content_id must be new to the run; see prompt_resume().
 */
void retry_prepare(struct job *job, struct replica *culprit,
		   uint64_t content_id, struct clock *clock);

/* Frees a job's record of attempts, whose timer is not set. Accepts NULL. */
void retry_free(struct retry *retry);

/*
 * Makes the replicas that have failed the job unavailable, but never the last
 * of a role. Call retry_show_culprits() as soon as the job has been placed.
 */
void retry_hide_culprits(struct retry *retry, struct roster *roster);

/* Undoes retry_hide_culprits(). */
void retry_show_culprits(struct retry *retry, struct roster *roster);

/*
 * Call it when a later attempt ends. If that resumed a reply, it adds the gap
 * that the migration made to gaps.
 */
void retry_count_gap(const struct retry *retry, struct histogram *gaps);

/*
 * Turns the result of the last attempt into that of the whole job. Its
 * milestones are those of the attempt that made the first token.
 */
void retry_join_results(const struct retry *retry,
			struct result_record *result);

#endif

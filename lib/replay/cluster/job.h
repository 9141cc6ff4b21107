/*
 * A job is all that replay keeps about one request, from the reading of its
 * request line to the writing of its result. The load generator creates and
 * owns jobs, and the deployment borrows each while it serves it.
 *
 * A job has one visit (visit.h) for each worker that serves it: one on
 * aggregated workers, and two when prefill and decode are split.
 *
 * A visit is one stay at one worker, and an aggregated worker does both prefill
 * and decode. A session is a conversation, and a turn is one request of it. A
 * play is the graph of requests of one agent's task (play.h). A prompt is
 * refused if the model cannot take its images.
 */
#ifndef REPLAY_CLUSTER_JOB_H
#define REPLAY_CLUSTER_JOB_H

#include "replay/cluster/encoder_pool.h"
#include "replay/cluster/network.h"
#include "replay/cluster/play.h"
#include "replay/cluster/visit.h"

/* A job's stay at a prefill worker, and the transfer of its KV from there. */
struct handoff {
	struct visit visit; /* to the prefill worker */
	struct flow flow;
	int64_t sent_ns;    /* when the transfer began */
	int64_t arrived_ns; /* when it ended, or UNSET */
};

/* What one job waits for in another. */
enum wait {
	WAIT_DISPATCH, /* that it is sent */
	WAIT_END,      /* that it ends */
	WAIT_TURN,     /* the same, as the next turn, which may extend it */
};

/* One job's wait for another. It is in a list that the other owns. */
struct successor {
	struct job *job; /* the one that waits */
	enum wait wait;
	int64_t delay_ns; /* it waits this much longer */
	struct successor *next;
};

/* The memory of a run's jobs. All zeros is empty. */
struct job_pool {
	struct pool jobs, handoffs;
};

struct job {
	/*
	 * The visit to the worker that decodes. Its request.prompt is NULL if
	 * the prompt was refused, and request.outcome then says why.
	 */
	struct visit visit;
	struct handoff *handoff; /* NULL on aggregated workers */
	struct retry *retry; /* NULL unless it has been sent again; retry.h */
	struct encoding encoding;
	int64_t encoded_ns; /* when it left the encoder pool, or UNSET */
	bool submitted;	    /* it has been given to the deployment */

	/* This group comes from the request line; see record/request.h. */
	int64_t position; /* in the workload, from 0 */
	int64_t id;	  /* the line's own, or else the position */
	struct label request_id, session_id;
	int64_t turn; /* its index in its session or play; else 0 */
	int64_t arrival_ns, cancel_ns; /* each may be UNSET */
	int64_t text_tokens, requested_outputs;
	bool extends; /* its prompt follows the last turn's prompt and reply */
	bool warmup;  /* it is served, but has no result */

	/* This group ties it to the other jobs of its session or play. */
	struct play *play; /* NULL if it is in none */
	struct successor *successors;
	/* The one with WAIT_TURN, if any, is kept here and not allocated. */
	struct successor next_turn;
	int64_t unmet;	  /* its own waits that are not yet settled */
	int64_t ready_ns; /* when the settled ones let it be sent */

	struct timer timer; /* for its arrival, and then its cancellation */
	struct link live;   /* in the load generator's list */
	struct link ended;  /* in the deployment's list */
	struct heap_node reported; /* in the queue of results to write */

	struct job_pool *pool; /* that it came from */
	char *labels;	       /* owns the text of both ids; may be NULL */
};

/*
 * Returns a new job, allocated from the pool, that copies what it needs of the
 * record. position is the request's index in the workload. vision is NULL for a
 * text model. serial is the counter from which prompt_new() draws ids for
 * content that has none. If the model cannot take the record's images, the job
 * has no prompt.
 */
struct job *job_new(struct job_pool *pool, const struct request_record *record,
		    int64_t position, const struct vision_spec *vision,
		    uint64_t *serial);

/* Frees a job into the pool that it came from. */
void job_free(struct job *job);

/* Frees the memory of a pool whose jobs have all been freed. */
void job_pool_release(struct job_pool *pool);

/*
 * Makes a job wait for something in another, and then for delay_ns more.
 * Neither may have been sent, and only one job may wait for another's turn.
 */
void job_wait_for(struct job *job, struct job *other, enum wait wait,
		  int64_t delay_ns);

/*
 * Returns whether the next turn's prompt continues this job's prompt and reply.
 */
static inline bool job_will_be_extended(const struct job *job)
{
	return job->next_turn.job && job->next_turn.job->extends;
}

/* Returns whether a job that has ended did so for want of a live worker. */
static inline bool job_has_failed(const struct job *job)
{
	return outcome_texts[job->visit.request.outcome].status ==
	       TERMINAL_FAILED;
}

/* Returns whether a job that is not yet sent never will be. */
static inline bool job_is_abandoned(const struct job *job)
{
	return job->play && job->play->failed;
}

/*
 * Puts an earlier turn's prompt and reply in front of the job's own prompt. If
 * the earlier prompt was refused, this one is refused for the same reason. So
 * is one that then has more images than `vision`, which may be NULL, allows.
 */
void job_extend(struct job *job, const struct job *earlier,
		const struct vision_spec *vision);

/*
 * Prepares a job for separate prefill and decode workers: it adds the visit to
 * a prefill worker, and makes the decode visit wait for its KV.
 */
void job_split(struct job *job, const struct transfer_spec *transfer);

/*
 * Forgets the visits of a job that has left every worker. Its prompt gains the
 * reply so far, by prompt_resume() with content_id, and it asks for the rest.
 */
void job_start_over(struct job *job, uint64_t content_id);

/*
 * Fills in the result of a job that ended at end_ns, which is UNSET if it never
 * arrived. history is scratch space that the caller zeroes once, keeps between
 * calls, and frees with free(history->items). The result points into history
 * and into the job. Free each job before asking for the next result.
 */
void job_result(const struct job *job, int64_t end_ns,
		struct admissions *history, struct result_record *result);

#endif

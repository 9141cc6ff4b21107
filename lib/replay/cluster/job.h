/* A request's whole way: from its line, through the workers, to its result. */
#ifndef REPLAY_CLUSTER_JOB_H
#define REPLAY_CLUSTER_JOB_H

#include "replay/cluster/encoder_pool.h"
#include "replay/cluster/network.h"
#include "replay/cluster/visit.h"

/* The part of a job's way that leads to its decode worker. */
struct handoff {
	struct visit visit; /* to the prefill worker */
	struct flow flow;
	int64_t sent_ns, arrived_ns;
};

struct job {
	/* To the worker that decodes. A prompt that was refused is NULL. */
	struct visit visit;
	struct handoff *handoff; /* NULL on aggregated workers */
	struct encoding encoding;
	int64_t encoded_ns;
	bool submitted;

	/* From its line. */
	int64_t position, id;
	struct label request_id, session_id;
	int64_t turn; /* 0 outside a session too */
	int64_t arrival_ns, delay_ns, cancel_ns;
	int64_t text_tokens, requested_outputs;
	bool extends, warmup;

	struct job *next_turn;
	struct timer timer; /* its arrival, then its cancellation */
	struct link live, ended;
	struct heap_node reported;

	char *labels; /* the text of both; NULL if there is none */
};

/* The vision spec is NULL for a text model. See prompt_new() for the serial. */
struct job *job_new(struct pool *pool, const struct request_record *record,
		    int64_t position, const struct vision_spec *vision,
		    uint64_t *serial);
void job_free(struct pool *pool, struct job *job);

/* Puts an earlier turn's prompt and reply in front of the job's own prompt. */
void job_extend(struct job *job, const struct job *earlier);

/* Gives the job a hand-off. */
void job_split(struct job *job, const struct transfer_spec *transfer);

/* The result points into the job and the history, which it replaces. */
void job_result(const struct job *job, int64_t end_ns,
		struct admissions *history, struct result_record *result);

#endif

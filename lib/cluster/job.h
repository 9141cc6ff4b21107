/* A request on its whole way: from its line, through a worker, to its result.
 */
#ifndef CLUSTER_JOB_H
#define CLUSTER_JOB_H

#include "base/pool.h"
#include "cluster/clock.h"
#include "engine/request.h"
#include "record/engine.h"

enum whereabouts {
	AT_CLIENT,
	IN_FRONTEND,
	IN_INBOX,
	IN_RANK
};

struct job {
	struct request request; /* its prompt is NULL if it was refused */
	enum whereabouts where;

	/* From its line. */
	int64_t position, id;
	struct label request_id, session_id;
	int64_t turn; /* 0 outside a session too */
	int64_t arrival_ns, delay_ns, cancel_ns;
	int64_t text_tokens, requested_outputs;
	bool extends, warmup;

	struct job *next_turn;
	struct timer timer; /* its arrival, then its cancellation */
	struct link live;
	struct heap_node reported;

	struct worker *worker;
	struct rank *rank;
	struct link queued; /* in a pool or the inbox */
	size_t stage;
	double due_work_ns; /* while its stage serves it; else UNSET */

	char *labels; /* the text of both; NULL if there is none */
};

/* The vision spec is NULL for a text model. See prompt_new() for the serial. */
struct job *job_new(struct pool *pool, const struct request_record *record,
		    int64_t position, const struct vision_spec *vision,
		    uint64_t *serial);
void job_free(struct pool *pool, struct job *job);

/* Puts an earlier turn's prompt and reply in front of the job's own prompt. */
void job_extend(struct job *job, const struct job *earlier);

/* The result points into the job. A worker of UNSET is left out. */
void job_result(const struct job *job, int64_t end_ns, int64_t worker,
		struct result_record *result);

#endif

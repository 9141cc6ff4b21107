/* A request's stay at one worker. A hand-off makes two of them. */
#ifndef REPLAY_CLUSTER_VISIT_H
#define REPLAY_CLUSTER_VISIT_H

#include "replay/rank/request.h"

enum whereabouts {
	NOT_THERE, /* yet, or any more */
	IN_FRONTEND,
	AT_GATE,
	IN_INBOX,
	IN_RANK
};

struct visit {
	struct request request;
	struct job *job;
	enum whereabouts where;
	bool gated; /* it may cross the frontend, but not enter the inbox */

	/* The router's. */
	struct worker *worker; /* NULL until it is placed */
	struct destination *target;
	int64_t overlap; /* that it expected there; UNSET if it did not look */
	int64_t pending_tokens, active_blocks;

	/* The worker's. */
	struct rank *rank;
	struct link queued; /* in a stage or the inbox */
	size_t stage;
	double due_work_ns; /* while its stage serves it; else UNSET */
	int64_t served_ns;  /* since when it does */
};

static inline struct visit *visit_queued(const struct link *link)
{
	return CONTAINER_OF(link, struct visit, queued);
}

#endif

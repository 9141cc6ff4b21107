/*
 * A result sink receives what a replay (one simulated run of requests through a
 * deployment) produces: a result for each request, and then the run's totals.
 * It may write them out, or only sum them up.
 */
#ifndef RECORD_RESULT_SINK_H
#define RECORD_RESULT_SINK_H

#include "record/result.h"
#include "record/totals.h"

enum sink_answer {
	SINK_CONTINUE,
	SINK_STOP, /* the sink has seen enough; the run ends without error */
	SINK_FAIL, /* the sink has set the error, and the run fails with it */
};

/* A result, and the totals, are valid only during the call that gets them. */
struct result_sink {
	/*
	 * Is called with each result, in the order in which the requests ended.
	 * Requests that ended at the same time come in the order of the input.
	 */
	enum sink_answer (*result)(void *context,
				   const struct result_record *result,
				   struct error *error);

	/*
	 * Is called once, after the last result, unless the run was stopped or
	 * failed. It may be NULL.
	 */
	void (*end)(void *context, const struct totals *totals);

	void *context; /* the first argument of both functions */
};

#endif

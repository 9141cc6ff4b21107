/*
 * A result sink receives what a replay produces: a result for each request,
 * and then the run's totals. It may write them out, or only sum them up.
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
	/* Called in order of end time, and then of position in the workload. */
	enum sink_answer (*result)(void *context,
				   const struct result_record *result,
				   struct error *error);

	/* Called once, unless the run was stopped or failed. It may be NULL. */
	void (*end)(void *context, const struct totals *totals);

	void *context; /* the first argument of both functions */
};

#endif

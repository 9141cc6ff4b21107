/*
 * A request source hands out a workload's requests one at a time, in the order
 * of their lines. Replay reads from one, and need not know whether the requests
 * come from a pipe, a recorded trace or the synthetic generator.
 */
#ifndef RECORD_REQUEST_SOURCE_H
#define RECORD_REQUEST_SOURCE_H

#include "record/request.h"

struct request_source {
	/*
	 * Sets *request to the next request, or to NULL after the last one. The
	 * request belongs to the source, and is valid until the next call. On
	 * failure, it sets the error and returns false.
	 */
	bool (*next)(void *context, const struct request_record **request,
		     struct error *error);

	/*
	 * Gives an error the file and line of the request last handed out. It
	 * is NULL for a source whose requests have no place that a user knows.
	 */
	void (*locate)(void *context, struct error *error);

	void *context; /* the first argument of both functions */
};

/*
 * Gives an error the file and line of the request last handed out, if the
 * source knows them. Returns false.
 */
static inline bool request_source_blame(const struct request_source *source,
					struct error *error)
{
	if (source->locate)
		source->locate(source->context, error);
	return false;
}

#endif

/*
 * This module turns OpenTelemetry's JSON export (OTLP) into rows of a table. A
 * batch is one exported object. It holds spans, each of which is one timed
 * operation of some program. Only the spans of calls to a model become rows.
 *
 * A row has a cell for each attribute of the span and of its program, and also
 * startTimeUnixNano, endTimeUnixNano, traceId, name, "status" if the span ended
 * in an error, and "observer", which names the program and its tracing library.
 */
#ifndef TRACE_IMPORT_OTLP_H
#define TRACE_IMPORT_OTLP_H

#include "io/json.h"
#include "io/named_row.h"

/* The spans of one batch. All zeros has none, and the members are private. */
struct otlp_spans {
	json_t *batch;
	size_t resource, scope, span; /* the indexes of the next span */
};

/* Parses a batch in place of the last. The caller adds the file and line. */
bool otlp_spans_load(struct otlp_spans *spans, struct line batch,
		     struct error *error);

/*
 * Fills *cells from the batch's next call to a model, or returns false if it
 * has no more. The cells are valid until the next batch is loaded.
 */
bool otlp_spans_next(struct otlp_spans *spans, struct named_row *cells);

/* Frees the batch. */
void otlp_spans_release(struct otlp_spans *spans);

#endif

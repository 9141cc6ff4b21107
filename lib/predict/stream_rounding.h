/*
 * This module rounds times as the pipeline aisim-trace | aisim-replay |
 * aisim-score does when it passes JSON lines, so that predict(), which does the
 * same work in memory, gets the same numbers without writing any text.
 *
 * Records hold nanoseconds, and a line of the stream has them as milliseconds
 * with six decimals. From 10^9 ms on, which is 11 days into a run, such a
 * number is read back through a double, and may lose its last digits.
 */
#ifndef PREDICT_STREAM_ROUNDING_H
#define PREDICT_STREAM_ROUNDING_H

#include "record/request.h"
#include "record/result.h"

/*
 * Returns the request as aisim-replay would read it from its line. That is the
 * request itself if all its times are below 10^9 ms. Otherwise the function
 * fills in *copy, which the caller provides and need not initialize, and
 * returns copy.
 */
const struct request_record *
request_as_streamed(const struct request_record *request,
		    struct request_record *copy);

/*
 * Returns the result as aisim-score would read it from its line, except that
 * the times in its history of admissions to a batch are not rounded, as no
 * metric uses them. That is the result itself if all its times are below 10^9
 * ms. Otherwise the function fills in *copy, which the caller provides and need
 * not initialize, and returns copy.
 */
const struct result_record *
result_as_streamed(const struct result_record *result,
		   struct result_record *copy);

#endif

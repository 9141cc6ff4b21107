/*
 * This module rounds times as the pipeline does, so that predict() gets the
 * same numbers without writing any text.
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
 * request itself if all its times are small, and otherwise the filled-in copy.
 */
const struct request_record *
request_as_streamed(const struct request_record *request,
		    struct request_record *copy);

/*
 * Returns the result as aisim-score would read it from its line, but for its
 * history of admissions, which no metric uses. That is the result itself if all
 * its times are small, and otherwise the filled-in copy.
 */
const struct result_record *
result_as_streamed(const struct result_record *result,
		   struct result_record *copy);

#endif

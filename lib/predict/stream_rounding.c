#include "predict/stream_rounding.h"

/* Below this, scan_time() reads every digit exactly. */
static const int64_t first_rounded_ns = INT64_C(1000000000) * NS_PER_MS;

static int64_t time_as_streamed(int64_t ns)
{
	int64_t whole_ms = ns / NS_PER_MS;

	if (ns < first_rounded_ns)
		return ns;
	/* This sum is the very double that strtod() makes of the text. */
	return ns_from_ms((double)whole_ms + ms_from_ns(ns % NS_PER_MS));
}

static void round_times(const struct flat_table *table, void *record)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];

		if (column->type != COLUMN_TIME)
			continue;

		int64_t *ns = (void *)((char *)record + column->offset);

		*ns = time_as_streamed(*ns);
	}
}

const struct request_record *
request_as_streamed(const struct request_record *request,
		    struct request_record *copy)
{
	if (request->arrival_ns < first_rounded_ns &&
	    request->delay_ns < first_rounded_ns &&
	    request->cancel_ns < first_rounded_ns)
		return request;
	*copy = *request;
	round_times(&request_table, copy);
	return copy;
}

const struct result_record *
result_as_streamed(const struct result_record *result,
		   struct result_record *copy)
{
	if (result->terminal_ns < first_rounded_ns &&
	    result->last_token_ns < first_rounded_ns)
		return result;
	*copy = *result;
	round_times(&result_table, copy);
	return copy;
}

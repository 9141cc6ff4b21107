/* This file reads AIPerf's profile_export.jsonl, a line for each request. */
#include "score/measured/client_aiperf.h"
#include "score/measured/request_totals.h"

bool aiperf_is_request(const json_t *line)
{
	return json_at(line, "metadata.request_start_ns") &&
	       (json_object_get(line, "metrics") || json_at(line, "error"));
}

/* Reads a time stamp as an integer: it needs more than a double's 53 bits. */
static bool read_stamp(const json_t *line, const char *path, int64_t *ns,
		       struct error *error)
{
	const json_t *stamp = json_at(line, path);
	double rough = json_number_value(stamp);

	if (!json_is_number(stamp) || rough < 0 || rough > TIME_MAX_NS)
		return error_key(error, path, "expected nanoseconds, got %s",
				 stamp ? json_show(stamp).text : "nothing");
	*ns = json_is_integer(stamp) ? json_integer_value(stamp)
				     : (int64_t)rough;
	return true;
}

/* Adds a completed request. If it lacks a length, that total becomes NAN. */
static bool add_reply(struct request_totals *requests, const json_t *metrics,
		      struct error *error)
{
	const char *gaps = aiperf_latencies[AIPERF_REQUEST_LATENCIES].from;
	double input, output, ms;

	for (size_t i = 0; i < AIPERF_REQUEST_LATENCIES; i++) {
		if (!aiperf_read_time(metrics, aiperf_latencies[i].from,
				      "value", &ms, error))
			return false;
		if (ms > TIME_MAX_MS)
			return error_key(error, aiperf_latencies[i].from,
					 "%g ms is not a latency", ms);
		if (!isnan(ms))
			samples_add(
				&requests->latencies[aiperf_latencies[i].to],
				ms);
	}
	if (!aiperf_read_member(metrics, "input_sequence_length", "value",
				&input, error) ||
	    !aiperf_read_member(metrics, "output_sequence_length", "value",
				&output, error))
		return false;
	requests->completed++;
	requests->input_tokens += input;
	requests->output_tokens += output;
	return aiperf_read_unit(metrics, gaps, &ms, error) &&
	       chunk_gaps_add(&requests->gaps,
			      json_at(json_at(metrics, gaps), "value"), ms,
			      gaps, error);
}

bool aiperf_add_request(struct request_totals *requests, const json_t *line,
			struct error *error)
{
	bool canceled = json_is_true(json_at(line, "metadata.was_cancelled"));
	int64_t ns = 0;

	if (strcmp(json_text_at(line, "metadata.benchmark_phase"), "warmup") ==
	    0)
		return true;
	if (!read_stamp(line, "metadata.request_start_ns", &ns, error))
		return false;
	request_totals_send(requests, ns);
	if (canceled)
		requests->canceled++;
	if (canceled || json_at(line, "error"))
		return true;
	if (!read_stamp(line, "metadata.request_end_ns", &ns, error))
		return false;
	requests->end_ns = max64(requests->end_ns, ns);
	return add_reply(requests, json_at(line, "metrics"), error) ||
	       error_under(error, "metrics");
}

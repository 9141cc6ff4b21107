#include "score/measured/aiperf_requests.h"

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
static bool add_reply(struct aiperf_requests *requests, const json_t *metrics,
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
			samples_add(&requests->latencies[i], ms);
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

bool aiperf_requests_add(struct aiperf_requests *requests, const json_t *line,
			 struct error *error)
{
	bool canceled = json_is_true(json_at(line, "metadata.was_cancelled"));
	int64_t ns = 0;

	if (strcmp(json_text_at(line, "metadata.benchmark_phase"), "warmup") ==
	    0)
		return true;
	if (!read_stamp(line, "metadata.request_start_ns", &ns, error))
		return false;
	if (!requests->sent || ns < requests->start_ns)
		requests->start_ns = ns;
	requests->sent++;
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

void aiperf_requests_sum_up(struct aiperf_requests *requests,
			    struct measurement *measurement)
{
	int64_t failed =
		requests->sent - requests->completed - requests->canceled;

	measurement_put(measurement, METRIC_NUM_REQUESTS,
			(double)requests->sent);
	measurement_put(measurement, METRIC_COMPLETED_REQUESTS,
			(double)requests->completed);
	measurement_put(measurement, METRIC_FAILED_REQUESTS, (double)failed);
	measurement_put(measurement, METRIC_CANCELED_REQUESTS,
			(double)requests->canceled);
	measurement_put(measurement, METRIC_TOTAL_INPUT_TOKENS,
			requests->input_tokens);
	measurement_put(measurement, METRIC_TOTAL_OUTPUT_TOKENS,
			requests->output_tokens);
	if (requests->end_ns > requests->start_ns)
		measurement_put(
			measurement, METRIC_DURATION_MS,
			ms_from_ns(requests->end_ns - requests->start_ns));
	for (size_t i = 0; i < COUNT_OF(aiperf_latencies); i++) {
		struct distribution distribution = samples_describe(
			i < AIPERF_REQUEST_LATENCIES ? &requests->latencies[i]
						     : &requests->gaps.ms);

		metric_put_family(measurement->metrics, aiperf_latencies[i].to,
				  &distribution);
	}
	measurement_put_gaps(measurement, &requests->gaps);
}

void aiperf_requests_release(struct aiperf_requests *requests)
{
	for (size_t i = 0; i < AIPERF_REQUEST_LATENCIES; i++)
		samples_release(&requests->latencies[i]);
	chunk_gaps_release(&requests->gaps);
}

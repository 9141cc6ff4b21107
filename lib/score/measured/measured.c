#include "score/measured/measured.h"

#include "score/measured/aiperf_requests.h"
#include "score/measured/log_scan.h"
#include "score/measured/quality.h"

/*
 * The first that recognises a run reads it. SGLang's layout extends vLLM's, and
 * AIPerf's extends GenAI-Perf's, so those two come first in their pairs.
 */
static const struct client_reader *const clients[] = {
	&sglang_client,	    &vllm_client,     &aiperf_client,
	&genai_perf_client, &guidellm_client,
};

struct reading {
	struct log_scan scan;
	json_t *reports;
	size_t runs; /* how many reports this input has given */
	struct aiperf_requests requests;
	bool saw_benchmark; /* some of the input was a benchmark's output */
	/* Kept apart, since the caller's must survive a READ_END. */
	struct error error;
};

static const struct client_reader *client_of(const json_t *value)
{
	for (size_t i = 0; i < COUNT_OF(clients); i++)
		if (clients[i]->recognises(value))
			return clients[i];
	return NULL;
}

bool measured_recognises(const json_t *value)
{
	return client_of(value);
}

static bool add_report(struct reading *reading, struct measurement *measurement,
		       const struct client_reader *client)
{
	json_t *report = measurement_report(measurement, client->name,
					    input_name(reading->scan.input),
					    ++reading->runs);

	return report && json_array_append_new(reading->reports, report) == 0;
}

static bool add_run(struct reading *reading, const struct client_reader *client,
		    const json_t *run)
{
	struct measurement measurement = measurement_start(&reading->error);
	bool ok = client->read(&measurement, run) &&
		  add_report(reading, &measurement, client);

	measurement_release(&measurement);
	return ok;
}

/* Makes one report of all of AIPerf's lines for single requests. */
static bool add_requests(struct reading *reading)
{
	struct measurement measurement = measurement_start(&reading->error);

	aiperf_requests_sum_up(&reading->requests, &measurement);

	bool ok = add_report(reading, &measurement, &aiperf_client);

	measurement_release(&measurement);
	return ok;
}

static bool add_object(struct reading *reading, const json_t *value)
{
	const struct client_reader *client = client_of(value);
	struct error *error = &reading->error;

	if (!client && !aiperf_is_request(value) && !quality_is_score(value)) {
		error_set(error, "this JSON is not a benchmark's result");
		return error_hint(error, "remove it; a record starts a line of "
					 "its own");
	}
	reading->saw_benchmark = true;
	if (client)
		return add_run(reading, client, value);
	if (aiperf_is_request(value))
		return aiperf_requests_add(&reading->requests, value, error);
	error_set(error, "this is a score of answers, not a run");
	return error_hint(error, "give it after the run's file: FILE --quality "
				 "SCORE");
}

/* Runs also come in lists: GuideLLM's benchmarks, or as jq -s writes them. */
static bool add_value(struct reading *reading, json_t *value)
{
	const json_t *benchmarks = json_at(value, "benchmarks");
	const json_t *list = benchmarks ? benchmarks : value;

	if (!json_is_array(list))
		return add_object(reading, value);
	if (benchmarks) {
		reading->saw_benchmark = true;
		guidellm_share_data(value);
	}
	for (size_t i = 0; i < json_array_size(list); i++) {
		if (add_value(reading, json_array_get(list, i)))
			continue;
		error_under_index(&reading->error, i);
		if (benchmarks)
			error_under(&reading->error, "benchmarks");
		return false;
	}
	return true;
}

/* Adds each value, up to the end of the input or an aisim record. */
static bool add_all(struct reading *reading)
{
	struct log_scan *scan = &reading->scan;
	enum read_result result;
	json_t *value;

	while ((result = log_scan_next(scan, &value, &reading->error)) ==
	       READ_OK) {
		bool is_record = scan->fills_line && json_at(value, "type") &&
				 !client_of(value);
		bool ok = is_record || add_value(reading, value);

		json_decref(value);
		if (is_record)
			input_unread(scan->input);
		if (is_record || !ok)
			return ok;
	}
	if (result == READ_FAILED && !scan->failure_is_unrelated)
		reading->saw_benchmark = true;
	return result == READ_END;
}

static bool check_any(struct reading *reading)
{
	if (reading->runs)
		return true;
	error_set(&reading->error, "the benchmark holds no measured requests");
	return error_hint(&reading->error, "run it again, to its end");
}

enum read_result measured_read(struct input *input, json_t *reports,
			       struct error *error)
{
	struct reading reading = { .scan.input = input, .reports = reports };
	bool ok = add_all(&reading) &&
		  (!reading.requests.sent || add_requests(&reading)) &&
		  check_any(&reading);

	aiperf_requests_release(&reading.requests);
	log_scan_release(&reading.scan);
	if (ok)
		return READ_OK;
	if (!reading.saw_benchmark)
		return READ_END;
	*error = reading.error;
	error_at(error, input_name(input), reading.scan.first_line);
	return READ_FAILED;
}

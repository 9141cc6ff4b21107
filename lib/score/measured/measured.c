#include "score/measured/measured.h"

#include "score/measured/logged_run.h"
#include "score/measured/quality.h"
#include "score/measured/request_totals.h"

/*
 * The first that recognises a run reads it. SGLang's layout extends vLLM's, and
 * AIPerf's extends GenAI-Perf's, so those two come first in their pairs.
 */
static const struct client_reader *const clients[] = {
	&sglang_client,	    &vllm_client,     &aiperf_client,
	&genai_perf_client, &guidellm_client, &inference_perf_client,
	&llmperf_client,
};

struct reading {
	struct log_scan scan;
	json_t *reports;
	size_t runs; /* how many reports this input has given */
	/* The open run of single requests, and its client; or NULL. */
	struct request_totals requests;
	const struct client_reader *requests_client;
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

static const struct client_reader *client_of_request(const json_t *value)
{
	for (size_t i = 0; i < COUNT_OF(clients); i++)
		if (clients[i]->recognises_request &&
		    clients[i]->recognises_request(value))
			return clients[i];
	return NULL;
}

bool measured_recognises(const json_t *value)
{
	return client_of(value);
}

static bool add_report(struct reading *reading, struct measurement *measurement,
		       const char *client)
{
	json_t *report = measurement_report(measurement, client,
					    input_name(reading->scan.input),
					    ++reading->runs);

	return report && json_array_append_new(reading->reports, report) == 0;
}

static bool add_run(struct reading *reading, const struct client_reader *client,
		    const json_t *run)
{
	struct measurement measurement = measurement_start(&reading->error);
	bool ok = client->read(&measurement, run) &&
		  add_report(reading, &measurement, client->name);

	measurement_release(&measurement);
	return ok;
}

static bool add_logged_run(struct reading *reading, const json_t *heading)
{
	struct measurement measurement = measurement_start(&reading->error);
	bool ok = logged_run_read(&measurement, heading, &reading->scan) &&
		  add_report(reading, &measurement, LOG_CLIENT);

	measurement_release(&measurement);
	return ok;
}

/* Makes one report of the single requests so far, if there are any. */
static bool close_requests(struct reading *reading)
{
	if (!reading->requests.sent)
		return true;

	struct measurement measurement = measurement_start(&reading->error);

	request_totals_sum_up(&reading->requests, &measurement);
	request_totals_release(&reading->requests);

	bool ok = add_report(reading, &measurement,
			     reading->requests_client->name);

	measurement_release(&measurement);
	return ok;
}

static bool add_request(struct reading *reading,
			const struct client_reader *client,
			const json_t *request)
{
	if (client != reading->requests_client && !close_requests(reading))
		return false;
	reading->requests_client = client;
	return client->add_request(&reading->requests, request,
				   &reading->error);
}

/* Sets the error for valid JSON that no reader recognises. */
static bool refuse_unknown(struct reading *reading, const json_t *value)
{
	const struct log_scan *scan = &reading->scan;
	struct error *error = &reading->error;

	if (reading->saw_benchmark) {
		error_set(error, "this JSON is not a benchmark's result");
		return error_hint(error, "remove it; a record starts a line of "
					 "its own");
	}
	/* A lone line among aisim's records is better blamed as a record. */
	reading->saw_benchmark =
		scan->first_line == 1 ||
		scan->first_line < input_line_number(scan->input);
	if (json_at(value, "type") && json_at(value, "config")) {
		error_set(error, "this record does not have a line to itself");
		return error_hint(error, "give each record on one line, as "
					 "aisim wrote it");
	}
	error_set(error, "this is valid JSON, but no known client's result");
	return error_hint(error, "a measured run is " MEASURED_FORMATS);
}

static bool add_object(struct reading *reading, const json_t *value)
{
	const struct client_reader *client = client_of(value);
	const struct client_reader *sender = client_of_request(value);
	bool is_log = logged_run_is_heading(value);
	struct error *error = &reading->error;

	if (!client && !sender && !is_log && !quality_is_score(value))
		return refuse_unknown(reading, value);
	reading->saw_benchmark = true;
	if (client)
		return add_run(reading, client, value);
	if (sender)
		return add_request(reading, sender, value);
	if (is_log)
		return add_logged_run(reading, value);
	error_set(error, "this is a score of answers, not a run");
	return error_hint(error, "give it after the run's file: FILE --quality "
				 "SCORE");
}

/*
 * Runs also come in lists: GuideLLM's benchmarks, or as jq -s writes them. A
 * list of single requests is one run.
 */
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
	return close_requests(reading);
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
	struct reading reading = {
		.scan.input = input,
		.reports = reports,
	};
	bool ok = add_all(&reading) && close_requests(&reading) &&
		  check_any(&reading);

	request_totals_release(&reading.requests);
	log_scan_release(&reading.scan);
	if (ok)
		return READ_OK;
	if (!reading.saw_benchmark)
		return READ_END;
	*error = reading.error;
	error_at(error, input_name(input), reading.scan.first_line);
	return READ_FAILED;
}

#include "score/measured/logged_run.h"

#include "score/measured/request_totals.h"

struct logged_run {
	struct request_totals totals;
	int64_t unstreamed; /* replies that came all at once */
	bool lacks_times;   /* some request does not say when it arrived */
};

bool logged_run_is_heading(const json_t *value)
{
	return json_is_object(json_at(value, "measured_log"));
}

static bool add_request(struct logged_run *run, const json_t *line,
			struct error *error)
{
	struct request_totals *totals = &run->totals;
	struct reply reply;
	double arrival_ms;

	if (!client_time(line, "arrival_ms", 1, &arrival_ms, error) ||
	    !client_time(line, "ttft_ms", 1, &reply.ttft_ms, error) ||
	    !client_time(line, "e2e_latency_ms", 1, &reply.e2e_latency_ms,
			 error) ||
	    !client_number_at(line, "input_tokens", &reply.input_tokens,
			      error) ||
	    !client_number_at(line, "output_tokens", &reply.output_tokens,
			      error))
		return false;
	/* Gateways log such a reply's end as its first token. */
	if (reply.output_tokens >= 2 && reply.ttft_ms >= reply.e2e_latency_ms) {
		reply.ttft_ms = NAN;
		run->unstreamed++;
	}
	reply_derive_tpot(&reply);
	if (isnan(arrival_ms)) {
		run->lacks_times = true;
		arrival_ms = 0;
	}
	request_totals_send(totals, ns_from_ms(arrival_ms));
	request_totals_complete(totals, &reply);
	if (arrival_ms + reply.e2e_latency_ms <= TIME_MAX_MS)
		totals->end_ns =
			max64(totals->end_ns,
			      ns_from_ms(arrival_ms + reply.e2e_latency_ms));
	return true;
}

static bool add_requests(struct logged_run *run, int64_t count,
			 struct log_scan *scan, struct error *error)
{
	while (run->totals.sent < count) {
		json_t *line = NULL;

		if (log_scan_next(scan, &line, error) == READ_FAILED)
			return false;

		bool is_request = json_at(line, "output_tokens") &&
				  !json_at(line, "type");
		bool ok = is_request && add_request(run, line, error);

		json_decref(line);
		if (!is_request) {
			error_set(error,
				  "the measured log stops after %lld of its "
				  "%lld requests",
				  (long long)run->totals.sent,
				  (long long)count);
			error_hint(error, "write it again with aisim-trace "
					  "--measured, and keep every line");
		}
		if (!ok)
			return false;
	}
	return true;
}

/* A prediction's latencies are of all requests, so say where these are not. */
static void warn_of_missing(struct measurement *measurement,
			    const struct logged_run *run)
{
	static const struct {
		enum metric_family family;
		const char *name, *figures;
	} columns[] = {
		{ FAMILY_TTFT, "TTFT", "TTFT and TPOT" },
		{ FAMILY_E2E_LATENCY, "end-to-end latency",
		  "TPOT and end-to-end latency" },
	};
	long long requests = run->totals.completed;

	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		long long known =
			run->totals.latencies[columns[i].family].so_far.count;

		if (!known)
			json_append_printf(measurement->warnings,
					   "the log has no %s, so its %s are "
					   "unknown",
					   columns[i].name, columns[i].figures);
		else if (known < requests)
			json_append_printf(
				measurement->warnings,
				"%lld of the log's %lld requests have no %s; "
				"its %s are those of the rest",
				requests - known, requests, columns[i].name,
				columns[i].figures);
	}
	if (run->unstreamed)
		json_append_printf(
			measurement->warnings,
			"%lld replies have no TTFT because they were "
			"not streamed: their first token is logged "
			"at their end",
			(long long)run->unstreamed);
}

static void repeat_warnings(struct measurement *measurement,
			    const json_t *heading)
{
	const json_t *warnings = json_at(heading, "measured_log.warnings");

	for (size_t i = 0; i < json_array_size(warnings); i++)
		if (json_is_string(json_array_get(warnings, i)))
			json_array_append(measurement->warnings,
					  json_array_get(warnings, i));
}

/* Keeps the settings that say which rows of which log were measured. */
static void take_traffic(json_t *config, const json_t *heading)
{
	static const char *const keys[] = { "paths", "where", "window",
					    "peak" };
	const json_t *given = json_at(heading, "measured_log.source");
	json_t *source = alloc_checked(json_pack("{ss}", "type", "trace"));

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_at(given, keys[i]))
			json_put(source, keys[i],
				 json_incref(json_at(given, keys[i])));
	json_put_at(config, "traffic.source", source);
	json_put_at(config, LOAD "type", json_string(LOGGED_LOAD));
}

static bool read_count(const json_t *heading, const char *path, int64_t *count,
		       struct error *error)
{
	double number = json_number_at(heading, path);

	if (!(number >= 0 && number <= INT32_MAX && number == floor(number)))
		return error_key(error, path, "expected a count, got %s",
				 json_show(json_at(heading, path)).text);
	*count = (int64_t)number;
	return true;
}

bool logged_run_read(struct measurement *measurement, const json_t *heading,
		     struct log_scan *scan)
{
	struct error *error = measurement->error;
	struct logged_run run = { 0 };
	int64_t completed = 0, failed = 0;
	bool ok = read_count(heading, "measured_log.completed", &completed,
			     error) &&
		  read_count(heading, "measured_log.failed", &failed, error) &&
		  add_requests(&run, completed, scan, error);

	if (ok) {
		run.totals.sent += failed;
		if (run.lacks_times)
			run.totals.end_ns = 0;
		request_totals_sum_up(&run.totals, measurement);
		repeat_warnings(measurement, heading);
		warn_of_missing(measurement, &run);
		take_traffic(measurement->config, heading);
	}
	request_totals_release(&run.totals);
	return ok;
}

/* This file reads runs from predictions, each followed by its results. */
#include <strings.h>

#include "collect/calibrate/runs.h"
#include "record/stream.h"
#include "score/measured/measured.h"
#include "score/metrics/report.h"

/* A measured load and its prediction's may differ by this ratio. */
static const double same_load = 1.02;

/* Refuses a benchmark whose rate or concurrency is not its prediction's. */
static bool check_load(const struct measured_run *run, const json_t *report,
		       struct error *error)
{
	const struct traffic *traffic = &run->prediction.config.traffic;
	const json_t *load = json_at(report, "config.traffic.load");
	double rate = json_number_at(load, "requests_per_second");
	double clients = json_number_at(load, "concurrency");
	/* Clients beyond the number of requests change nothing. */
	double most = report_metric(report, METRIC_NUM_REQUESTS);
	bool closed = traffic->load.type == LOAD_CONCURRENCY;
	bool timed = traffic->load.type == LOAD_TRACE_TIMESTAMPS;

	if (timed && (!run->from_log || traffic->load.speedup == 1))
		return true;
	if (run->from_log && run->prediction.trace)
		error_set(error, "measured at the log's own times");
	else if (rate > 0 &&
		 (closed || differ_by(rate, traffic_rate(traffic), same_load)))
		error_set(error, "measured at %g requests a second", rate);
	else if (clients > 0 &&
		 (!closed ||
		  differ_by(fmin(clients, most),
			    fmin((double)traffic_slots(traffic), most),
			    same_load)))
		error_set(error, "measured at a concurrency of %g", clients);
	else
		return true;
	return error_hint(error,
			  "%s has another traffic.load; give each load a "
			  "prediction and a result file of its own",
			  run->prediction.path);
}

static bool check_figures(const struct measured_run *run, struct error *error)
{
	if (run_has_figures(run))
		return true;
	error_set(error, "the benchmark has no mean TTFT, TPOT or throughput, "
			 "nor any percentile");
	return error_hint(error, "run it again, or pass --skip-failed");
}

/* Gives a prediction that names no endpoint the one that its benchmark used. */
static void take_endpoint(struct traffic *traffic, const json_t *report)
{
	const json_t *client = json_at(report, "config.client");

	if (traffic->endpoint == UNSET)
		traffic->endpoint =
			endpoint_named(json_text_at(client, "endpoint"));
	if (traffic->endpoint == UNSET)
		traffic->endpoint =
			endpoint_named(json_text_at(client, "backend"));
}

static bool add_report(struct runs *runs, struct measured_run run,
		       const json_t *report, struct error *error)
{
	const json_t *warnings = json_at(report, "warnings");

	if (!report_is_measured(report)) {
		error_set(error, "this report is simulated, not measured");
		return error_hint(error, "give the benchmark client's file");
	}
	run.from_log = strcmp(json_text_at(report, "client"), LOG_CLIENT) == 0;
	run.measured = reading_of(json_at(report, "metrics"));
	take_endpoint(&run.prediction.config.traffic, report);
	if (!check_figures(&run, error) || !check_load(&run, report, error)) {
		error_at(error, run.file, run.line);
		return runs_skip_failure(runs, error);
	}
	for (size_t i = 0; i < json_array_size(warnings); i++)
		json_append_printf(
			runs->notes, "%s: %s", run.file,
			json_string_value(json_array_get(warnings, i)));
	VECTOR_PUSH(*runs, run);
	return true;
}

static bool is_report(struct line line)
{
	struct error not_json;
	json_t *value = json_parse(line.text, line.length, &not_json);
	bool found = strcmp(json_text_at(value, "type"), "report") == 0;

	json_decref(value);
	return found;
}

static bool add_record(struct runs *runs, struct measured_run run,
		       const struct record *record, struct error *error)
{
	if (record->type == RECORD_REPORT)
		return report_check(record->json, error) &&
		       add_report(runs, run, record->json, error);
	error_set(error, "expected a measured report");
	return error_hint(error, "keep only the lines whose type is report");
}

static bool read_reports(struct runs *runs, struct measured_run run,
			 struct input *input, struct error *error)
{
	struct stream *stream = stream_from_input(input);
	const struct record *record;
	bool ok;

	do {
		ok = stream_next(stream, &record, error);
		run.line = input_line_number(input);
		if (ok && record)
			ok = add_record(runs, run, record, error);
	} while (ok && record);
	stream_close(stream);
	return ok || input_locate(input, error);
}

static bool read_benchmarks(struct runs *runs, struct measured_run run,
			    struct input *input, struct error *error)
{
	json_t *reports = json_array();
	enum read_result result = measured_read(input, reports, error);
	bool ok = result == READ_OK;

	if (result == READ_END) {
		error_set(error, "not a benchmark's results");
		error_hint(error, "give " MEASURED_FORMATS
				  "; a prediction's name ends in .yaml");
	}
	for (size_t i = 0; ok && i < json_array_size(reports); i++)
		ok = add_report(runs, run, json_array_get(reports, i), error);
	json_decref(reports);
	return ok || error_at(error, run.file, 0);
}

/* Reports may follow a client's results, as they may for aisim-score. */
static bool read_results(struct runs *runs, struct measured_run run,
			 const char *path, struct error *error)
{
	struct input *input = input_open(path, error);
	struct line line;

	if (!input)
		return false;
	run.file = input_path_name(path);

	enum read_result result = input_line(input, &line, error);
	bool ok = result != READ_FAILED;
	bool is_client_file = result != READ_OK || !is_report(line);

	if (result == READ_OK)
		input_unread(input);
	if (ok && is_client_file)
		ok = read_benchmarks(runs, run, input, error);
	ok = ok && read_reports(runs, run, input, error);
	input_close(input);
	return ok;
}

static bool is_prediction(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && (strcasecmp(suffix, ".yaml") == 0 ||
			  strcasecmp(suffix, ".yml") == 0);
}

/* The paths are a prediction's, then those of its results. */
static bool read_prediction(struct runs *runs, const char *const *paths,
			    size_t count, struct error *error)
{
	struct measured_run run = { .weight = 1 };

	if (!is_prediction(*paths) || count == 1) {
		if (is_prediction(*paths))
			error_set(error, "no result follows this prediction");
		else
			error_set(error, "no prediction comes before this");
		error_hint(error, "give each RUN.yaml, then the results that "
				  "measured it");
		return error_at(error, input_path_name(*paths), 0);
	}
	if (!runs_read_prediction(runs, &run, *paths, error))
		return runs_skip_failure(runs, error);
	for (size_t i = 1; i < count; i++)
		if (!read_results(runs, run, paths[i], error))
			return false;
	return true;
}

bool runs_read_files(struct runs *runs, const char *const *paths, size_t count,
		     struct error *error)
{
	for (size_t first = 0, end; first < count; first = end) {
		end = first + 1;
		while (end < count && !is_prediction(paths[end]))
			end++;
		if (!read_prediction(runs, paths + first, end - first, error))
			return false;
	}
	return true;
}

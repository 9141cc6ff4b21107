#include "trace/trace.h"

#include <string.h>

#include "record/spec.h"
#include "record/workload.h"
#include "trace/measured.h"
#include "trace/stats.h"
#include "trace/traffic_reader.h"

static bool write_requests(struct request_source source, struct output *output,
			   struct error *error)
{
	const struct request_record *request;

	while (output_check(output, error) &&
	       source.next(source.context, &request, error)) {
		if (!request)
			return true;
		flat_write(output_buffer(output), &request_table, request);
		output_lines_done(output);
	}
	return false;
}

/* Writes all of a source's requests, which for a large log come in batches. */
static bool write_batches(const struct traffic *traffic, struct import *trace,
			  struct output *output, struct error *error)
{
	bool ok;

	do {
		struct traffic_reader reader;

		ok = write_requests(
			traffic_reader_open(&reader, traffic, trace), output,
			error);
		traffic_reader_close(&reader);
		ok = ok && import_next_batch(trace, traffic, error);
	} while (ok && trace->rows.count);
	return ok;
}

/* Writes the spec, if any, then a workload line, the requests and an end. */
static bool write_run(const struct line *spec, struct traffic *traffic,
		      struct import *trace, struct output *output,
		      struct error *error)
{
	static const char end[] = "{\"type\":\"end\"}";
	struct workload workload = { .concurrency = traffic_slots(traffic),
				     .agentic_lanes =
					     traffic->load.agentic_lanes,
				     .traffic = traffic };

	workload.warnings.items = trace->warnings.items;
	workload.warnings.count = trace->warnings.count;
	if (spec)
		output_line(output, spec->text, spec->length);
	workload_write(output_buffer(output), &workload);
	if (!write_batches(traffic, trace, output, error))
		return false;
	output_hold_line(output, end, strlen(end));
	return true;
}

/* A trace is read first, so that a bad one leaves no start of a run behind. */
static bool trace_traffic(const struct line *spec, struct traffic *traffic,
			  struct output *output, json_t *notes,
			  struct error *error)
{
	if (traffic->load.type == LOAD_KV_FRACTION) {
		error_key(error, "config.traffic.load.type",
			  "has not been turned into a concurrency");
		return error_hint(error, "aisim-compile does that");
	}

	struct import trace = {
		.takes_batches = traffic->load.type != LOAD_CONCURRENCY &&
				 !traffic->scale,
	};
	bool ok = traffic_load_trace(&trace, traffic, notes, error) &&
		  write_run(spec, traffic, &trace, output, error);

	import_release(&trace);
	return ok;
}

static bool trace_spec(const struct record *spec, struct output *output,
		       json_t *notes, struct error *error)
{
	struct arena arena = { 0 };
	struct traffic traffic = { 0 };
	bool ok = spec_read_traffic(spec->json, &traffic, &arena, error) &&
		  trace_traffic(&spec->line, &traffic, output, notes, error);

	arena_release(&arena);
	return ok;
}

static bool trace_record(const struct record *record, struct output *output,
			 json_t *notes, struct error *error)
{
	if (record->type == RECORD_SPEC)
		return trace_spec(record, output, notes, error);
	if (record_is_of_run(record)) {
		error_set(error, "expected a spec, but this stream has been "
				 "traced already");
		return error_hint(error, "give it to aisim-replay, or read it "
					 "as a trace with --import");
	}
	output_hold_line(output, record->line.text, record->line.length);
	return true;
}

static bool refuse_specless(struct stream *stream, struct error *error)
{
	error_set(error, "the input holds no spec");
	error_hint(error, "pipe in aisim-compile's output, or pass --requests "
			  "or --import");
	return stream_locate(stream, error);
}

bool trace_specs(struct stream *stream, struct output *output, json_t *notes,
		 struct error *error)
{
	const struct record *record;
	bool empty = true;

	while (stream_next(stream, &record, error)) {
		if (!record && empty)
			return refuse_specless(stream, error);
		if (!record)
			return true;
		if (!trace_record(record, output, notes, error)) {
			if (error_status(error) == STATUS_BAD_INPUT)
				stream_locate(stream, error);
			return false;
		}
		empty = false;
	}
	return false;
}

static bool write_stats(const struct traffic *traffic, struct output *output,
			json_t *notes, struct error *error)
{
	struct import import = { .for_stats = true };
	bool ok = import_read(&import, traffic, notes, error) &&
		  stats_write(&import, output, error);

	import_release(&import);
	return ok;
}

static bool write_measurement(const struct traffic *traffic,
			      struct output *output, json_t *notes,
			      struct error *error)
{
	if (traffic->source.type != SOURCE_TRACE) {
		error_set(error, "--measured needs a log");
		return error_hint(error, "give --import FILE, or a spec whose "
					 "traffic.source.type is trace");
	}
	if (traffic->load.type != LOAD_TRACE_TIMESTAMPS ||
	    traffic_speedup(traffic) != 1 || traffic->scale) {
		error_set(error, "--measured needs the log as it was recorded");
		return error_hint(
			error, "its latencies hold for no other load: use "
			       "trace_timestamps, with no speed-up or scale");
	}

	struct import import = { .for_stats = true };
	bool ok = import_read(&import, traffic, notes, error) &&
		  log_measurement_write(&import, traffic, output, error);

	import_release(&import);
	return ok;
}

bool trace_measure_spec(struct stream *stream, struct output *output,
			json_t *notes, struct error *error)
{
	const struct record *record;

	do
		if (!stream_next(stream, &record, error))
			return false;
	while (record && record->type != RECORD_SPEC);
	if (!record)
		return refuse_specless(stream, error);

	struct arena arena = { 0 };
	struct traffic traffic = { 0 };
	bool ok = (spec_read_traffic(record->json, &traffic, &arena, error) &&
		   write_measurement(&traffic, output, notes, error)) ||
		  stream_locate(stream, error);

	arena_release(&arena);

	/* The rest is read, so that the program that writes it can finish. */
	while (ok && record)
		ok = stream_next(stream, &record, error);
	return ok;
}

bool trace_settings(const struct settings *settings, enum trace_product product,
		    struct output *output, json_t *notes, struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena,
					 .notes = notes,
					 .error = error };
	struct traffic traffic = { 0 };
	bool ok = trace_options_read(&traffic, settings,
				     product == PRODUCT_STATS, &context);

	if (ok && product == PRODUCT_STATS)
		ok = write_stats(&traffic, output, notes, error);
	else if (ok && product == PRODUCT_MEASUREMENT)
		ok = write_measurement(&traffic, output, notes, error);
	else if (ok)
		ok = trace_traffic(NULL, &traffic, output, notes, error);
	arena_release(&arena);
	return ok;
}

#include "trace/trace.h"

#include <string.h>

#include "record/spec.h"
#include "record/workload.h"
#include "trace/import/import.h"
#include "trace/stats.h"
#include "trace/synthetic.h"

/* A trace is read first, so that a bad one leaves no start of a run behind. */
static bool write_run(const struct line *spec, struct traffic *traffic,
		      struct output *output, json_t *notes, struct error *error)
{
	static const char end[] = "{\"type\":\"end\"}";
	bool recorded = traffic->source.type == SOURCE_TRACE;
	struct import import = { 0 };

	if (traffic->load.type == LOAD_KV_FRACTION) {
		error_key(error, "config.traffic.load.type",
			  "has not been turned into a concurrency");
		return error_hint(error, "aisim-compile does that");
	}

	bool ok = !recorded || import_read(&import, traffic, notes, error);

	if (ok) {
		if (spec)
			output_line(output, spec->text, spec->length);
		workload_write(
			output_buffer(output),
			&(struct workload){ traffic_slots(traffic), traffic });
		import_write(&import, output);
		ok = recorded || synthetic_write(traffic, output, error);
	}
	if (ok)
		output_hold_line(output, end, strlen(end));
	import_release(&import);
	return ok;
}

static bool trace_spec(const struct record *spec, struct output *output,
		       json_t *notes, struct error *error)
{
	struct arena arena = { 0 };
	struct traffic traffic = { 0 };
	bool ok = spec_read_traffic(spec->json, &traffic, &arena, error) &&
		  write_run(&spec->line, &traffic, output, notes, error);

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

bool trace_specs(struct stream *stream, struct output *output, json_t *notes,
		 struct error *error)
{
	const struct record *record;
	bool empty = true;

	while (stream_next(stream, &record, error)) {
		if (!record && empty) {
			error_set(error, "the input holds no spec");
			error_hint(error, "pipe in aisim-compile's output, or "
					  "pass --requests or --import");
			return stream_locate(stream, error);
		}
		if (!record)
			return true;
		if (!trace_record(record, output, notes, error))
			return error_status(error) == STATUS_BAD_INPUT &&
			       stream_locate(stream, error);
		empty = false;
	}
	return false;
}

static bool write_stats(const struct traffic *traffic, struct output *output,
			json_t *notes, struct error *error)
{
	struct import import = { .for_stats = true };
	bool ok = import_read(&import, traffic, notes, error);

	if (ok)
		stats_write(&import, output);
	import_release(&import);
	return ok;
}

bool trace_settings(const struct settings *settings, bool stats,
		    struct output *output, json_t *notes, struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { &arena, notes, error };
	struct traffic traffic = { 0 };
	bool ok = trace_options_read(&traffic, settings, stats, &context) &&
		  (stats ? write_stats(&traffic, output, notes, error)
			 : write_run(NULL, &traffic, output, notes, error));

	arena_release(&arena);
	return ok;
}

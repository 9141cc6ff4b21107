/* This file imports aisim's own request lines: bare, or as one stored run. */
#include "trace/import/importers.h"

#include "record/stream.h"

static bool read_stream(struct import *import, struct stream *stream,
			const struct input *input, json_t *notes,
			struct error *error)
{
	const struct record *record;
	bool open = false;
	bool ended = false;

	while (stream_next(stream, &record, error)) {
		if (!record)
			return !open ||
			       error_set(error, "the run is cut short: its end "
						"line is missing");
		if (record->type == RECORD_REQUEST && ended) {
			error_set(error, "a second run starts here");
			return error_hint(error,
					  "a trace is one run; split the file");
		}
		if (record->type == RECORD_REQUEST &&
		    record->request.play_id.length) {
			error_set(error, "the requests of an agent's task "
					 "cannot be imported again");
			return error_hint(
				error,
				"give these lines to aisim-replay as they are");
		}
		if (record->type == RECORD_REQUEST)
			import_add(import, &record->request, input);
		if (record->type == RECORD_WORKLOAD &&
		    json_at(record->json, "concurrency"))
			json_append_printf(
				notes, "the trace's own concurrency has no "
				       "effect: the load is the one that it "
				       "is imported under");
		open = record->type == RECORD_WORKLOAD ||
		       (open && record->type != RECORD_END);
		ended |= record->type == RECORD_END;
	}
	return false;
}

bool import_requests(struct import *import, struct input *input,
		     const struct source *source, json_t *notes,
		     struct error *error)
{
	if (source->where.count) {
		error_set(error, "--where, or source.where, does not apply to "
				 "request lines");
		return error_hint(error,
				  "the format jsonl reads them as a table");
	}

	struct stream *stream = stream_from_input(input);
	bool ok = read_stream(import, stream, input, notes, error);

	if (source->block_size != HASH_BLOCK_TOKENS)
		json_append_printf(notes,
				   "traffic.source.block_size has no effect: "
				   "request lines give their own");
	if (source->columns ||
	    (source->time_unit != UNSET &&
	     strcmp(time_unit_names[source->time_unit], "ms") != 0))
		json_append_printf(
			notes, "columns and a time unit have no effect on "
			       "request lines; the format jsonl takes them");
	stream_close(stream);
	return ok;
}

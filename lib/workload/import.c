#include "workload/import.h"

static const struct importer *const importers[] = {
	[TRACE_MOONCAKE] = &mooncake_importer,
	[TRACE_MOONCAKE_DELTA] = &mooncake_importer,
	[TRACE_AISIM] = &request_importer,
};

void import_add(struct import *import, const struct request_record *request,
		const struct input *input)
{
	size_t line = input_line_number(input);
	struct import_row row = { *request, line, line, request->arrival_ns };

	flat_keep(&request_table, &row.request, &import->arena);
	VECTOR_PUSH(import->rows, row);
}

void import_release(struct import *import)
{
	free(import->rows.items);
	arena_release(&import->arena);
}

static const struct importer *detect(struct line first, struct error *error)
{
	json_t *value = json_parse(first.text, first.length, error);
	const struct importer *found = NULL;

	for (size_t i = 0;
	     json_is_object(value) && !found && i < COUNT_OF(importers); i++)
		if (importers[i] && importers[i]->recognises(value))
			found = importers[i];
	if (value && !found)
		error_set(error, "%s is not a row of a known format",
			  json_is_object(value) ? "this"
						: json_show(value).text);
	if (!found)
		error_hint(error,
			   "each line must be a request line, or a Mooncake "
			   "row with hash_ids and output_length");
	json_decref(value);
	return found;
}

static bool read_rows(struct import *import, struct input *input,
		      const struct source *source, json_t *notes,
		      struct error *error)
{
	struct line first;
	enum read_result result = input_line(input, &first, error);

	if (result == READ_FAILED)
		return false;
	if (result == READ_OK) {
		const struct importer *importer =
			source->format == TRACE_AUTO
				? detect(first, error)
				: importers[source->format];

		input_unread(input);
		if (!importer ||
		    !importer->read(import, input, source, notes, error))
			return false;
	}
	return import->rows.count ||
	       error_set(error, "the trace holds no requests");
}

static void find_sessions(struct import *import)
{
	json_t *firsts = json_object();

	for (size_t i = 0; i < import->rows.count; i++) {
		struct import_row *row = &import->rows.items[i];
		struct label id = row->request.session_id;
		const json_t *first =
			id.length ? json_object_getn(firsts, id.json, id.length)
				  : NULL;

		if (first) {
			row->session_line =
				import->rows.items[json_integer_value(first)]
					.line;
			row->session_ns =
				import->rows.items[json_integer_value(first)]
					.session_ns;
		} else if (id.length) {
			json_object_setn_new_nocheck(
				firsts, id.json, id.length,
				json_integer((json_int_t)i));
		}
	}
	json_decref(firsts);
}

static int by_file_position(const void *left, const void *right)
{
	const struct import_row *a = left;
	const struct import_row *b = right;
	int order =
		compare64((int64_t)a->session_line, (int64_t)b->session_line);

	return order ? order : compare64((int64_t)a->line, (int64_t)b->line);
}

/* Warm-up rows have no time, and so come first. */
static int by_time(const void *left, const void *right)
{
	int order = compare64(((const struct import_row *)left)->session_ns,
			      ((const struct import_row *)right)->session_ns);

	return order ? order : by_file_position(left, right);
}

/* Makes a later turn's timestamp a delay, unless it has one. */
static bool link_turn(struct request_record *request, int64_t previous_ns,
		      bool delta, struct error *error)
{
	if (request->delay_ns == UNSET && request->arrival_ns != UNSET) {
		if (previous_ns == UNSET) {
			error_set(error, "this turn has a timestamp, but the "
					 "one before it has none");
			return error_hint(error, "give this one a delay");
		}
		if (request->arrival_ns < previous_ns) {
			error_set(error, "this turn is stamped earlier than "
					 "the one before it");
			return error_hint(error, "put a session's rows in "
						 "order, or give each a delay");
		}
		request->delay_ns = request->arrival_ns - previous_ns;
	}
	request->arrival_ns = UNSET;
	request->extends |= delta;
	return true;
}

struct timeline {
	bool timed;
	int64_t origin_ns;
	double speedup;
};

static bool rescale(int64_t *ns, int64_t origin_ns, double speedup,
		    struct error *error)
{
	if (*ns == UNSET)
		return true;
	*ns = max64(0, *ns - origin_ns);
	if ((double)*ns / speedup > (double)TIME_MAX_NS)
		return error_set(error,
				 "at this speedup the time is past %lld ms",
				 (long long)TIME_MAX_MS);
	if (speedup != 1)
		*ns = llround((double)*ns / speedup);
	return true;
}

static bool place_in_time(struct request_record *request, bool first,
			  struct timeline *timeline, struct error *error)
{
	if (!timeline->timed) {
		request->arrival_ns = UNSET;
		return true;
	}
	if (first && !request->warmup && request->arrival_ns == UNSET) {
		error_set(error, "the row has no time of arrival");
		return error_hint(
			error,
			"add one, or replay the trace under a concurrency");
	}
	if (timeline->origin_ns == UNSET)
		timeline->origin_ns = request->arrival_ns;
	return rescale(&request->arrival_ns, timeline->origin_ns,
		       timeline->speedup, error) &&
	       rescale(&request->cancel_ns, timeline->origin_ns,
		       timeline->speedup, error) &&
	       rescale(&request->delay_ns, 0, timeline->speedup, error);
}

static bool arrange(struct import *import, const struct traffic *traffic,
		    const char *name, struct error *error)
{
	struct timeline timeline = {
		traffic->load.type != LOAD_CONCURRENCY, UNSET,
		traffic->load.speedup == UNSET ? 1 : traffic->load.speedup
	};
	int64_t previous_ns = UNSET;

	find_sessions(import);
	qsort(import->rows.items, import->rows.count, sizeof(struct import_row),
	      timeline.timed ? by_time : by_file_position);
	for (size_t i = 0; i < import->rows.count; i++) {
		struct import_row *row = &import->rows.items[i];
		struct request_record *request = &row->request;
		bool first = row->line == row->session_line;
		int64_t stamp_ns = request->arrival_ns;

		if (first && request->delay_ns > 0) {
			error_set(error,
				  "the first row of a session has a delay");
			error_hint(error,
				   "only a later turn waits for a reply");
			return error_at(error, name, row->line);
		}
		if ((!first &&
		     !link_turn(request, previous_ns,
				traffic->source.format == TRACE_MOONCAKE_DELTA,
				error)) ||
		    !request_record_check(request, error) ||
		    !request_record_check_turn(request, first, error) ||
		    !place_in_time(request, first, &timeline, error))
			return error_at(error, name, row->line);
		previous_ns = stamp_ns;
		if (request->id == UNSET)
			request->id = (int64_t)i;
	}
	return true;
}

bool import_read(struct import *import, const struct traffic *traffic,
		 json_t *notes, struct error *error)
{
	struct input *input = input_open(traffic->source.paths.items[0], error);

	if (!input)
		return error_hint(
			error,
			"a trace's path is relative to the working directory");

	bool ok = (read_rows(import, input, &traffic->source, notes, error) ||
		   input_locate(input, error)) &&
		  arrange(import, traffic, input_name(input), error);

	input_close(input);
	return ok;
}

void import_write(const struct import *import, struct output *output)
{
	for (size_t i = 0; i < import->rows.count; i++) {
		flat_write(output_buffer(output), &request_table,
			   &import->rows.items[i].request);
		output_lines_done(output);
	}
}

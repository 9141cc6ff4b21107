#include "trace/import/importers.h"
#include "trace/import/log.h"

#include "trace/agents/agent_trace.h"

void import_add(struct import *import, const struct request_record *request,
		const struct input *input)
{
	size_t line = input_line_number(input);
	struct import_row row = { .request = *request,
				  .ttft_ns = UNSET,
				  .e2e_latency_ns = UNSET,
				  .line = line,
				  .session_line = line };

	flat_keep(&request_table, &row.request, &import->arena);
	VECTOR_PUSH(import->rows, row);
}

void import_release(struct import *import)
{
	if (import->rest)
		log_release(import->rest);
	free(import->rows.items);
	free(import->models.items);
	free(import->warnings.items);
	recording_release(&import->recording);
	arena_release(&import->arena);
}

void import_note_dropped(struct import *import, size_t rows, const char *why,
			 json_t *notes)
{
	import->dropped_rows += rows;
	if (rows)
		json_append_printf(notes, "dropped %zu row%s %s", rows,
				   rows > 1 ? "s" : "", why);
}

/*
 * An agent trace that a title or a list's bracket hid from import_read() would
 * pass for a table, and lose its dependencies.
 */
static bool refuse_hidden_agents(struct trace_table *table, struct error *error)
{
	struct line first;

	if (json_objects_next(&table->objects, &first, error) != READ_OK)
		return false;
	json_objects_unread(&table->objects);

	enum trace_format format = agent_format_of(first);

	if (format == TRACE_AUTO)
		return true;
	if (table->objects.is_document)
		return agent_refuse_document(format, error);
	error_set(error,
		  "a trace of the format %s starts here, below other text",
		  trace_format_names[format]);
	return error_hint(error, "remove the lines that are not JSON");
}

static bool read_rows(struct import *import, struct input *input,
		      const struct source *source, json_t *notes,
		      struct error *error)
{
	struct trace_table table;
	bool ok = trace_table_open(&table, input, source, notes, error);

	if (ok && table.is_json && source->format == TRACE_AUTO &&
	    !source->columns)
		ok = refuse_hidden_agents(&table, error);
	if (ok && table.format == TRACE_AISIM)
		ok = import_requests(import, input, source, notes, error);
	else if (ok)
		ok = import_table(import, &table, source, notes, error);
	import->format = table.format;
	trace_table_release(&table);
	if (ok && !import->rows.count)
		return error_set(error, "the trace holds no requests");
	return ok;
}

static bool is_unsized(const struct image_record *image)
{
	return max64(image->tokens, max64(image->width, image->height)) ==
	       UNSET;
}

/*
 * Gives the traffic's image size to each image that the trace leaves without
 * one, and places the images in the text. Statistics only count images, so
 * there any size will do.
 */
static bool size_images(struct import *import, const struct source *source,
			json_t *notes, struct error *error)
{
	const struct images *images = source->images;
	bool given = images && images->only.width != UNSET;
	struct image_size size = { .width = 1, .height = 1 };
	bool used = false;

	if (given)
		size = image_kind_size(&images->only, 0);
	for (size_t i = 0; i < import->rows.count; i++) {
		struct import_row *row = &import->rows.items[i];

		if (row->request.images.count)
			traffic_place_images(source, &row->request);
		for (size_t k = 0; k < row->request.images.count; k++) {
			struct image_record *image =
				&row->request.images.items[k];

			if (!is_unsized(image))
				continue;
			if (!given && !import->for_stats) {
				error_set(error, "the row has images, but not "
						 "their size");
				error->line = row->line;
				return error_hint(
					error, "give --image WxH, or the width "
					       "and height of source.images");
			}
			*image = image_size_record(&size);
			used = true;
		}
	}
	if (given && !used)
		json_append_printf(
			notes, "the image size has no effect: the trace has "
			       "no image without one");
	return true;
}

static bool prepare(struct import *import, const struct traffic *traffic,
		    json_t *notes, struct error *error)
{
	const struct source *source = &traffic->source;

	import_find_sessions(import);
	if (window_is_asked(source) && !import->is_cut &&
	    !import_cut_window(import, source, notes, error))
		return false;
	return size_images(import, source, notes, error) &&
	       import_arrange(import, &traffic->load, notes, error);
}

bool import_next_batch(struct import *import, const struct traffic *traffic,
		       struct error *error)
{
	if (!import->rest) {
		import->rows.count = 0;
		return true;
	}
	return log_next_batch(import->rest, error) &&
	       prepare(import, traffic, NULL, error);
}

static bool read_input(struct import *import, struct input *input,
		       struct paths files, const struct traffic *traffic,
		       json_t *notes, struct error *error)
{
	const struct source *source = &traffic->source;

	import->format = (enum trace_format)source->format;
	if (source->format == TRACE_AUTO && !source->columns &&
	    !agent_format_detect(input, files.items[0], &import->format, error))
		return false;
	if (agent_format_is(import->format))
		return import_agents(import, input, files, traffic, notes,
				     error);
	if (files.items[0] != source->paths.items[0]) {
		error_set(error, "is a folder, and not one of agent traces");
		error_hint(error, "name one file in it");
		return error_at(error, source->paths.items[0], 0);
	}
	return (read_rows(import, input, source, notes, error) ||
		input_locate(input, error)) &&
	       (prepare(import, traffic, notes, error) ||
		error_at(error, input_name(input), error->line));
}

bool import_read(struct import *import, const struct traffic *traffic,
		 json_t *notes, struct error *error)
{
	struct paths files =
		import_list_files(&traffic->source, &import->arena);
	struct input *input = input_open(files.items[0], error);

	if (!input) {
		free(files.items);
		return error_hint(
			error,
			"a trace's path is relative to the working directory");
	}

	json_t *remarks = json_array();
	bool ok = read_input(import, input, files, traffic, remarks, error);

	free(files.items);

	/* A search reads the trace for each candidate, but says these once. */
	for (size_t i = 0; notes && i < json_array_size(remarks); i++)
		json_add_once(notes, json_incref(json_array_get(remarks, i)));
	json_decref(remarks);
	input_close(input);
	return ok;
}

/*
 * This file imports the traces that trace/agents reads. They come as tasks in
 * order, so what is left is to choose a window of whole tasks and set the pace.
 */
#include "trace/import/importers.h"

#include <dirent.h>

#include "trace/agents/agent_trace.h"
#include "trace/import/peak.h"

/* A packed file, such as a.jsonl.gz, counts too. */
static int is_json_file(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && strstr(entry->d_name, ".json");
}

struct paths import_list_files(const struct source *source, struct arena *arena)
{
	bool takes_folders = source->format == TRACE_AUTO ||
			     agent_format_is((enum trace_format)source->format);
	struct paths files = { 0 };

	for (size_t i = 0; i < source->paths.count; i++) {
		const char *path = source->paths.items[i];
		struct dirent **entries = NULL;
		int count = 0;

		if (takes_folders)
			count = scandir(path, &entries, is_json_file,
					alphasort);
		if (count <= 0)
			VECTOR_PUSH(files, path);
		for (int k = 0; k < count; k++) {
			VECTOR_PUSH(files, arena_printf(arena, "%s/%s", path,
							entries[k]->d_name));
			free(entries[k]);
		}
		free(entries);
	}
	return files;
}

static bool refuse_unused(const struct agent_trace *trace, struct error *error)
{
	const struct source *source = trace->source;

	if (!source->columns && !source->where.count &&
	    source->time_unit == UNSET)
		return true;
	error_set(error,
		  "columns, where and a time unit do not go with the format %s",
		  trace_format_names[trace->format]);
	return error_hint(error, "leave them out: its keys and units are "
				 "fixed");
}

static bool check_load(const struct agent_trace *trace,
		       const struct traffic *traffic, bool for_stats,
		       struct error *error)
{
	const struct source *source = &traffic->source;
	int type = traffic->load.type;

	if (trace->format == TRACE_APPLIED_COMPUTE) {
		if (source->window.count || source->peak != UNSET) {
			error_set(error, "the trace has no times to cut by");
			return error_hint(error,
					  "leave out the window or peak");
		}
		if (type == LOAD_CONCURRENCY || for_stats)
			return true;
		error_set(error, "the trace has no times of arrival");
		return error_hint(error, "give --concurrency N, or a load of "
					 "type concurrency");
	}
	if (type == LOAD_TRACE_TIMESTAMPS ||
	    !trace->requests.items->request.play_id.length)
		return true;
	error_set(error, "these agents' tasks are replayed at their own times");
	return error_hint(error, "use a load of type trace_timestamps, whose "
				 "agentic_lanes limits the tasks at once");
}

/* The tasks that start from one time and before another, on the trace's clock.
 */
struct span {
	int64_t from_ns, until_ns;
};

/* A task's tokens all count at its start, as it stays or goes as a whole. */
static bool find_peak(const struct agent_trace *trace, struct span *span,
		      struct error *error)
{
	int64_t length_ns = ns_from_ms(1000 * trace->source->peak);
	struct peak_finder *finder = peak_finder_new();
	struct peak peak = { 0 };

	for (size_t i = 0; i < trace->requests.count; i++) {
		const struct agent_request *item = &trace->requests.items[i];

		peak_finder_add(finder, item->task_start_ns,
				item->request.input_tokens +
					item->request.output_tokens);
	}

	bool ok = peak_find(finder, length_ns, &peak, error);

	span->from_ns = peak.start_ns;
	span->until_ns = peak.start_ns + length_ns;
	peak_finder_free(finder);
	return ok;
}

static bool find_span(const struct agent_trace *trace, struct span *span,
		      struct error *error)
{
	const struct source *source = trace->source;
	int64_t first_ns = trace->requests.items->task_start_ns;

	*span = (struct span){ .from_ns = first_ns, .until_ns = INT64_MAX };
	if (source->peak != UNSET)
		return find_peak(trace, span, error);
	if (source->window.count)
		span->from_ns += ns_from_ms(1000 * source->window.items[0]);
	if (source->window.count > 1)
		span->until_ns =
			first_ns + ns_from_ms(1000 * source->window.items[1]);
	return true;
}

static bool set_pace(struct request_record *request, int64_t origin_ns,
		     const struct load *load, struct error *error)
{
	double speedup = load->speedup == UNSET ? 1 : load->speedup;

	if (load->type == LOAD_CONCURRENCY)
		request->arrival_ns = UNSET;
	for (size_t i = 0; i < request->after.count; i++)
		if (!import_rescale(&request->after.items[i].delay_ns, 0,
				    speedup, error))
			return false;
	return import_rescale(&request->arrival_ns, origin_ns, speedup, error);
}

static bool add_rows(struct import *import, const struct agent_trace *trace,
		     const struct load *load, json_t *notes,
		     struct error *error)
{
	const struct agent_request *items = trace->requests.items;
	int64_t origin_ns = UNSET;
	struct span span;

	if (!find_span(trace, &span, error))
		return false;
	for (size_t i = 0; i < trace->requests.count; i++) {
		struct import_row row = { .request = items[i].request,
					  .ttft_ns = UNSET,
					  .e2e_latency_ns = UNSET,
					  .line = items[i].line,
					  .session_ns =
						  items[i].task_start_ns };

		if (row.session_ns < span.from_ns ||
		    row.session_ns >= span.until_ns)
			continue;
		if (origin_ns == UNSET)
			origin_ns = row.session_ns;

		/* Statistics count a task as one session, by its first row. */
		if (!i || items[i].task != items[i - 1].task)
			row.session_line = row.line;
		row.request.id = (int64_t)import->rows.count;
		if (!set_pace(&row.request, origin_ns, load, error))
			return error_at(error, items[i].file, items[i].line);
		VECTOR_PUSH(import->rows, row);
	}
	import->window_start_ns = span.from_ns - items->task_start_ns;
	import_note_dropped(import, trace->requests.count - import->rows.count,
			    "outside the window", notes);
	if (import->rows.count)
		return true;
	error_set(error, "no task starts in the window");
	return error_hint(
		error,
		"it counts seconds from the first task, and the last "
		"starts at %.3f",
		ms_from_ns(items[trace->requests.count - 1].task_start_ns -
			   items->task_start_ns) /
			1000);
}

bool import_agents(struct import *import, struct input *input,
		   struct paths files, const struct traffic *traffic,
		   json_t *notes, struct error *error)
{
	struct agent_trace trace = { .source = &traffic->source,
				     .format = import->format,
				     .arena = &import->arena };
	bool ok = refuse_unused(&trace, error) &&
		  agent_trace_read(&trace, input, files.items + 1,
				   files.count - 1, error) &&
		  check_load(&trace, traffic, import->for_stats, error) &&
		  add_rows(import, &trace, &traffic->load, notes, error);

	import->uncounted_rows = trace.failed;
	import_note_dropped(import, trace.failed, "without token counts",
			    notes);
	free(trace.requests.items);
	return ok || error_at(error, input_name(input), 0);
}

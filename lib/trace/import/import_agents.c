/*
 * This file imports the traces that trace/agents reads. They come as tasks in
 * order, so what is left is to choose a window of whole tasks and set the pace.
 */
#include "trace/import/importers.h"

#include <dirent.h>

#include "trace/agents/agent_trace.h"
#include "trace/import/log.h"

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
	if (!trace->source->columns && trace->source->time_unit == UNSET)
		return true;
	error_set(error, "columns and a time unit do not go with the format %s",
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
		if (window_is_asked(source)) {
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

/* A task's tokens all count at its start, as it stays or goes as a whole. */
static bool narrow_to_peak(const struct agent_trace *trace,
			   struct window *window, struct error *error)
{
	struct peak_finder *finder = peak_finder_new();

	for (size_t i = 0; i < trace->requests.count; i++) {
		const struct agent_request *item = &trace->requests.items[i];

		if (window_holds(window, item->task_start_ns))
			peak_finder_add(finder, item->task_start_ns,
					item->request.input_tokens +
						item->request.output_tokens);
	}

	bool ok = window_narrow(window, trace->source, finder, error);

	peak_finder_free(finder);
	return ok;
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

static void add_row(struct log *log, const struct agent_request *item,
		    bool opens_task)
{
	struct import *import = log->import;
	int32_t model = log_model(log, item->model);
	struct import_row row = { .request = item->request,
				  .ttft_ns = item->ttft_ns,
				  .e2e_latency_ns = item->e2e_latency_ns,
				  .line = item->line,
				  .session_ns = item->task_start_ns };

	/* Statistics count a task as one session, by its first row. */
	if (opens_task)
		row.session_line = row.line;
	row.request.id = (int64_t)import->rows.count;
	VECTOR_PUSH(import->rows, row);
	if (model != UNSET)
		import->models.items[model].requests++;
}

static bool add_rows(struct import *import, struct agent_trace *trace,
		     const struct window *window, const struct load *load,
		     struct error *error)
{
	struct agent_request *items = trace->requests.items;
	struct log log = { .import = import }; /* only to number the models */
	int64_t origin_ns = UNSET;
	bool ok = true;

	for (size_t i = 0; ok && i < trace->requests.count; i++) {
		if (!window_holds(window, items[i].task_start_ns))
			continue;
		if (origin_ns == UNSET)
			origin_ns = items[i].task_start_ns;
		ok = set_pace(&items[i].request, origin_ns, load, error) ||
		     error_at(error, items[i].file, items[i].line);
		add_row(&log, &items[i],
			!i || items[i].task != items[i - 1].task);
	}
	log_release(&log);
	return ok;
}

static bool add_window(struct import *import, struct agent_trace *trace,
		       const struct load *load, json_t *notes,
		       struct error *error)
{
	const struct source *source = trace->source;
	const struct agent_request *items = trace->requests.items;
	size_t count = trace->requests.count;
	struct window window = window_of(source, items[0].task_start_ns);

	if (source->peak > 0 && !narrow_to_peak(trace, &window, error))
		return false;
	if (!add_rows(import, trace, &window, load, error))
		return false;
	if (!import->rows.count)
		return window_refuse_empty(
			&window, items[count - 1].task_start_ns, error);
	if (window_is_asked(source))
		import_note_window(import, source, &window,
				   count - import->rows.count, notes);
	return true;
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
		  add_window(import, &trace, &traffic->load, notes, error);

	free(trace.requests.items);
	if (!ok)
		return error_at(error, input_name(input), 0);
	import->uncounted_rows = trace.uncounted;
	import_note_dropped(import, trace.uncounted, "without token counts",
			    notes);
	import_note_dropped(import, trace.unselected,
			    "that --where, or source.where, does not keep",
			    notes);
	log_rank_models(import, notes);
	return true;
}

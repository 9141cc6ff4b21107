#include "measure/host.h"

#include <string.h>

#include "base/document.h"
#include "base/share.h"
#include "base/table.h"
#include "measure/host_update.h"
#include "measure/probe.h"
#include "measure/recording.h"

enum {
	ARGUMENTS_MAX = 24
};

struct collector {
	struct host_plan plan;
	struct arena arena;
	FILE *progress;
	struct error *error;
	VECTOR(struct measured_for) added;
};

static void add_cells(struct table *table, const struct host_row *row)
{
	const struct stages *stages = &row->stages;
	const struct stage *pool = stages->items;
	struct buffer text = { 0 };

	measured_for_describe(&text, row->measured_for);
	table_cell(table, "%s", buffer_string(&text));
	table_number(table, pool->service_ms, 1);
	table_cell(table, "%lld", (long long)pool->workers);
	table_number(table,
		     pool->service_ms *
			     (pool->concurrency_scale.count
				      ? pool->concurrency_scale
						.items[pool->workers - 1]
				      : 1),
		     1);
	text.length = 0;
	for (size_t i = 1; i < stages->count; i++)
		buffer_printf(&text, "%s%.1f", i > 1 ? " + " : "",
			      stages->items[i].service_ms);
	table_cell(table, "%s", buffer_string(&text));
	table_cell(table, "%s", row->digest);
	table_end_row(table);
	buffer_release(&text);
}

static void write_line(struct buffer *out, const struct host_row *row,
		       const json_t *file)
{
	json_t *line = json_pack("{s:s, s:s, s:O}", "type", "host_row",
				 "digest", row->digest, "environment",
				 json_at(file, "environment"));

	json_object_update_new(line, host_row_write(row));
	json_write_line(out, line);
	json_decref(line);
}

static bool was_added(const struct collector *collector,
		      const struct host_row *row)
{
	for (size_t i = 0; i < collector->added.count; i++)
		if (!measured_for_difference(&collector->added.items[i],
					     row->measured_for))
			return true;
	return false;
}

static bool show(struct collector *collector, bool all, struct output *output)
{
	struct host_table host;
	json_t *file = host_table_load(&host, collector->plan.table,
				       &collector->arena, collector->error);
	struct buffer *out = output_buffer(output);
	bool as_table = output_is_terminal(output);
	struct table table = { 0 };

	if (file && as_table) {
		table_cell(&table, "%s; SGLang %s, Python %s; times in ms",
			   host.environment.cpu,
			   host.environment.sglang_version,
			   host.environment.python);
		table_end_row(&table);
		table_finish(&table, out, "");
		buffer_puts(out, "\n");
		table_row(&table,
			  "request|alone|workers|all busy|later stages|digest");
	}
	for (size_t i = 0; file && i < host.rows.count; i++) {
		if (!all && !was_added(collector, &host.rows.items[i]))
			continue;
		if (as_table)
			add_cells(&table, &host.rows.items[i]);
		else
			write_line(out, &host.rows.items[i], file);
	}
	table_finish(&table, out, "");
	json_decref(file);
	return file;
}

static bool add_row(struct collector *collector,
		    const struct recording *recording,
		    struct measured_for measured, const json_t *file)
{
	struct host_row row = { recording->stages, &measured };

	if (recording->frontend != measured.frontend)
		return error_key(
			collector->error, "frontend",
			"the recording is of the %s frontend, not the %s one",
			frontend_names[recording->frontend],
			frontend_names[measured.frontend]);
	VECTOR_PUSH(collector->added, measured);
	return host_update(collector->plan.table, &row, &recording->environment,
			   json_at(file, "provenance"), &collector->arena,
			   collector->error);
}

static bool keep(struct collector *collector, const json_t *file)
{
	struct buffer text = { 0 };

	json_write_line(&text, file);
	host_keep_recording(collector->plan.table, &text, collector->error);
	buffer_release(&text);
	return false;
}

static char **add_argument(char **cursor, const char *name, const char *value,
			   struct arena *arena)
{
	*cursor = arena_printf(arena, "--%s=%s", name, value);
	return cursor + 1;
}

static char **add_number(char **cursor, const char *name, int64_t value,
			 struct arena *arena)
{
	return value == UNSET ? cursor
			      : add_argument(cursor, name,
					     arena_printf(arena, "%lld",
							  (long long)value),
					     arena);
}

static bool run_probe(struct collector *collector,
		      const struct measured_for *row, struct buffer *printed)
{
	const struct host_plan *plan = &collector->plan;
	struct arena *arena = &collector->arena;
	const char *script =
		share_find("probe", "sglang_host.py", arena, collector->error);
	char *argv[ARGUMENTS_MAX] = { (char *)plan->python, (char *)script };
	char **next = argv + 2;

	next = add_argument(next, "model",
			    plan->model_path ? plan->model_path : row->model,
			    arena);
	next = add_argument(next, "frontend", frontend_names[row->frontend],
			    arena);
	next = add_argument(next, "transport",
			    transport_names[row->feature_transport], arena);
	next = add_argument(next, "encoding",
			    image_encoding_names[row->encoding], arena);
	next = add_number(next, "width", row->width, arena);
	next = add_number(next, "height", row->height, arena);
	next = add_number(next, "count", row->count, arena);
	next = add_number(next, "min-pixels", row->min_pixels, arena);
	next = add_number(next, "max-pixels", row->max_pixels, arena);
	add_number(next, "text-tokens", plan->text_tokens, arena);
	return script &&
	       probe_run(argv, plan->timeout, printed, collector->error);
}

/* An interpreter's own start-up may print lines before the probe can divert
 * them. */
static json_t *parse_printed(struct collector *collector,
			     struct buffer *printed)
{
	const char *text = buffer_string(printed);
	const char *start = *text == '{' ? text : strstr(text, "\n{");
	json_t *file =
		start ? json_parse(start, strlen(start), collector->error)
		      : NULL;

	if (file)
		return file;
	if (!text[strspn(text, " \t\r\n")]) {
		error_fail(collector->error, "the probe printed nothing");
		error_hint(collector->error,
			   "check that '%s' is the Python that serves SGLang",
			   collector->plan.python);
		return NULL;
	}
	error_fail(collector->error,
		   "what the probe printed is not a recording");
	host_keep_recording(collector->plan.table, printed, collector->error);
	return NULL;
}

static bool measure(struct collector *collector, struct measured_for row)
{
	static const struct field field = { .type = FIELD_SECTION,
					    .fields = measured_for_fields };
	struct buffer text = { 0 };
	struct recording recording;

	measured_for_describe(&text, &row);
	fprintf(collector->progress, "measuring %s\n", buffer_string(&text));
	text.length = 0;

	json_t *file = run_probe(collector, &row, &text)
			       ? parse_printed(collector, &text)
			       : NULL;

	buffer_release(&text);
	if (!file)
		return false;
	json_put(file, "measured_for", field_write(&field, &row));

	bool ok = (recording_lower(&recording, file, &collector->arena,
				   collector->error) &&
		   add_row(collector, &recording, row, file)) ||
		  keep(collector, file);

	json_decref(file);
	return ok;
}

static bool check_subject(const struct host_plan *plan,
			  enum frontend_kind frontend, struct error *error)
{
	if (frontend == FRONTEND_PYTHON && plan->transport == TRANSPORT_INLINE)
		return error_key(error, "--transport",
				 "the Python frontend has only shm");
	if (plan->model && plan->images.count)
		return true;
	error_set(error, "no %s is named", plan->model ? "image" : "model");
	return error_hint(error, "pass --model and --image, or --config with a "
				 "prediction that has traffic.source.images");
}

static bool measure_all(struct collector *collector)
{
	const struct host_plan *plan = &collector->plan;
	enum frontend_kind frontend = plan->frontend == FRONTEND_RUST
					      ? FRONTEND_RUST
					      : FRONTEND_PYTHON;
	int only =
		frontend == FRONTEND_PYTHON ? TRANSPORT_SHM : plan->transport;

	if (!check_subject(plan, frontend, collector->error) ||
	    !host_update_check(plan->table, &collector->arena,
			       collector->error))
		return false;
	for (size_t image = 0; image < plan->images.count; image++)
		for (enum feature_transport transport = 0;
		     transport <= TRANSPORT_SHM; transport++)
			if ((only == UNSET || only == (int)transport) &&
			    !measure(collector,
				     host_plan_row(plan, image, frontend,
						   transport)))
				return false;
	return true;
}

/* What a saved recording is of: what it says itself, or the one row of the
 * plan. */
static bool identify(struct measured_for *row, const struct host_plan *plan,
		     const struct recording *recording, struct error *error)
{
	const struct measured_for *own = recording->measured_for;
	enum frontend_kind frontend = (enum frontend_kind)(
		plan->frontend == UNSET ? recording->frontend : plan->frontend);
	int transport = plan->transport != UNSET ? plan->transport
			: own			 ? own->feature_transport
			      : frontend == FRONTEND_PYTHON || plan->tensor > 1;

	if (own && !plan->model && !plan->images.count) {
		*row = *own;
		return true;
	}
	if (!check_subject(plan, frontend, error))
		return false;
	for (size_t image = 0; image < plan->images.count; image++) {
		*row = host_plan_row(plan, image, frontend,
				     (enum feature_transport)transport);
		if (own ? !measured_for_difference(row, own)
			: plan->images.count == 1)
			return true;
	}
	if (own) {
		error_key(error, "measured_for", "the recording has another %s",
			  measured_for_difference(row, own));
		return error_hint(
			error,
			"pass only --table, and it goes in as what it is");
	}
	error_set(error, "a recording is of one image size, and %zu are named",
		  plan->images.count);
	return error_hint(error, "say which with --image");
}

static bool lower_saved(struct collector *collector, const char *path)
{
	struct error *error = collector->error;
	json_t *file = json_read_file(path, error);
	struct recording recording;
	struct measured_for row;

	if (!file)
		return false;

	bool lowered =
		recording_lower(&recording, file, &collector->arena, error) ||
		keep(collector, file);
	bool ok = lowered &&
		  identify(&row, &collector->plan, &recording, error) &&
		  add_row(collector, &recording, row, file);

	if (!ok && *error->key && *error->key != '-' && strcmp(path, "-") != 0)
		document_locate_in(path, error);
	json_decref(file);
	return ok;
}

bool collect_host(const struct host_options *options, struct output *output,
		  FILE *progress, struct error *error)
{
	struct collector collector = { .progress = progress, .error = error };
	bool ok = host_plan_make(&collector.plan, options, &collector.arena,
				 error);

	if (ok && options->recording_path)
		ok = lower_saved(&collector, options->recording_path);
	else if (ok && !options->show)
		ok = measure_all(&collector);
	ok = ok && show(&collector, options->show, output);
	free(collector.added.items);
	arena_release(&collector.arena);
	return ok;
}

#include "workload/trace.h"

#include <string.h>

#include "base/decimal.h"
#include "base/document.h"
#include "record/spec.h"
#include "record/workload.h"
#include "workload/import.h"
#include "workload/layout.h"
#include "workload/stats.h"
#include "workload/synthetic.h"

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
	if (record->type < RECORD_REPORT) {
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
			return error->status == STATUS_BAD_INPUT &&
			       stream_locate(stream, error);
		empty = false;
	}
	return false;
}

static const struct setting *find_setting(const struct settings *settings,
					  const char *key)
{
	for (size_t i = settings->count; i--;)
		if (strcmp(settings->items[i].option->key, key) == 0)
			return &settings->items[i];
	return NULL;
}

static json_t *parse_size(const char *text)
{
	size_t width = strspn(text, "0123456789");
	const char *height = text + width + 1;

	if (!width || (text[width] != 'x' && text[width] != 'X') || !*height ||
	    height[strspn(height, "0123456789")])
		return NULL;
	return json_pack("{s:I, s:I}", "width", strtoll(text, NULL, 10),
			 "height", strtoll(height, NULL, 10));
}

static bool add_seconds(json_t *window, const char *text)
{
	return decimal_is_number(text) && !strchr(text, ',') &&
	       json_array_append_new(window, json_real(strtod(text, NULL))) ==
		       0;
}

/* Either end may be left out. */
static json_t *parse_window(const char *text)
{
	char *from = xstrdup(text);
	char *until = strchr(from, ':');
	json_t *window = json_array();

	if (until)
		*until++ = '\0';
	if (!until || !add_seconds(window, *from ? from : "0") ||
	    (*until && !add_seconds(window, until))) {
		json_decref(window);
		window = NULL;
	}
	free(from);
	return window;
}

/* The field may go by any name under which a plain table is read. */
static bool apply_column(struct document *document,
			 const struct setting *setting, struct error *error)
{
	const char *option = setting->option->name;
	const char *equals = strchr(setting->value, '=');
	struct buffer text = { 0 };

	if (!equals)
		return error_key(error, option, "expected FIELD=NAME, got '%s'",
				 setting->value);
	buffer_add(&text, setting->value, (size_t)(equals - setting->value));

	int field = layout_field(trace_layout(TRACE_CSV), NULL,
				 buffer_string(&text));
	bool ok = field != UNSET ||
		  error_key(error, option, "'%s' is not a field", text.data);

	text.length = 0;
	if (ok) {
		buffer_printf(&text, TRACE_KEY_COLUMNS ".%s",
			      trace_column_fields[field].key);
		ok = document_put(document, text.data, json_string(equals + 1),
				  option, error);
	} else {
		for (size_t i = 0; i < TRACE_OUTPUT_IDS; i++)
			buffer_list_item(&text, trace_column_fields[i].key, i,
					 TRACE_OUTPUT_IDS);
		error_hint(error, "before the = comes %s",
			   buffer_string(&text));
	}
	buffer_release(&text);
	return ok;
}

static bool apply_parsed(struct document *document,
			 const struct setting *setting, json_t *value,
			 const char *expected, struct error *error)
{
	const struct option *option = setting->option;

	return value ? document_put(document, option->key, value, option->name,
				    error)
		     : error_key(error, option->name, "expected %s, got '%s'",
				 expected, setting->value);
}

static bool apply(struct document *document, const struct setting *setting,
		  struct error *error)
{
	const char *key = setting->option->key;
	const char *text = setting->value;

	if (strcmp(key, TRACE_KEY_IMPORT) == 0)
		return apply_parsed(document, setting, json_pack("[s]", text),
				    "a path in UTF-8", error);
	if (strcmp(key, TRACE_KEY_IMAGE) == 0)
		return apply_parsed(document, setting, parse_size(text),
				    "a size such as 1024x768", error);
	if (strcmp(key, TRACE_KEY_WINDOW) == 0)
		return apply_parsed(document, setting, parse_window(text),
				    "seconds such as 600:1200", error);
	if (strcmp(key, TRACE_KEY_COLUMNS) == 0)
		return apply_column(document, setting, error);
	return document_apply(document, setting, error);
}

/* The types of source and load follow from which options are there. */
static bool describe(struct document *document, const struct settings *settings,
		     struct error *error)
{
	const struct setting *seed = find_setting(settings, TRACE_KEY_SEED);
	bool recorded = find_setting(settings, TRACE_KEY_IMPORT);
	bool rated = find_setting(settings, TRACE_KEY_RATE);
	bool closed = find_setting(settings, TRACE_KEY_CONCURRENCY) ||
		      (!recorded && !rated);
	const char *open_type = recorded ? "trace_timestamps" : "poisson";

	if (rated && (closed || recorded))
		return error_set(error, "--rate does not go with %s",
				 closed ? "--concurrency" : "--import");
	if (!recorded && !find_setting(settings, TRACE_KEY_REQUESTS))
		return error_set(
			error,
			"these options need --requests N or --import FILE");
	json_put(document->root, "traffic",
		 json_pack("{s:{s:s}, s:{s:s}}", "source", "type",
			   recorded ? "trace" : "synthetic", "load", "type",
			   closed ? "concurrency" : open_type));
	for (size_t i = 0; i < settings->count; i++)
		if (!apply(document, &settings->items[i], error))
			return false;
	return !seed || !rated ||
	       document_put(
		       document, "traffic.load.seed",
		       json_deep_copy(json_at(document->root, TRACE_KEY_SEED)),
		       seed->option->name, error);
}

/* A hint about YAML keys is of no use on the command line. */
static bool blame_option(const struct document *document, struct error *error)
{
	error_hint(error, "aisim-trace --help shows which options go together");
	return document_locate(document, error);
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
	if (stats && !find_setting(settings, TRACE_KEY_IMPORT)) {
		error_set(error, "--stats needs --import FILE");
		return error_hint(error, "pipe other requests into aisim-trace "
					 "--import - --stats");
	}

	struct arena arena = { 0 };
	struct field_context context = { &arena, notes, error };
	struct traffic traffic = { 0 };
	struct document document;
	bool ok = document_read(&document, NULL, error) &&
		  describe(&document, settings, error) &&
		  (field_read(&traffic_field, json_at(document.root, "traffic"),
			      &traffic, &context) ||
		   blame_option(&document, error)) &&
		  (stats ? write_stats(&traffic, output, notes, error)
			 : write_run(NULL, &traffic, output, notes, error));

	document_release(&document);
	arena_release(&arena);
	return ok;
}

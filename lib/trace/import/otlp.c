#include "trace/import/otlp.h"

#include "base/number.h"

enum {
	STATUS_CODE_ERROR = 2
};

bool otlp_spans_load(struct otlp_spans *spans, struct line batch,
		     struct error *error)
{
	otlp_spans_release(spans);
	spans->batch = json_parse_line(batch.text, batch.length, error);
	if (!spans->batch)
		return false;
	if (json_is_array(json_object_get(spans->batch, "resourceSpans")) ||
	    json_object_get(spans->batch, "resourceMetrics") ||
	    json_object_get(spans->batch, "resourceLogs"))
		return true;
	error_key(error, "resourceSpans", "expected a list");
	return error_hint(error, "the format otlp is the JSON that "
				 "OpenTelemetry's file exporter writes");
}

void otlp_spans_release(struct otlp_spans *spans)
{
	json_decref(spans->batch);
	*spans = (struct otlp_spans){ 0 };
}

static void add_cell(struct named_row *cells, const char *name,
		     const json_t *value)
{
	struct named_cell cell = { .name = name,
				   .text = json_string_value(value),
				   .is_json = !json_is_string(value) };

	if (json_is_integer(value))
		cell.text = arena_printf(&cells->arena, "%lld",
					 (long long)json_integer_value(value));
	else if (json_is_real(value))
		cell.text = arena_printf(&cells->arena, "%.15g",
					 json_real_value(value));
	else if (json_is_boolean(value))
		cell.text = json_is_true(value) ? "true" : "false";
	if (name && cell.text && *cell.text)
		VECTOR_PUSH(cells->row, cell);
}

/* An attribute's value is the one member of an object, named for its type. */
static void add_attributes(struct named_row *cells, const json_t *owner)
{
	const json_t *attributes = json_object_get(owner, "attributes");

	for (size_t i = 0; i < json_array_size(attributes); i++) {
		const json_t *attribute = json_array_get(attributes, i);
		void *typed =
			json_object_iter(json_object_get(attribute, "value"));

		add_cell(cells,
			 json_string_value(json_object_get(attribute, "key")),
			 json_object_iter_value(typed));
	}
}

/* Returns the text of the first cell whose name starts so, or "" if none. */
static const char *text_of(const struct named_row *cells, const char *start)
{
	for (size_t i = 0; i < cells->row.count; i++)
		if (!strncmp(cells->row.items[i].name, start, strlen(start)))
			return cells->row.items[i].text;
	return "";
}

/* The span of an agent may repeat the sums of the calls inside it. */
static bool is_model_call(const struct named_row *cells)
{
	static const char *const wrappers[] = { "agent", "tool", "workflow" };
	const char *operation = text_of(cells, "gen_ai.operation.name");
	const char *kind = text_of(cells, "openinference.span.kind");

	for (size_t i = 0; i < COUNT_OF(wrappers); i++)
		if (strstr(operation, wrappers[i]))
			return false;
	if (*kind)
		return strcmp(kind, "LLM") == 0;
	return *operation || *text_of(cells, "gen_ai.usage.") ||
	       *text_of(cells, "gen_ai.request.") ||
	       *text_of(cells, "llm.token_count.");
}

static bool has_failed(const json_t *span)
{
	const json_t *code = json_at(span, "status.code");
	const char *name = json_string_value(code);

	if (name)
		return strcmp(name, "STATUS_CODE_ERROR") == 0;
	return json_integer_value(code) == STATUS_CODE_ERROR;
}

static void add_text(struct named_row *cells, const char *name,
		     const char *text)
{
	struct named_cell cell = { .name = name, .text = text };

	VECTOR_PUSH(cells->row, cell);
}

static bool read_span(struct named_row *cells, const json_t *resource,
		      const json_t *scope, const json_t *span)
{
	static const char *const members[] = {
		"startTimeUnixNano", "endTimeUnixNano",
		"traceId",	     "spanId",
		"parentSpanId",	     "name"
	};
	const char *library = json_string_value(json_at(scope, "scope.name"));

	named_row_clear(cells);
	if (has_failed(span))
		add_text(cells, "status", "error");
	add_attributes(cells, span);
	if (!is_model_call(cells))
		return false;
	add_attributes(cells, json_object_get(resource, "resource"));
	for (size_t i = 0; i < COUNT_OF(members); i++)
		add_cell(cells, members[i], json_object_get(span, members[i]));
	add_text(cells, "observer",
		 arena_printf(&cells->arena, "%s/%s",
			      text_of(cells, "service.name"),
			      library ? library : ""));
	return true;
}

static const json_t *item(const json_t *owner, const char *key, size_t index)
{
	return json_array_get(json_object_get(owner, key), index);
}

bool otlp_spans_next(struct otlp_spans *spans, struct named_row *cells)
{
	const json_t *resource;

	while ((resource =
			item(spans->batch, "resourceSpans", spans->resource))) {
		const json_t *scope =
			item(resource, "scopeSpans", spans->scope);
		const json_t *span = item(scope, "spans", spans->span++);

		if (span && read_span(cells, resource, scope, span))
			return true;
		if (!span) {
			spans->span = 0;
			spans->scope++;
		}
		if (!scope) {
			spans->scope = 0;
			spans->resource++;
		}
	}
	return false;
}

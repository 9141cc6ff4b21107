#include "trace/import/trace_table.h"

#include "trace/import/decimal.h"

enum {
	TITLE_LINES_MAX = 30
};

static size_t count_numbers(const struct csv_row *row)
{
	size_t count = 0;

	for (size_t i = 0; i < row->cells.count; i++)
		count += decimal_is_number(row->cells.items[i]);
	return count;
}

/*
 * ServeGen describes a window of time by five numbers and the name of a
 * distribution, which may be empty.
 */
static bool is_servegen_window(const struct csv_row *row)
{
	const char *const *cells = row->cells.items;

	return row->cells.count == 6 && count_numbers(row) == 5 &&
	       (!*cells[3] || names_alike(cells[3], "gamma") ||
		names_alike(cells[3], "weibull"));
}

static bool is_servegen_distribution(const char *line)
{
	return strstr(line, "\"text_tokens\": \"{") ||
	       strstr(line, "\"text_tokens\":\"{");
}

static bool refuse_servegen(struct error *error)
{
	error_set(error, "this is a ServeGen file, which holds statistics, "
			 "not requests");
	return error_hint(error, "import the requests that ServeGen generates "
				 "from it, or describe a synthetic source");
}

static bool is_record(const struct named_row *cells)
{
	for (size_t i = 0; i < cells->row.count; i++) {
		const struct named_cell *cell = &cells->row.items[i];

		if (strcmp(cell->name, "type") == 0 && cell->text)
			return strcmp(cell->text, "request") == 0 ||
			       strcmp(cell->text, "workload") == 0 ||
			       strcmp(cell->text, "spec") == 0;
	}
	return false;
}

/*
 * A user's own log may also have "type": "request" on each line, so one with
 * named columns is never taken for aisim's records.
 */
static void choose_format(struct trace_table *table,
			  const struct source *source)
{
	if (source->format != TRACE_AUTO)
		table->format = (enum trace_format)source->format;
	else if (table->is_json && !source->columns && is_record(&table->cells))
		table->format = TRACE_AISIM;
	else
		table->format =
			trace_format_detect(&table->cells, table->is_json);
	table->description =
		format_description_for(table->format, &table->cells);
}

/* Returns whether any of the table's columns is for this field. */
static bool fills(const struct trace_table *table,
		  const struct trace_columns *columns, int field)
{
	return format_reads(table->description, columns, &table->cells, field);
}

bool trace_table_refuse_absence(const struct trace_table *table,
				const struct trace_columns *columns,
				enum trace_field field, struct error *error)
{
	const char *usual = format_usual_name(table->description, field);
	const char *name = columns ? columns->names[field] : NULL;
	const char *key = trace_column_fields[field].key;
	struct buffer names = { 0 };

	for (size_t i = 0; i < table->cells.row.count; i++)
		buffer_printf(&names, "%s'%s'", i ? ", " : "",
			      table->cells.row.items[i].name);
	error_key(error, name ? name : usual, "missing");
	if (fills(table, columns, (int)field))
		error_hint(error, "fill it in, or remove the row");
	else
		error_hint(error,
			   "name the column with --column %s=NAME, or "
			   "source.columns; here are %s",
			   key, buffer_string(&names));
	buffer_release(&names);
	return false;
}

static bool check_header(const struct trace_table *table,
			 const struct trace_columns *columns,
			 struct error *error)
{
	for (int field = 0; field < TRACE_FIELDS; field++) {
		bool needed = field == TRACE_OUTPUT ||
			      (field == TRACE_INPUT &&
			       !fills(table, columns, TRACE_HASH_IDS)) ||
			      (columns && columns->names[field]);

		if (needed && !fills(table, columns, field))
			return trace_table_refuse_absence(
				table, columns, (enum trace_field)field, error);
	}
	return true;
}

enum line_kind {
	LINE_REFUSED,
	LINE_MISSING,
	LINE_OF_TITLE,
	LINE_OF_DATA, /* so there is no header to come */
	LINE_OPENS_TABLE,
};

static enum line_kind judge_json(struct trace_table *table, struct line line,
				 const struct source *source,
				 struct error *error)
{
	table->is_json = true;
	if (json_objects_start(&table->objects, table->input, line)) {
		enum read_result result =
			json_objects_next(&table->objects, &line, error);

		if (result != READ_OK)
			return result == READ_END ? LINE_MISSING : LINE_REFUSED;
	}
	if (is_servegen_distribution(line.text)) {
		refuse_servegen(error);
		return LINE_REFUSED;
	}
	if (!named_row_from_json(&table->cells, line, error))
		return LINE_REFUSED;
	choose_format(table, source);
	if (table->format == TRACE_MOONCAKE && source->time_unit == UNSET &&
	    trace_format_detect(&table->cells, true) == TRACE_BAILIAN) {
		error_set(error, "this is a Qwen-Bailian trace, which has "
				 "Mooncake's keys but other units");
		error_hint(error, "use the format bailian, or auto");
		return LINE_REFUSED;
	}
	if (table->format == TRACE_AISIM && table->objects.is_document) {
		error_set(error,
			  "this JSON does not have one request on each line");
		error_hint(error,
			   "convert it: jq -c '.[]' for a list, else jq -c .");
		return LINE_REFUSED;
	}
	json_objects_unread(&table->objects);
	return LINE_OPENS_TABLE;
}

static enum line_kind judge_next_line(struct trace_table *table,
				      const struct source *source,
				      struct error *error)
{
	struct line line;
	enum read_result result = input_line(table->input, &line, error);

	if (result != READ_OK)
		return result == READ_END ? LINE_MISSING : LINE_REFUSED;

	const char *text = line.text + strspn(line.text, " \t");
	const struct csv_row *header = &table->csv.header;

	csv_set_header(&table->csv, line);
	if (is_servegen_window(header) || is_servegen_distribution(text)) {
		refuse_servegen(error);
		return LINE_REFUSED;
	}
	if (*text == '{' || json_opens_list(text) ||
	    line.text[line.length - 1] == '}' ||
	    source->format == TRACE_JSONL || source->format == TRACE_AISIM)
		return judge_json(table, line, source, error);
	named_row_from_csv(&table->cells, &table->csv, header);
	choose_format(table, source);
	if (fills(table, source->columns, TRACE_INPUT) ||
	    fills(table, source->columns, TRACE_OUTPUT))
		return check_header(table, source->columns, error)
			       ? LINE_OPENS_TABLE
			       : LINE_REFUSED;
	return count_numbers(header) >= 2 ? LINE_OF_DATA : LINE_OF_TITLE;
}

static bool refuse_headless(struct error *error)
{
	error_set(error, "no header comes before this row");
	return error_hint(
		error, "add one, such as timestamp,input_tokens,output_tokens");
}

bool trace_table_open(struct trace_table *table, struct input *input,
		      const struct source *source, json_t *notes,
		      struct error *error)
{
	struct error unknown_header; /* the widest line is likely to be one */
	size_t widest = 0;

	*table = (struct trace_table){ .input = input, .csv.input = input };
	error_set(&unknown_header, "the trace holds no requests");
	for (size_t titles = 0; titles <= TITLE_LINES_MAX; titles++) {
		enum line_kind kind = judge_next_line(table, source, error);

		if (kind == LINE_OPENS_TABLE && titles)
			json_append_printf(
				notes,
				"the trace starts on line %zu; what is above "
				"that was passed over",
				input_line_number(input));
		if (kind == LINE_OPENS_TABLE || kind == LINE_REFUSED)
			return kind == LINE_OPENS_TABLE;
		if (kind == LINE_OF_DATA && widest < 2)
			return refuse_headless(error);
		if (kind != LINE_OF_TITLE)
			break;
		if (table->cells.row.count > widest) {
			widest = table->cells.row.count;
			check_header(table, source->columns, &unknown_header);
			input_locate(input, &unknown_header);
		}
	}
	*error = unknown_header;
	return false;
}

void trace_table_release(struct trace_table *table)
{
	named_row_release(&table->cells);
	csv_release(&table->csv);
	json_objects_release(&table->objects);
	otlp_spans_release(&table->spans);
}

static enum read_result next_span(struct trace_table *table,
				  struct error *error)
{
	while (!otlp_spans_next(&table->spans, &table->cells)) {
		struct line batch;
		enum read_result result =
			json_objects_next(&table->objects, &batch, error);

		if (result != READ_OK)
			return result;
		if (!otlp_spans_load(&table->spans, batch, error))
			return READ_FAILED;
	}
	return READ_OK;
}

enum read_result trace_table_next(struct trace_table *table,
				  struct error *error)
{
	struct line line;
	enum read_result result;

	if (table->is_json && table->format == TRACE_OTLP)
		return next_span(table, error);
	if (table->is_json) {
		result = json_objects_next(&table->objects, &line, error);
		if (result == READ_OK &&
		    !named_row_from_json(&table->cells, line, error))
			return READ_FAILED;
	} else if ((result = csv_next(&table->csv, error)) == READ_OK) {
		named_row_from_csv(&table->cells, &table->csv, &table->csv.row);
	}

	const char *json_column = table->description->json_column;

	if (result == READ_OK && json_column &&
	    !named_row_unfold(&table->cells, json_column))
		table->garbled_rows++;
	return result;
}

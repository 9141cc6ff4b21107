#include "score/measured/log_scan.h"

#include "base/number.h"
#include "base/text.h"

/* Looks for keys that the clients' files have, and aisim's records do not. */
static bool mentions_results(const char *text)
{
	static const char *const keys[] = {
		"\"completed\":",    "\"model_id\":",
		"\"dataset_name\":", "\"request_latency\":",
		"\"accuracy\":",     "\"load_summary\":",
		"\"ttft_s\":",	     "\"num_concurrent_requests\":",
		"\"measured_log\":", "\"start_time\":"
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (strstr(text, keys[i]))
			return true;
	return false;
}

static void advance(struct line *line, size_t length)
{
	line->text += length;
	line->length -= length;
}

/* Also skips a byte order mark, which files that cat has joined keep. */
static void skip_blanks(struct line *line)
{
	advance(line, byte_order_mark_length(line->text));
	advance(line, strspn(line->text, " \t\r"));
}

/* Tells JSON's start from a log's "[12:00:01]" and Python's "{'a': 1}". */
static bool opens_json(const char *text)
{
	if (*text != '{' && *text != '[')
		return false;

	char next = text[1 + strspn(text + 1, " \t\r")];

	return !next || next == (*text == '{' ? '"' : '{');
}

/*
 * Returns how many bytes of the line belong to the current JSON value. *depth
 * counts the brackets that are open, and is 0 once the value ends.
 */
static size_t value_length(struct line line, size_t *depth)
{
	bool quoted = false;

	for (size_t at = 0; at < line.length; at++) {
		char c = line.text[at];

		if (c == '"')
			quoted = !quoted;
		else if (quoted && c == '\\')
			at++;
		else if (quoted)
			continue;
		else if (c == '{' || c == '[')
			++*depth;
		else if ((c == '}' || c == ']') && --*depth == 0)
			return at + 1;
	}
	if (quoted) /* end a broken string here, for the parser to refuse */
		*depth = 0;
	return line.length;
}

/*
 * Appends the text of the JSON value that starts here. The blank lines that the
 * input skips are put back, so that the parser's line numbers are right.
 */
static bool gather(struct log_scan *scan, struct buffer *text,
		   struct error *error)
{
	struct line *rest = &scan->rest;

	for (size_t depth = 0;;) {
		size_t length = value_length(*rest, &depth);

		buffer_add(text, rest->text, length);
		advance(rest, length);
		if (depth || rest->length)
			scan->fills_line = false;
		if (!depth)
			return true;

		size_t previous = input_line_number(scan->input);
		enum read_result result = input_line(scan->input, rest, error);

		if (result != READ_OK)
			return result == READ_END;
		/* Another JSON line starts, so this one was cut short. */
		if (text->data[0] == '{' && starts_with(rest->text, "{\""))
			return true;
		advance(rest, strspn(rest->text, " \t"));
		if (!input_add_line_feeds(scan->input, previous, text, error))
			return false;
	}
}

static json_t *read_json(struct log_scan *scan, struct error *error)
{
	struct buffer text = { 0 };

	scan->first_line = input_line_number(scan->input);
	if (!gather(scan, &text, error)) {
		buffer_release(&text);
		return NULL;
	}

	json_t *value =
		json_parse_python(buffer_string(&text), text.length, error);

	if (!value) {
		/* The parser counts from the value's first line, or gives 0. */
		size_t offset = error->line ? error->line - 1 : 0;

		scan->failure_is_unrelated = !mentions_results(text.data);
		if (error->kind != ERROR_LIMIT)
			error_hint(error,
				   "the file is cut short or edited: copy it "
				   "again as the client wrote it");
		error_at(error, input_name(scan->input),
			 scan->first_line + offset);
	}
	buffer_release(&text);
	return value;
}

/*
 * Feeds text that is not JSON to the parser of printed blocks. Sets *value if
 * the text ends a block.
 */
static bool read_text(struct log_scan *scan, json_t **value,
		      struct error *error)
{
	struct line *rest = &scan->rest;
	/* A progress bar draws itself again after each carriage return. */
	const char *end = memchr(rest->text, '\r', rest->length);
	struct line piece = *rest;

	if (end)
		piece.length = (size_t)(end - rest->text);
	if (scan->fills_line && mentions_results(rest->text)) {
		error_set(error,
			  "results in JSON that does not start its line");
		return error_hint(error,
				  "remove what comes before its first {, "
				  "or restore its lost start");
	}
	advance(rest, piece.length);
	scan->fills_line = false;
	if (!scan->printed.is_open)
		scan->first_line = input_line_number(scan->input);
	return printed_block_add(&scan->printed, piece, value, error);
}

enum read_result log_scan_next(struct log_scan *scan, json_t **value,
			       struct error *error)
{
	struct line *rest = &scan->rest;

	for (*value = NULL; !*value;) {
		scan->fills_line = !rest->length;

		enum read_result result = READ_OK;

		if (!rest->length)
			result = input_line(scan->input, rest, error);
		if (result == READ_END &&
		    !printed_block_check_closed(&scan->printed, error))
			break;
		if (result != READ_OK)
			return result;
		skip_blanks(rest);
		if (opens_json(rest->text) && !scan->printed.is_open) {
			*value = read_json(scan, error);
			break;
		}
		if (!read_text(scan, value, error))
			break;
	}
	if (*value)
		return READ_OK;
	error_at(error, input_name(scan->input),
		 input_line_number(scan->input));
	return READ_FAILED;
}

void log_scan_release(struct log_scan *scan)
{
	printed_block_release(&scan->printed);
}

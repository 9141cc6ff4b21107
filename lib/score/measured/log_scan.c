#include "score/measured/log_scan.h"

#include "base/number.h"
#include "base/text.h"

/* Keys that the clients' files have, and records do not. */
static bool mentions_results(const char *text)
{
	static const char *const keys[] = {
		"\"completed\":", "\"model_id\":", "\"dataset_name\":",
		"\"request_latency\":", "\"accuracy\":"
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

/* Files that cat has joined keep their byte order marks. */
static void skip_blanks(struct line *line)
{
	advance(line, byte_order_mark_length(line->text));
	advance(line, strspn(line->text, " \t\r"));
}

/* A log's "[12:00:01]" and Python's "{'a': 1}" do not. */
static bool opens_json(const char *text)
{
	if (*text != '{' && *text != '[')
		return false;

	char next = text[1 + strspn(text + 1, " \t\r")];

	return !next || next == (*text == '{' ? '"' : '{');
}

/* Follows a value through a line, and returns how much of it is the value's. */
static size_t follow(struct line line, size_t *depth)
{
	bool quoted = false;

	for (size_t at = 0; at < line.length; at++) {
		char c = line.text[at];

		if (c == '"')
			quoted = !quoted;
		else if (quoted)
			at += c == '\\';
		else if (c == '{' || c == '[')
			++*depth;
		else if ((c == '}' || c == ']') && !--*depth)
			return at + 1;
	}
	if (quoted) /* broken, as the parser will say */
		*depth = 0;
	return line.length;
}

/* Blank lines are put back, so that the parser's line numbers hold. */
static bool gather(struct excerpts *excerpts, struct buffer *text,
		   struct error *error)
{
	struct line *rest = &excerpts->rest;

	for (size_t depth = 0, line = excerpts->first_line;;) {
		size_t length = follow(*rest, &depth);

		buffer_add(text, rest->text, length);
		advance(rest, length);
		excerpts->fills_line &= !depth && !rest->length;
		if (!depth)
			return true;

		enum read_result result =
			input_line(excerpts->input, rest, error);

		if (result != READ_OK)
			return result == READ_END;
		/* The next of a series of lines: this one was cut. */
		if (text->data[0] == '{' && starts_with(rest->text, "{\""))
			return true;
		for (; line < input_line_number(excerpts->input); line++)
			buffer_puts(text, "\n");
	}
}

static json_t *read_json(struct excerpts *excerpts, struct error *error)
{
	struct buffer text = { 0 };
	json_t *value = NULL;

	excerpts->first_line = input_line_number(excerpts->input);
	if (gather(excerpts, &text, error) &&
	    !(value = json_parse(buffer_string(&text), text.length, error))) {
		excerpts->is_stray = !mentions_results(text.data);
		if (!error->hint[0]) /* else it is past a limit */
			error_hint(error,
				   "the file is cut short or edited: copy it "
				   "again as the client wrote it");
		error_at(error, input_name(excerpts->input),
			 excerpts->first_line + error->line - !!error->line);
	}
	buffer_release(&text);
	return value;
}

/* Sets the value if this text closes a block. */
static bool read_text(struct excerpts *excerpts, json_t **value,
		      struct error *error)
{
	struct line *rest = &excerpts->rest;
	/* A progress bar draws itself again after each carriage return. */
	const char *end = memchr(rest->text, '\r', rest->length);
	struct line piece = { rest->text,
			      end ? (size_t)(end - rest->text) : rest->length };

	if (excerpts->fills_line && mentions_results(rest->text)) {
		error_set(error,
			  "results in JSON that does not start its line");
		return error_hint(error,
				  "remove what comes before its first {, "
				  "or restore its lost start");
	}
	advance(rest, piece.length);
	excerpts->fills_line = false;
	if (!excerpts->printed.is_open)
		excerpts->first_line = input_line_number(excerpts->input);
	return printed_add(&excerpts->printed, piece, value, error);
}

enum read_result excerpts_next(struct excerpts *excerpts, json_t **value,
			       struct error *error)
{
	struct line *rest = &excerpts->rest;

	for (*value = NULL; !*value;) {
		excerpts->fills_line = !rest->length;

		enum read_result result =
			rest->length ? READ_OK
				     : input_line(excerpts->input, rest, error);

		if (result == READ_END &&
		    !printed_check_closed(&excerpts->printed, error))
			break;
		if (result != READ_OK)
			return result;
		skip_blanks(rest);
		if (opens_json(rest->text) && !excerpts->printed.is_open) {
			*value = read_json(excerpts, error);
			break;
		}
		if (!read_text(excerpts, value, error))
			break;
	}
	if (*value)
		return READ_OK;
	error_at(error, input_name(excerpts->input),
		 input_line_number(excerpts->input));
	return READ_FAILED;
}

void excerpts_release(struct excerpts *excerpts)
{
	printed_release(&excerpts->printed);
}

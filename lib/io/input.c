#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/number.h"

struct input {
	struct decompressor *decoder;
	char *name;
	size_t line_number;
	bool ended; /* the decoder has no more to give */
	struct line last;
	bool unread;	      /* the next read returns last again */
	bool has_bare_return; /* the first line holds a carriage return */

	struct buffer text;
	size_t consumed; /* bytes of text that were handed out */
};

const char *input_path_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

struct input *input_from_descriptor(int descriptor, const char *name)
{
	struct input *input = xcalloc(1, sizeof(*input));

	input->decoder = decompressor_new(descriptor);
	buffer_string(&input->text);
	input->name = xstrdup(name);
	return input;
}

struct input *input_open(const char *path, struct error *error)
{
	int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO)
						: open(path, O_RDONLY);
	struct stat status;

	if (descriptor >= 0 && fstat(descriptor, &status) == 0 &&
	    S_ISDIR(status.st_mode)) {
		close(descriptor);
		descriptor = -1;
		errno = EISDIR;
	}
	if (descriptor < 0) {
		error_set(error, "cannot read '%s': %s", path, strerror(errno));
		return NULL;
	}
	return input_from_descriptor(descriptor, input_path_name(path));
}

void input_close(struct input *input)
{
	if (!input)
		return;
	decompressor_free(input->decoder);
	buffer_release(&input->text);
	free(input->name);
	free(input);
}

void input_unread(struct input *input)
{
	input->unread = true;
}

const char *input_name(const struct input *input)
{
	return input->name;
}

size_t input_line_number(const struct input *input)
{
	return input->line_number;
}

bool input_locate(const struct input *input, struct error *error)
{
	/* Such a file is one long line, whatever its reader made of that. */
	if (input->line_number == 1 && input->has_bare_return)
		error_hint(error,
			   "lines must end in a line feed: tr '\\r' '\\n'");
	return error_at(error, input->name, input->line_number);
}

/* Appends the next piece of the file to the text, and pads it with NULs. */
static bool fill(struct input *input, struct error *error)
{
	enum read_result result =
		decompressor_read(input->decoder, &input->text, error);

	input->ended = result == READ_END;
	memset(buffer_room(&input->text, LINE_PADDING), 0, LINE_PADDING + 1);
	if (input->text.length <= TEXT_MAX_MIB * MIB)
		return result != READ_FAILED;
	error_limit(error, "over %d MiB in one line or document", TEXT_MAX_MIB);
	return error_hint(error, "check that this is the right file; records "
				 "and rows go one to a line");
}

/*
 * Finds the end of a last line that has no line feed. If the whole file has
 * none, its carriage returns end its lines, as on an old Mac.
 */
static char *end_at_return(struct input *input)
{
	char *start = input->text.data + input->consumed;
	size_t length = input->text.length - input->consumed;

	for (size_t i = 0; !input->line_number && i < length; i++)
		if (start[i] == '\r')
			start[i] = '\n';

	char *end = memchr(start, '\n', length);

	return end ? end : start + length;
}

/* Finds the end of the next line, reading on as needed. NULL on failure. */
static char *find_line_end(struct input *input, struct error *error)
{
	struct buffer *text = &input->text;
	size_t searched = input->consumed;

	for (;;) {
		char *end = memchr(text->data + searched, '\n',
				   text->length - searched);

		if (end)
			return end;
		if (input->ended)
			return end_at_return(input);
		text->length -= input->consumed;
		searched = text->length;
		memmove(text->data, text->data + input->consumed, text->length);
		input->consumed = 0;
		if (!fill(input, error))
			return NULL;
	}
}

enum read_result input_line(struct input *input, struct line *line,
			    struct error *error)
{
	if (input->unread) {
		input->unread = false;
		*line = input->last;
		return READ_OK;
	}
	for (;;) {
		char *end = find_line_end(input, error);

		if (!end) {
			error_at(error, input->name, input->line_number + 1);
			return READ_FAILED;
		}
		if (input->consumed == input->text.length)
			return READ_END;

		char *text = input->text.data + input->consumed;

		input->consumed = (size_t)(end - input->text.data);
		if (input->consumed < input->text.length)
			input->consumed++; /* the line feed */
		input->line_number++;
		while (end > text &&
		       (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
			end--;
		if (end > text) {
			*end = '\0';
			if (input->line_number == 1)
				input->has_bare_return = strchr(text, '\r');
			input->last.text = text;
			input->last.length = (size_t)(end - text);
			*line = input->last;
			return READ_OK;
		}
	}
}

bool input_add_line_feeds(const struct input *input, size_t previous,
			  struct buffer *text, struct error *error)
{
	size_t count = input->line_number - previous;

	if (text->length + count + input->last.length > TEXT_MAX_MIB * MIB) {
		error_limit(error, "over %d MiB in one JSON value",
			    TEXT_MAX_MIB);
		error_hint(error,
			   "split it, or delete its longest lists, as with jq");
		return input_locate(input, error);
	}
	for (size_t i = 0; i < count; i++)
		buffer_puts(text, "\n");
	return true;
}

bool input_read_file(const char *path, struct buffer *text, struct error *error)
{
	struct input *input = input_open(path, error);

	if (!input)
		return false;

	bool ok = true;

	while (ok && !input->ended)
		ok = fill(input, error);
	if (ok)
		buffer_add(text, input->text.data, input->text.length);
	else
		input_locate(input, error);
	input_close(input);
	return ok;
}

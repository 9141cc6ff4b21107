#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/number.h"

enum {
	CHUNK_BYTES = 1 << 16,
	TEXT_MAX_MIB = 64
};

struct input {
	int descriptor;
	char *name;
	size_t line_number;
	bool started, ended;
	struct line last;
	bool unread;
	bool has_bare_return; /* in the first line */

	struct buffer text;
	size_t consumed; /* bytes of text that were handed out */

	ZSTD_DStream *zstd; /* NULL for plain input */
	struct buffer packed;
	size_t packed_consumed;
	bool inside_frame;
};

const char *input_path_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

struct input *input_from_descriptor(int descriptor, const char *name)
{
	struct input *input = xcalloc(1, sizeof(*input));

	input->descriptor = descriptor;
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
	close(input->descriptor);
	ZSTD_freeDStream(input->zstd);
	buffer_release(&input->packed);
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

static enum read_result read_chunk(struct input *input, struct buffer *into,
				   struct error *error)
{
	ssize_t size;

	do
		size = read(input->descriptor, buffer_room(into, CHUNK_BYTES),
			    CHUNK_BYTES);
	while (size < 0 && errno == EINTR);
	if (size < 0) {
		error_fail(error, "cannot read: %s", strerror(errno));
		return READ_FAILED;
	}
	into->length += (size_t)size;
	return size ? READ_OK : READ_END;
}

static enum read_result unpack_chunk(struct input *input, struct error *error)
{
	for (;;) {
		ZSTD_inBuffer from = { input->packed.data, input->packed.length,
				       input->packed_consumed };
		ZSTD_outBuffer to = { buffer_room(&input->text, CHUNK_BYTES),
				      CHUNK_BYTES, 0 };
		size_t left = ZSTD_decompressStream(input->zstd, &to, &from);

		if (ZSTD_isError(left)) {
			error_set(error, "damaged zstd data: %s",
				  ZSTD_getErrorName(left));
			return READ_FAILED;
		}
		if (to.pos || from.pos > input->packed_consumed)
			input->inside_frame = left != 0;
		input->packed_consumed = from.pos;
		input->text.length += to.pos;
		if (to.pos)
			return READ_OK;
		if (from.pos < from.size)
			continue;

		input->packed.length = input->packed_consumed = 0;

		enum read_result result =
			read_chunk(input, &input->packed, error);

		if (result == READ_END && input->inside_frame) {
			error_set(error, "the zstd data is cut short");
			error_hint(error, "copy or pack the file again");
			return READ_FAILED;
		}
		if (result != READ_OK)
			return result;
	}
}

static bool fill(struct input *input, struct error *error)
{
	enum read_result result =
		input->zstd ? unpack_chunk(input, error)
			    : read_chunk(input, &input->text, error);

	input->ended = result == READ_END;
	memset(buffer_room(&input->text, LINE_PADDING), 0, LINE_PADDING + 1);
	if (input->text.length > TEXT_MAX_MIB * MIB)
		return error_set(error, "over %d MiB in one line or document",
				 TEXT_MAX_MIB);
	return result != READ_FAILED;
}

static bool fill_magic(struct input *input, struct error *error)
{
	while (input->text.length < 4 && !input->ended)
		if (!fill(input, error))
			return false;
	return true;
}

static bool starts_with(const struct input *input, const char *magic)
{
	return input->text.length >= strlen(magic) &&
	       memcmp(input->text.data, magic, strlen(magic)) == 0;
}

/* The first bytes tell how the rest is packed and encoded. */
static bool start(struct input *input, struct error *error)
{
	input->started = true;
	if (!fill_magic(input, error))
		return false;
	/* The second number opens the skippable frame that pzstd writes. */
	if (starts_with(input, "\x28\xb5\x2f\xfd") ||
	    starts_with(input, "\x50\x2a\x4d\x18")) {
		input->zstd = alloc_checked(ZSTD_createDStream());
		input->packed = input->text;
		input->text = (struct buffer){ 0 };
		if (!fill_magic(input, error))
			return false;
	}
	if (starts_with(input, "\x1f\x8b")) {
		error_set(error, "the file is packed with gzip");
		return error_hint(
			error, "unpack it with gunzip; zstd is read as it is");
	}
	if (starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff")) {
		error_set(error, "the file is in UTF-16");
		return error_hint(error,
				  "convert it: iconv -f UTF-16 -t UTF-8");
	}
	if (starts_with(input, "\xef\xbb\xbf"))
		input->consumed = 3;
	return true;
}

/* Finds the end of the next line, reading on as needed. NULL on failure. */
static char *find_line_end(struct input *input, struct error *error)
{
	struct buffer *text = &input->text;
	size_t searched = input->consumed;

	for (;;) {
		char *end = memchr(text->data + searched, '\n',
				   text->length - searched);

		if (end || input->ended)
			return end ? end : text->data + text->length;
		searched = text->length -= input->consumed;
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
	if (!input->started && !start(input, error)) {
		input_locate(input, error);
		return READ_FAILED;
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
		input->consumed += input->consumed < input->text.length;
		input->line_number++;
		while (end > text &&
		       (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
			end--;
		if (end > text) {
			*end = '\0';
			if (input->line_number == 1)
				input->has_bare_return = strchr(text, '\r');
			*line = input->last =
				(struct line){ text, (size_t)(end - text) };
			return READ_OK;
		}
	}
}

bool input_read_file(const char *path, struct buffer *text, struct error *error)
{
	struct input *input = input_open(path, error);

	if (!input)
		return false;

	bool ok = start(input, error);

	while (ok && !input->ended)
		ok = fill(input, error);
	if (ok)
		buffer_add(text, input->text.data + input->consumed,
			   input->text.length - input->consumed);
	else
		input_locate(input, error);
	input_close(input);
	return ok;
}

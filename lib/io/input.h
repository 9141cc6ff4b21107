/*
 * Lines from a file or standard input, decoded as decoder.h says. Carriage
 * returns before line ends and a missing last line end make no difference.
 */
#ifndef IO_INPUT_H
#define IO_INPUT_H

#include "io/decompress.h"

struct input;

enum {
	LINE_PADDING = 64,
	TEXT_MAX_MIB = 64 /* of a line, or of a file that is read whole */
};

/*
 * NUL-terminated, without its line end. LINE_PADDING bytes after the NUL may be
 * read, whatever they hold. Valid until the next read.
 */
struct line {
	const char *text;
	size_t length;
};

/* The path "-" is standard input. Returns NULL on failure. */
struct input *input_open(const char *path, struct error *error);

/* Takes over the descriptor. The name is for messages. */
struct input *input_from_descriptor(int descriptor, const char *name);

void input_close(struct input *input); /* accepts NULL */

/* Passes over blank lines. */
enum read_result input_line(struct input *input, struct line *line,
			    struct error *error);

/* The next read gives the last line again. */
void input_unread(struct input *input);

const char *input_name(const struct input *input);

/* The number of the last line read, from 1. */
size_t input_line_number(const struct input *input);

/* Places an error at the last line read. Returns false. */
bool input_locate(const struct input *input, struct error *error);

/* Appends a whole file, decoded, to text. */
bool input_read_file(const char *path, struct buffer *text,
		     struct error *error);

/* What messages call the file at this path. */
const char *input_path_name(const char *path);

#endif

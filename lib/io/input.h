/*
 * This module reads a file or standard input as lines of UTF-8 text. Every
 * command reads through it, so any input may be packed with zstd or gzip, and
 * may be UTF-16 or UTF-32 with a byte order mark. Lines may end in LF or CRLF,
 * or all in CR, and the last one needs no line end.
 */
#ifndef IO_INPUT_H
#define IO_INPUT_H

#include "io/decompress.h"

struct input;

enum {
	/* How many bytes past a line's NUL a parser may safely read. */
	LINE_PADDING = 64,

	/* The limit on a line, and on a file that is read whole. */
	TEXT_MAX_MIB = 64
};

/*
 * One line, without its line end or trailing spaces and tabs. A NUL follows the
 * text, and LINE_PADDING more bytes may be read, whatever they hold. The text
 * belongs to the input, and is valid until the next read.
 */
struct line {
	const char *text;
	size_t length;
};

/* Opens a file, or standard input for "-". Returns NULL on failure. */
struct input *input_open(const char *path, struct error *error);

/*
 * Reads from an open descriptor, which input_close() will close. Messages call
 * the input by the name, which is copied.
 */
struct input *input_from_descriptor(int descriptor, const char *name);

/* Closes the file and frees the input. Accepts NULL. */
void input_close(struct input *input);

/*
 * Reads the next line that is not blank. An error comes with the file and the
 * line number.
 */
enum read_result input_line(struct input *input, struct line *line,
			    struct error *error);

/*
 * Helps a caller that gathers, in text, a JSON value that spans lines. It
 * appends a line feed for each line read since the line numbered previous, so
 * that a parser counts blank lines as the file does. It fails, naming the file
 * and line, if the text with the last line read would be over TEXT_MAX_MIB.
 */
bool input_add_line_feeds(const struct input *input, size_t previous,
			  struct buffer *text, struct error *error);

/* Makes the next input_line() return the last line again. */
void input_unread(struct input *input);

/* Returns what messages call the input, valid until it is closed. */
const char *input_name(const struct input *input);

/* Returns the number of the last line read, from 1. Blank lines count. */
size_t input_line_number(const struct input *input);

/*
 * Gives an error this input's name and the last line read, unless it has a file
 * already. Returns false.
 */
bool input_locate(const struct input *input, struct error *error);

/*
 * Appends the whole decoded text of a file, or of standard input for "-". On
 * failure, it appends nothing and the error names the file.
 */
bool input_read_file(const char *path, struct buffer *text,
		     struct error *error);

/* Returns what messages call a path: "<stdin>" for "-", or else the path. */
const char *input_path_name(const char *path);

#endif

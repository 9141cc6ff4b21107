/*
 * This module converts between YAML text and jansson values through libyaml, so
 * that the rest of aisim handles only JSON values. Scalars follow YAML 1.1. To
 * read a user's file with good errors, see settings/document.h.
 */
#ifndef IO_YAML_H
#define IO_YAML_H

#include "io/json.h"

/*
 * Parses one YAML document into a new value. A NUL must follow the text.
 * Aliases and merge keys are expanded into copies, so the result is a tree. An
 * empty document gives JSON null. On failure it returns NULL, with the line of
 * the fault in error->line.
 *
 * Unless it is NULL, lines is an object that receives the line number of each
 * value, under its path, such as "a.b[0].c".
 */
json_t *yaml_read(const char *text, size_t length, json_t *lines,
		  struct error *error);

/*
 * Parses a text of any number of documents into a new array of them, as
 * yaml_read() parses one. The paths in lines start with the document's index,
 * as in "[0].a". Every scalar but null stays the string that was written, so
 * that a version such as 0.10 keeps its last digit.
 */
json_t *yaml_read_documents(const char *text, size_t length, json_t *lines,
			    struct error *error);

/*
 * Returns, as a new value, what this text means as an unquoted YAML scalar:
 * null, a boolean such as "off", a number, or else a string.
 */
json_t *yaml_plain_scalar(const char *text);

/* Appends a YAML document that yaml_read() turns back into an equal value. */
void yaml_write(struct buffer *out, const json_t *value);

/*
 * Appends a document for other programs, such as kubectl. Each item of a list
 * has its own line, and every string that any YAML reader might take for
 * something else is quoted.
 */
void yaml_write_portable(struct buffer *out, const json_t *value);

#endif

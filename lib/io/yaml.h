/* Between YAML text and JSON values, through libyaml. */
#ifndef IO_YAML_H
#define IO_YAML_H

#include "io/json.h"

/*
 * Parses one document, or returns NULL with the line of the fault in
 * error->line. Unless it is NULL, lines gets the line of each path, such as
 * "a.b[0].c". The values are a tree: an alias gives a copy. A NUL must
 * follow the text.
 */
json_t *yaml_read(const char *text, size_t length, json_t *lines,
		  struct error *error);

/* The value of an unquoted scalar in YAML 1.1. */
json_t *yaml_plain_scalar(const char *text);

/* Writes a document that yaml_read() turns into equal values. */
void yaml_write(struct buffer *out, const json_t *value);

#endif

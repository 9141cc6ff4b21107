/*
 * This module reads the files of NAME=VALUE lines that Docker and Compose take.
 */
#ifndef COMPILE_MANIFEST_VARIABLES_FILE_H
#define COMPILE_MANIFEST_VARIABLES_FILE_H

#include "compile/shell/scope.h"
#include "io/json.h"

/*
 * Exports the variables of the file at path into a scope. If the file cannot be
 * read, a warning says so in the JSON array notes, unless that is NULL.
 */
void variables_file_read(struct scope *scope, const char *path, json_t *notes);

/*
 * Appends the text of a file that a script or a manifest names. It returns
 * false unless that is a regular file which can be read, so that a device or a
 * pipe is never waited for.
 */
bool named_file_read(const char *path, struct buffer *text);

#endif

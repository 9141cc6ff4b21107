/*
 * This module writes the JSON Schema of aisim's configuration files, both
 * predictions (of one deployment) and searches (over many), so that editors can
 * complete and check them. It is generated from the tables that validate those
 * files.
 */
#ifndef COMPILE_SPACE_SCHEMA_H
#define COMPILE_SPACE_SCHEMA_H

#include "base/buffer.h"

/*
 * Appends the schema as one line of JSON. The schema accepts every file that
 * aisim-compile accepts, but it knows no rule that spans several keys.
 */
void schema_write(struct buffer *out);

#endif

/* The JSON Schema of predictions and searches, for editors. */
#ifndef COMPILE_SEARCH_SCHEMA_H
#define COMPILE_SEARCH_SCHEMA_H

#include "base/buffer.h"

/* It takes all that compile does, but knows no rule across keys. */
void schema_write(struct buffer *out);

#endif

/* Between a prediction and the commands that really run it. */
#ifndef COMPILE_LAUNCH_LAUNCH_H
#define COMPILE_LAUNCH_LAUNCH_H

#include "compile/role/role_set.h"

/*
 * Appends a bash script that starts a cast which fits, and benchmarks it. What
 * the real thing will do differently is named there, and in the notes.
 */
bool launch_write(struct buffer *out, const struct role_set *set, json_t *notes,
		  struct error *error);

/*
 * As document_open(), with what the commands of servers, routers and benchmark
 * clients say put over the file and under the settings. Each of their flags
 * gets a note. Release the document even after a failure.
 */
bool launch_open(struct document *document, const char *path,
		 const struct settings *commands,
		 const struct settings *settings, json_t *notes,
		 struct error *error);

#endif

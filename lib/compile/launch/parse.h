/* From a shell script to the programs that it runs. */
#ifndef COMPILE_LAUNCH_PARSE_H
#define COMPILE_LAUNCH_PARSE_H

#include "compile/launch/invocation.h"

/*
 * Adds the invocations in a shell command, or in a whole script, to the end of
 * a list. Other commands in it are noted. A text without any is refused.
 */
bool launch_parse(struct invocation **list, const char *text,
		  const struct field_context *context);

#endif

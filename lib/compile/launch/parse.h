/*
 * This module finds the servers, routers and benchmark clients in a list of
 * commands, and reads each into a struct invocation. It comes after shell.h and
 * before deployment.h. It takes words and not text, so the commands need not
 * have come from a shell script.
 */
#ifndef COMPILE_LAUNCH_PARSE_H
#define COMPILE_LAUNCH_PARSE_H

#include "compile/launch/invocation.h"

/*
 * Appends to *list an invocation for each command that runs a known program. A
 * command also gets the variables of every `export` before it. The JSON object
 * files holds the text of options files by name; one that is not there is read
 * from the disk.
 *
 * The invocations live in the context's arena, and one of the context's notes
 * names the other commands. The function fails if no command runs a known
 * program, if one does so in a loop, or if a flag has a bad value.
 */
bool parse_commands(struct invocation **list,
		    const struct simple_command *commands, const json_t *files,
		    const struct field_context *context);

#endif

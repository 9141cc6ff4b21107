/*
 * This module finds the servers, routers and benchmark clients in a list of
 * commands, and reads each into a struct invocation, which holds the program
 * and its settings. shell_split() makes the list of commands, and
 * deployment_read() turns the invocations into configuration keys. It takes
 * words and not text, so the commands need not have come from a shell script.
 */
#ifndef COMPILE_LAUNCH_PARSE_H
#define COMPILE_LAUNCH_PARSE_H

#include "compile/launch/invocation.h"
#include "compile/launch/shell.h"

/*
 * Appends to *list, which is NULL for an empty list, an invocation for each
 * command that runs a known program. A command also gets the variables of every
 * `export` before it. The JSON object files holds the text of options files by
 * name; one that is not there is read from the disk.
 *
 * The invocations live in the context's arena, and a remark for the user in
 * context->notes names the commands that run no known program. The function
 * fails if *list is still empty at the end, if a known program is run inside a
 * shell loop, or if a flag has a bad value.
 */
bool parse_commands(struct invocation **list,
		    const struct simple_command *commands, const json_t *files,
		    const struct field_context *context);

#endif

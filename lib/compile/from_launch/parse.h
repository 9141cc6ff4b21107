/*
 * This module finds the servers, routers and benchmark clients in the text of
 * one --from-launch option, which is a script or a manifest. It looks inside
 * containers, `sh -c` and the like, and has sighting.h read each program that
 * it finds. deployment_read() then turns the result into configuration keys.
 */
#ifndef COMPILE_FROM_LAUNCH_PARSE_H
#define COMPILE_FROM_LAUNCH_PARSE_H

#include "compile/launch/invocation.h"

/*
 * Appends to *list, which is NULL for an empty list, an invocation (a program
 * and its settings) for each command of the text that runs a known program.
 * path is the file that the text came from, or NULL if it was given inline.
 *
 * The invocations live in the context's arena, and context->notes says what was
 * passed over or left out. The function fails, with the line at fault in
 * error->line, if the text runs no known program or cannot be understood.
 *
 * The keys of each autoscaler in a manifest go into the JSON object
 * `autoscalers`, under the name of what it scales.
 */
bool parse_text(struct invocation **list, json_t *autoscalers, const char *text,
		const char *path, const struct field_context *context);

#endif

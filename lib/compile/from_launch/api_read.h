/*
 * This module keeps the flags that a deployment's clients depend on (see
 * backend/api/api_flags.h) as the key engine.api. arguments.c shows it each
 * flag of a command, and once all are read, api_read_put() makes the key. It is
 * the only place where such a flag's value is copied, and it copies no secret.
 */
#ifndef COMPILE_FROM_LAUNCH_API_READ_H
#define COMPILE_FROM_LAUNCH_API_READ_H

#include "compile/launch/invocation.h"

/*
 * Records a flag or a variable in a server's or a router's invocation, if
 * clients depend on it. `values` are the `count` words that were given for it,
 * whose texts must live in the invocation's arena. `files` maps the paths of
 * the deployment's own files to their texts, and may be NULL.
 */
void api_read_flag(struct invocation *invocation, const char *name,
		   const struct word *values, size_t count,
		   const json_t *files);

/* The same for each member of an options file, which flags override. */
void api_read_options(struct invocation *invocation, const json_t *options,
		      const json_t *files);

/*
 * Puts engine.api in the JSON object keys, if any of a list of invocations has
 * such flags, and says in the JSON array notes what was kept. `model` is the
 * model that the user names in place of the servers', or "".
 */
void api_read_put(json_t *keys, const struct invocation *list,
		  const char *model, json_t *notes);

#endif

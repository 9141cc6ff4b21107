/* Between a benchmark client's knobs and the traffic. */
#ifndef COMPILE_LAUNCH_TRAFFIC_H
#define COMPILE_LAUNCH_TRAFFIC_H

#include "compile/launch/invocation.h"

/* What starts each bound of --goodput. */
extern const char *const goodput_names[3];

/*
 * Sets the knobs that send a configuration's traffic, and says in caveats what
 * will differ. False if the client cannot send it at all.
 */
bool traffic_to_client(struct invocation *client, const struct config *config,
		       json_t *caveats);

/* Adds to keys the configuration's dotted paths that the client decides. */
bool traffic_from_client(json_t *keys, struct invocation *client,
			 struct error *error);

#endif

/* Changes to a host table, which several collectors may make at once. */
#ifndef COLLECT_HOST_HOST_UPDATE_H
#define COLLECT_HOST_HOST_UPDATE_H

#include "compile/config/host_table.h"

/* Whether the table could be updated, so that no measurement is wasted. */
bool host_update_check(const char *path, struct arena *arena,
		       struct error *error);

/*
 * Adds a row in place of any for the same measurement, under the lock
 * PATH.lock. The file is made or replaced whole. Another host's table is
 * refused.
 */
bool host_update(const char *path, const struct host_row *row,
		 const struct host_environment *environment,
		 const json_t *provenance, struct arena *arena,
		 struct error *error);

/*
 * Saves a recording that did not get into the table beside it, and adds its
 * name to the error.
 */
void host_keep_recording(const char *path, const struct buffer *text,
			 struct error *error);

#endif

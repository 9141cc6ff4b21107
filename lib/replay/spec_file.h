/*
 * This module loads all the specs in a file, for options such as aisim-replay's
 * --spec. A spec is the JSON line that describes one prediction (spec.h).
 */
#ifndef REPLAY_SPEC_FILE_H
#define REPLAY_SPEC_FILE_H

#include "record/traffic.h"

/*
 * Returns a new JSON array of the file's specs, in order, which the caller
 * frees with json_decref(). Other records are skipped, so a stored run serves
 * as well as the output of aisim-compile.
 *
 * check() is called on each spec, and returns false with an error to refuse it.
 * The result is NULL, with the error set, if the file cannot be read, holds no
 * spec, or holds one that is refused. The specs are to serve other requests
 * than their own, so a scenario that depends on its traffic is refused too.
 */
json_t *spec_file_read(const char *path,
		       bool (*check)(const json_t *spec, struct error *error),
		       struct error *error);

/*
 * Returns a shallow copy of one of those specs, for a run on this traffic,
 * which is NULL if it is not known. The copy is tied only to the scenarios that
 * run on the same traffic (record/what_if.h).
 */
json_t *spec_file_copy_for(const json_t *spec, const struct traffic *traffic);

#endif

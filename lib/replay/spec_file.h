/*
 * This module loads all the specs in a file, for options such as aisim-replay's
 * --spec. A spec is the JSON line that describes one prediction (spec.h).
 */
#ifndef REPLAY_SPEC_FILE_H
#define REPLAY_SPEC_FILE_H

#include "io/json.h"

/*
 * Returns a new JSON array of the file's specs, in order, which the caller
 * frees with json_decref(). Other records are skipped, so a stored run serves
 * as well as the output of aisim-compile.
 *
 * check() is called on each spec, and returns false with an error to refuse it.
 * The result is NULL, with the error set, if the file cannot be read, holds no
 * spec, or holds one that is refused.
 */
json_t *spec_file_read(const char *path,
		       bool (*check)(const json_t *spec, struct error *error),
		       struct error *error);

#endif

/* A file of spec lines, as aisim-compile writes it. */
#ifndef RECORD_SPEC_FILE_H
#define RECORD_SPEC_FILE_H

#include "io/json.h"

/*
 * A new array of its specs; NULL if there is none or if check() refuses one.
 * Other records are passed over, so a stored run serves as well.
 */
json_t *spec_file_read(const char *path,
		       bool (*check)(const json_t *spec, struct error *error),
		       struct error *error);

#endif

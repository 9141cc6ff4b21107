/* A file of spec lines, as aisim-compile writes it. */
#ifndef RECORD_SPEC_FILE_H
#define RECORD_SPEC_FILE_H

#include "base/json.h"

/* All zeros is empty. */
struct spec_file {
	json_t **items;
	size_t count, capacity;
};

/*
 * Reads every spec, and fails if there is none or if check() refuses one. Other
 * records are passed over, so a stored run serves as well.
 */
bool spec_file_read(struct spec_file *file, const char *path,
		    bool (*check)(const json_t *spec, struct error *error),
		    struct error *error);
void spec_file_release(struct spec_file *file);

#endif

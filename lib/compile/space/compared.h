/*
 * This module reads the files that a search names in optimization.compare. Each
 * is a prediction: one deployment, such as the one in use today, that is shown
 * beside the search's candidates. A file may also be a launch script or a
 * manifest, as --from-launch reads them.
 */
#ifndef COMPILE_SPACE_COMPARED_H
#define COMPILE_SPACE_COMPARED_H

#include "compile/space/search_file.h"

/*
 * Returns a new configuration with the deployment of the file at path, and the
 * traffic and evaluation of the search in place of its own. If the search tries
 * several traffics, that is the first. Returns NULL, with an error that names
 * the file, unless it is a deployment that can start. What is left out of
 * a script or a manifest is added to the JSON array warnings.
 */
json_t *compared_config(const struct search_file *search, const char *path,
			struct compile_cache *cache, json_t *warnings,
			struct error *error);

#endif

/*
 * This module turns the commands that serve a model, such as "vllm serve", a
 * router and a benchmark client, into aisim's configuration. It is behind
 * aisim-compile's --from-launch, and this is the only header of the folder that
 * other code includes.
 *
 * parse.h finds the programs in a script or a manifest, sighting.h reads their
 * flags, and deployment.h turns those into configuration keys.
 */
#ifndef COMPILE_FROM_LAUNCH_FROM_LAUNCH_H
#define COMPILE_FROM_LAUNCH_FROM_LAUNCH_H

#include "settings/document.h"

/*
 * Builds a configuration document from three layers, each of which overrides
 * the one before: the YAML file at path (which may be NULL), the shell commands
 * of --from-launch, and settings such as --set. No command is run. Each
 * value of commands is a script, a manifest, or @FILE for the text of a file.
 *
 * In a search, the commands only fill in what the file and the settings leave
 * out, and never the layouts or the replicas.
 *
 * Every flag of the commands adds a sentence to the JSON array notes that says
 * whether the prediction takes it into account. The caller releases the
 * document, even after a failure.
 */
bool launch_open(struct document *document, const char *path,
		 const struct settings *commands,
		 const struct settings *settings, json_t *notes,
		 struct error *error);

/*
 * Returns whether the file holds a script or a manifest, and so no
 * configuration. It is false for a file that cannot be read.
 */
bool launch_recognize(const char *path);

#endif

/*
 * This module is the body of aisim-compile. It reads a configuration, which is
 * either a prediction (one deployment and its traffic) or a search (many of
 * them, called candidates). By default it writes one spec for each: a JSON line
 * with all that the later commands need to simulate the run. Scenarios, which
 * are named changes to the configuration, add further specs.
 */
#ifndef COMPILE_COMPILE_H
#define COMPILE_COMPILE_H

#include "compile/emit.h"
#include "settings/cli.h"

struct compile_options {
	/* The YAML file, "-" for standard input, or NULL to read no file. */
	const char *path;

	struct settings settings; /* --set and its short forms, in order */

	/*
	 * The shell commands given to --from-launch, such as "vllm serve ...",
	 * whose flags are read as configuration. Each may also be a script or a
	 * manifest, or @FILE for the text of a file.
	 */
	struct settings launches;

	int emit; /* an enum emit: what to write */

	/*
	 * "I/N" from --shard, or NULL. A search, or a prediction's scenarios,
	 * are then split into N parts, and only the one with index I, counted
	 * from 0, is replayed and written.
	 */
	const char *shard;

	/* The N of --jobs: a search's threads. NULL is one for each core. */
	const char *jobs;

	/*
	 * List on standard error each candidate that a search skips because it
	 * cannot be deployed.
	 */
	bool explain;

	/* Add the usual levers and risks to the file's own scenarios. */
	bool what_if;
};

enum compile_result {
	/* The error is set, and the output is not to be kept. */
	COMPILE_FAILED,

	/* The output is complete, and no error is set. */
	COMPILE_DONE,

	/*
	 * The output is complete and worth keeping, but there is nothing that
	 * can be deployed: a model does not fit in GPU memory and emit is
	 * EMIT_MEMORY, or a search skipped all its candidates. An error of kind
	 * ERROR_FAILED says why.
	 */
	COMPILE_INFEASIBLE,
};

/*
 * Compiles the configuration to the output, which the caller then commits or
 * discards. Appends remarks for the user to notes, a JSON array. An error that
 * blames a key has the file and line, or the option, that set the key.
 */
enum compile_result compile(const struct compile_options *options,
			    struct output *output, json_t *notes,
			    struct error *error);

#endif

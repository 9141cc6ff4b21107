/* aisim-compile: a prediction or a search in, spec lines out. */
#ifndef COMPILE_COMPILE_H
#define COMPILE_COMPILE_H

#include "compile/emit.h"
#include "settings/cli.h"

struct compile_options {
	const char *path; /* NULL when the settings say everything */
	struct settings settings;
	struct settings launches; /* commands to read */
	int emit;
	const char *shard; /* I/N; may be NULL */
	bool explain;	   /* on standard error */
};

/*
 * A model that does not fit under EMIT_MEMORY, and a search with no legal
 * candidate, are written out all the same: that returns true, and sets an error
 * with STATUS_FAILED.
 */
bool compile(const struct compile_options *options, struct output *output,
	     json_t *notes, struct error *error);

#endif

/* aisim-compile: a YAML prediction in, a spec line out. */
#ifndef COST_COMPILE_H
#define COST_COMPILE_H

#include "base/cli.h"
#include "base/output.h"

enum emit {
	EMIT_SPEC,
	EMIT_CONFIG,
	EMIT_MEMORY
};
enum listing {
	LISTING_MODELS,
	LISTING_HARDWARE,
	LISTING_KEYS
};

struct compile_options {
	const char *path; /* NULL when the settings say everything */
	struct settings settings;
	int emit;
};

/*
 * Under EMIT_MEMORY a model that does not fit is written out all the same: that
 * returns true, and sets an error with STATUS_FAILED.
 */
bool compile(const struct compile_options *options, struct output *output,
	     json_t *notes, struct error *error);

bool compile_list(enum listing listing, struct output *output,
		  struct error *error);

#endif

/* aisim-compile --list. */
#ifndef COMPILE_LISTING_H
#define COMPILE_LISTING_H

#include "io/output.h"

enum listing {
	LISTING_MODELS,
	LISTING_HARDWARE,
	LISTING_KEYS,
	LISTING_SCHEMA,
	LISTING_RECORDS
};

/* Models and GPUs are a table on a terminal, and JSON lines otherwise. */
bool listing_write(enum listing listing, struct output *output,
		   struct error *error);

#endif

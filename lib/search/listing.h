/* aisim-compile --list. */
#ifndef SEARCH_LISTING_H
#define SEARCH_LISTING_H

#include "base/output.h"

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

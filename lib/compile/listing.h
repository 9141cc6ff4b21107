/*
 * This module writes what aisim-compile --list asks for: the built-in models
 * and GPUs, and the references that are generated from the code's own tables.
 */
#ifndef COMPILE_LISTING_H
#define COMPILE_LISTING_H

#include "io/output.h"

enum listing {
	LISTING_MODELS,
	LISTING_HARDWARE,
	LISTING_KEYS,	/* every configuration key, as Markdown */
	LISTING_SCHEMA, /* the JSON Schema of a configuration */
	LISTING_RECORDS /* the fields of request and result lines */
};

/*
 * Appends the listing to the output. Models and GPUs make a table on a
 * terminal, and JSON lines otherwise. Fails if one of their files cannot be
 * read.
 */
bool listing_write(enum listing listing, struct output *output,
		   struct error *error);

#endif

/*
 * Most commands of a script, and some containers of a manifest, run no program
 * that aisim knows. This module remembers them as parse.c meets them, and tells
 * the user: with a warning where one may have changed the prediction, and with
 * the likely cause where nothing else was found.
 */
#ifndef COMPILE_FROM_LAUNCH_PASSED_OVER_H
#define COMPILE_FROM_LAUNCH_PASSED_OVER_H

#include "compile/manifest/container.h"

struct passed_over {
	json_t *commands, *containers; /* objects whose keys are their names */
	json_t *notes; /* a borrowed JSON array of sentences for the user */
};

struct passed_over passed_over_new(json_t *notes);
void passed_over_release(struct passed_over *passed);

/* Remembers a command, from its name on, and warns if it sources a file. */
void passed_over_command(struct passed_over *passed, const struct word *name);

/* Warns if a command runs a benchmark client whose flags are not read. */
void passed_over_check_client(struct passed_over *passed,
			      const struct word *word);

/* Remembers a container, and warns if it has GPUs or looks like a router. */
void passed_over_container(struct passed_over *passed,
			   const struct container *container);

/* Adds the notes that list all that was remembered. */
void passed_over_report(const struct passed_over *passed, struct arena *arena);

/* Sets the error for a text that runs no known program. Returns false. */
bool passed_over_refuse(const struct passed_over *passed, const char *text,
			struct arena *arena, struct error *error);

#endif

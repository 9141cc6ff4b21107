/*
 * A sighting is a known program that parse.c has found in a script or a
 * manifest, with all that surrounds it there. This module makes an invocation
 * (a program and its settings) of it: it reads the variables and the flags,
 * counts the replicas, and checks that they were given the GPUs that they need.
 */
#ifndef COMPILE_FROM_LAUNCH_SIGHTING_H
#define COMPILE_FROM_LAUNCH_SIGHTING_H

#include "compile/launch/invocation.h"
#include "compile/manifest/container.h"

struct sighting {
	const struct program *program;

	/*
	 * Three places in one list of words: its start, which may have
	 * assignments and wrappers such as nohup, the program's name, and the
	 * word after that name.
	 */
	const struct word *start, *name, *arguments;

	const struct scope *scope;
	const json_t *files; /* the texts of options files, by path */
	const char *file;    /* what errors call the text */
	size_t line;
	bool on_ray; /* Ray was started before it, and may lend it other GPUs */

	/* Its image, replicas and GPUs. All zeros outside any container. */
	const struct container *container;
};

/*
 * Returns the invocation, in the context's arena, or NULL with the error and
 * its line set. Warnings go to context->notes.
 */
struct invocation *sighting_read(const struct sighting *sighting,
				 const struct field_context *context);

#endif

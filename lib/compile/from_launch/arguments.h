/*
 * This module reads the words of one command into the knobs (engine-neutral
 * settings) of its invocation (the struct that stands for one run of a
 * program), by the program's table of flags. It also records each flag that it
 * meets, so that the user can be told whether that flag is modelled, that is,
 * whether the prediction takes it into account. parse.c calls it once it has
 * recognized the program.
 */
#ifndef COMPILE_FROM_LAUNCH_ARGUMENTS_H
#define COMPILE_FROM_LAUNCH_ARGUMENTS_H

#include "compile/launch/invocation.h"

/*
 * Reads the words that come before the program's name: NAME=VALUE variables,
 * and wrappers such as nohup or mpirun. word is the command's first word, and
 * invocation->program must be set. It stops before end, or reads all the words
 * if end is NULL. It fails if a modelled variable has a bad value.
 */
bool arguments_read_prefix(struct invocation *invocation,
			   const struct word *word, const struct word *end,
			   struct error *error);

/*
 * Reads the words that follow the program's name, from word to the end of the
 * command, and then the YAML options file that they name, if any. The command
 * line overrides that file. The file is looked for by name in files, a JSON
 * object that maps file names to their text, and then on the disk.
 *
 * An unknown flag is only recorded. The function fails on a bad or missing
 * value, a stray argument, an unreadable file, or a server without a model.
 */
bool arguments_read(struct invocation *invocation, const struct word *word,
		    const json_t *files, struct error *error);

#endif

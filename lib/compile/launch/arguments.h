/* From the words of one command to its knobs, with a verdict on every flag. */
#ifndef COMPILE_LAUNCH_ARGUMENTS_H
#define COMPILE_LAUNCH_ARGUMENTS_H

#include "compile/launch/invocation.h"

/*
 * What precedes the program: variables, and wrappers such as nohup or mpirun.
 * Without an end, it reads all the words.
 */
bool launch_read_preamble(struct invocation *invocation,
			  const struct word *word, const struct word *end,
			  struct error *error);

/*
 * What follows it, and then the file of options that this names. That file is
 * looked for among those of shell_split() before the disk.
 */
bool launch_read_arguments(struct invocation *invocation,
			   const struct word *word, const json_t *files,
			   struct error *error);

#endif

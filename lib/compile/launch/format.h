/*
 * This module spells an invocation (a program and its settings) as a shell
 * command, and as the YAML options file that some programs take. It serves
 * script.c and kubernetes.c. Flags come out in the order of the
 * program's table, and a setting that has no flag there is left out.
 */
#ifndef COMPILE_LAUNCH_FORMAT_H
#define COMPILE_LAUNCH_FORMAT_H

#include "compile/launch/plan.h"

/*
 * Appends the command to out: its environment variables, the wrapper, the
 * program, and one flag on each continuation line. No newline follows the last
 * flag. Values are quoted for the shell, except those that knob_set_code()
 * marked as shell code. The wrapper is shell code that ends in a space, such as
 * "mpirun -n 16 ", or is "".
 */
void format_command(struct buffer *out, const struct invocation *invocation,
		    const char *wrapper);

/*
 * Appends the YAML of the program's options file: the settings that its table
 * spells as keys and not as flags. The script puts this in a here-document that
 * expands variables, so none of those settings may hold a user's text.
 */
void format_options_file(struct buffer *out,
			 const struct invocation *invocation);

/*
 * These append comment lines for the top of a script or a manifest: the release
 * and the workers of a plan, and where the real run will differ, if it will.
 */
void format_summary(struct buffer *out, const struct plan *plan);
void format_caveats(struct buffer *out, const struct plan *plan);

#endif

/* From knobs to a command line. */
#ifndef COMPILE_LAUNCH_FORMAT_H
#define COMPILE_LAUNCH_FORMAT_H

#include "compile/launch/invocation.h"

/*
 * Appends the command, a flag to a line, without the last newline. The wrapper
 * is shell code that goes before the program.
 */
void launch_format(struct buffer *out, const struct invocation *invocation,
		   const char *wrapper);

/* Appends the YAML of the program's file. No knob there is a user's text. */
void launch_format_file(struct buffer *out,
			const struct invocation *invocation);

#endif

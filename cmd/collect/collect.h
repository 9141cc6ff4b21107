/* The parts of aisim-collect. */
#ifndef COLLECT_H
#define COLLECT_H

#include "settings/cli.h"

extern const struct command host_command, kernels_command, calibrate_command;

/* Whether the file that a part makes goes to standard output. */
bool takes_stdout(const struct arguments *arguments);

/* To standard output; or if the file takes that, to standard error. */
bool print_summary(struct buffer *summary, const struct arguments *arguments,
		   struct error *error);

#endif

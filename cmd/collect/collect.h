/* The parts of aisim-collect. Their argv leaves out the part's name. */
#ifndef COLLECT_H
#define COLLECT_H

#include "base/cli.h"

int host_main(int argc, char **argv);
int kernels_main(int argc, char **argv);
int calibrate_main(int argc, char **argv);

/* Whether the file that a part makes goes to standard output. */
bool takes_stdout(const struct arguments *arguments);

/* To standard output; or if the file takes that, to standard error. */
bool print_summary(struct buffer *summary, const struct arguments *arguments,
		   struct error *error);

#endif

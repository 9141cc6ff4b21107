/* The parts of aisim-collect. Their argv leaves out the part's name. */
#ifndef COLLECT_H
#define COLLECT_H

#include "base/cli.h"

int host_main(int argc, char **argv);
int kernels_main(int argc, char **argv);

#endif

/* aisim-collect host: measures SGLang's frontend into a table. */
#ifndef COLLECT_HOST_HOST_H
#define COLLECT_HOST_HOST_H

#include <stdio.h>

#include "collect/host/host_plan.h"
#include "io/output.h"

/*
 * Writes the rows that it added, or with show all that there are, to the
 * output. Each row is in the table as soon as it is measured, whatever happens
 * to the next.
 */
bool collect_host(const struct host_options *options, struct output *output,
		  FILE *progress, struct error *error);

#endif

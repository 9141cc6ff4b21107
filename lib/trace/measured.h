/*
 * This module does the work of aisim-trace --measured. It writes the latencies
 * that a log recorded in the form of a benchmark's results, which aisim-score
 * and aisim-collect calibrate read as one measured run. That is a heading line,
 * and then a line for each request; see docs/reference/clients.md.
 */
#ifndef TRACE_MEASURED_H
#define TRACE_MEASURED_H

#include "io/output.h"
#include "trace/import/import.h"

/*
 * Writes the run of an import that was read for this traffic, which must keep
 * the log's own times and lengths. Fails, and writes nothing, if no row has a
 * latency.
 */
bool log_measurement_write(const struct import *import,
			   const struct traffic *traffic, struct output *output,
			   struct error *error);

#endif

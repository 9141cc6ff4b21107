/*
 * This module reads what aisim-trace --measured writes: the latencies that a
 * gateway's log recorded, as one measured run. That is a heading line, and then
 * a line for each request that completed; see docs/reference/clients.md.
 *
 * A measurement is the settings and metrics read so far for one measured run.
 */
#ifndef SCORE_MEASURED_LOGGED_RUN_H
#define SCORE_MEASURED_LOGGED_RUN_H

#include "score/measured/log_scan.h"
#include "score/measured/measurement.h"

/* Returns whether a JSON value is the heading line of such a run. */
bool logged_run_is_heading(const json_t *value);

/*
 * Reads the requests that the heading announces from the scan, and sums them up
 * in the measurement. Its warnings say which latencies rest on only some of the
 * requests. Fails, with the measurement's error set, on a bad or missing line.
 */
bool logged_run_read(struct measurement *measurement, const json_t *heading,
		     struct log_scan *scan);

#endif

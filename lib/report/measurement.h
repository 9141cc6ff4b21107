/* From what a client's file says of a run to a whole report. */
#ifndef REPORT_MEASUREMENT_H
#define REPORT_MEASUREMENT_H

#include "report/client.h"

struct measurement measurement_start(struct error *error);
void measurement_release(struct measurement *measurement);

/*
 * Adds what follows from the rest, and nulls for what does not. The run counts
 * from 1 in its file. Returns NULL if the figures contradict each other.
 */
json_t *measurement_report(struct measurement *measurement, const char *client,
			   const char *file, size_t run);

/* Of a finished report. NAN is unknown. */
void measurement_set_gpus(json_t *report, double gpus);

#endif

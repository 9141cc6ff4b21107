/* An analytical encoder pool: a correction to the means of a run without it. */
#ifndef SCORE_METRICS_ENCODER_CORRECTION_H
#define SCORE_METRICS_ENCODER_CORRECTION_H

#include "record/totals.h"

/*
 * Adds the pool's latency and caps the rates at its capacity. What it cannot
 * correct becomes null. Returns the factor by which the run has grown longer.
 */
double encoder_correction_apply(json_t *metrics, const struct overlay *overlay);

#endif

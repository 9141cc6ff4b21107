/*
 * This module corrects a run's metrics for an analytical encoder pool. Such a
 * pool of image encoders is not simulated: replay runs without it, and reports
 * only its latency and its capacity. summary_metrics() applies the correction.
 *
 * The overlay holds that latency and capacity. Goodput is the throughput of the
 * requests that met the SLA.
 */
#ifndef SCORE_METRICS_ENCODER_CORRECTION_H
#define SCORE_METRICS_ENCODER_CORRECTION_H

#include "record/totals.h"

/*
 * Adds the pool's latency to the mean TTFT and the mean end-to-end latency, and
 * caps the throughputs at the pool's capacity. Extremes, percentiles,
 * deviations and goodput become null, as correcting them would need each
 * request's own times.
 *
 * Returns the factor, 1 or more, by which the cap has lengthened the run.
 */
double encoder_correction_apply(json_t *metrics, const struct overlay *overlay);

#endif

#include "score/metrics/chunks.h"

#include <math.h>

#include "score/metrics/metric.h"

/* An ITL of at least this many times the TPOT is a gap between chunks. */
static const double chunked_itl = 1.1;

bool metrics_show_chunks(const json_t *metrics)
{
	return metric_get(metrics, METRIC_MEAN_ACCEPTANCE_LENGTH) >= 1 ||
	       metrics_chunk_tokens(metrics) > 1;
}

double metrics_chunk_tokens(const json_t *metrics)
{
	/* fmax() passes over a ratio that is NAN. */
	return fmax(1, metric_get(metrics, METRIC_MEAN_CHUNK_GAP_MS) /
			       metric_get(metrics, METRIC_MEAN_ITL_MS));
}

double metrics_user_speed(const json_t *metrics)
{
	return metrics_chunk_tokens(metrics) *
	       metric_get(metrics,
			  METRIC_MEAN_OUTPUT_TOKEN_THROUGHPUT_PER_USER);
}

static bool itl_is_long(const json_t *metrics)
{
	return metric_get(metrics, METRIC_MEAN_ITL_MS) >=
	       chunked_itl * metric_get(metrics, METRIC_MEAN_TPOT_MS);
}

void metrics_take_itl_as_chunks(json_t *metrics)
{
	if (!itl_is_long(metrics))
		return;
	for (enum metric_statistic i = 0; i < METRIC_STATISTICS; i++)
		metric_put(metrics, METRIC_OF(FAMILY_CHUNK_GAP, i),
			   metric_get(metrics, METRIC_OF(FAMILY_ITL, i)));
}

bool metrics_itl_counts_chunks(const json_t *metrics)
{
	return metric_get(metrics, METRIC_MEAN_CHUNK_GAP_MS) ==
		       metric_get(metrics, METRIC_MEAN_ITL_MS) &&
	       itl_is_long(metrics);
}

#include "collect/calibrate/reading.h"

#include <math.h>

const struct figure_name figure_names[FIGURES] = {
	{ "TTFT", "ttft_ms", METRIC_MEAN_TTFT_MS },
	{ "TPOT", "tpot_ms", METRIC_MEAN_TPOT_MS },
	{ "throughput", "request_throughput", METRIC_REQUEST_THROUGHPUT_RPS },
};

struct reading reading_of(const json_t *metrics)
{
	double requests = metric_get(metrics, METRIC_COMPLETED_REQUESTS);
	struct reading reading = {
		.requests = requests,
		.gpus = metric_get(metrics, METRIC_TOTAL_GPUS),
		.input_tokens = metric_get(metrics, METRIC_TOTAL_INPUT_TOKENS) /
				requests,
		.output_tokens =
			metric_get(metrics, METRIC_TOTAL_OUTPUT_TOKENS) /
			requests,
	};

	for (size_t i = 0; i < FIGURES; i++) {
		double value = metric_get(metrics, figure_names[i].metric);

		reading.figures[i] = isnormal(value) && value > 0 ? value : NAN;
	}
	return reading;
}

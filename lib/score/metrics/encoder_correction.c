#include "score/metrics/encoder_correction.h"

#include "base/text.h"

/* A figure that is null stays so. */
static void adjust(json_t *metrics, const char *key, double factor,
		   double offset)
{
	const json_t *value = json_at(metrics, key);

	if (json_is_number(value))
		json_put(metrics, key,
			 json_figure(json_number_value(value) * factor +
				     offset));
}

static bool needs_each_request(const char *key)
{
	static const char *const prefixes[] = { "min_", "max_", "median_", "p7",
						"p9",	"std_", "goodput_" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (starts_with(key, prefixes[i]))
			return true;
	return false;
}

double encoder_correction_apply(json_t *metrics, const struct overlay *overlay)
{
	static const char *const latencies[] = { "encoder_latency_ms",
						 "mean_ttft_ms",
						 "mean_e2e_latency_ms" };
	static const char *const rates[] = { "request_throughput_rps",
					     "input_throughput_tok_s",
					     "output_throughput_tok_s",
					     "total_throughput_tok_s" };
	double offered = json_number_value(json_at(metrics, rates[0]));
	double slowdown = overlay->capacity_rps == UNSET
				  ? 1
				  : fmax(1, offered / overlay->capacity_rps);

	for (void *each = json_object_iter(metrics); each;
	     each = json_object_iter_next(metrics, each))
		if (needs_each_request(json_object_iter_key(each)))
			json_object_iter_set_new(metrics, each, json_null());
	for (size_t i = 0; i < COUNT_OF(latencies); i++)
		adjust(metrics, latencies[i], 1, overlay->latency_ms);
	for (size_t i = 0; i < COUNT_OF(rates); i++)
		adjust(metrics, rates[i], 1 / slowdown, 0);
	adjust(metrics, "duration_ms", slowdown, 0);
	json_put(metrics, "metric_semantics",
		 json_string("analytical_epd_overlay"));
	return slowdown;
}

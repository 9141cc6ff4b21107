#include "score/metrics/ranges.h"

#include "score/metrics/chunks.h"
#include "score/metrics/outlook.h"

/*
 * A faster server cannot serve more than it is offered. Returns the most that
 * the load would let it serve, as a multiple of the predicted throughput.
 */
static double headroom(const json_t *metrics, const struct summary *summary,
		       const struct totals *totals)
{
	const struct client_counts *client = &totals->client;
	double offered_ms = ms_from_ns(summary->last_arrival_ns) *
			    (1 - fmax(0, client->held_share));

	/* Under these loads, it is the server that sets the pace. */
	if (totals->capacity || client->timed_arrivals <= 0 || offered_ms == 0)
		return INFINITY;
	if (outlook_of_load(metrics).backlog == BACKLOG_BOUNDED)
		return 1;
	return fmax(1, metric_get(metrics, METRIC_DURATION_MS) / offered_ms);
}

/* Caps both ratios at most. Without samples or ratios, there is no range. */
static void put_range(json_t *report, enum metric metric, ratio_pair ratios,
		      double most)
{
	if (!ratios.count)
		return;

	double figure = report_metric(report, metric);
	double low = figure * fmin(ratios.items[0], most);
	double high = figure * fmin(ratios.items[1], most);

	if (isfinite(figure))
		json_put(json_at(report, "ranges"), metric_key(metric),
			 json_pack("[o, o]", json_finite_or_null(low),
				   json_finite_or_null(high)));
}

/*
 * With images, TPOT's residuals mostly describe stalls behind other requests'
 * images. The passes between the stalls decode text, and are predicted as well
 * as in any text run. So this raises each ratio to at least the text class's,
 * times the share of TPOT that is such decoding. The result points into
 * floored.
 */
static ratio_pair floor_tpot(const json_t *metrics, ratio_pair own,
			     ratio_pair text, double floored[static 2])
{
	enum metric_family passes =
		metrics_show_chunks(metrics) ? FAMILY_CHUNK_GAP : FAMILY_ITL;
	double decoding =
		metric_get(metrics, METRIC_OF(passes, STATISTIC_MEDIAN)) /
		metrics_chunk_tokens(metrics) /
		metric_get(metrics, METRIC_MEAN_TPOT_MS);

	for (size_t i = 0; i < 2; i++)
		floored[i] =
			fmax(own.items[i], text.items[i] * fmin(decoding, 1));
	return (ratio_pair){ .items = floored, .count = 2 };
}

/*
 * In a burst, many requests are there together for much of the run. Their
 * latencies then turn on the order in which a real server happens to take them.
 */
static bool is_burst(const json_t *metrics)
{
	static const double least_share = 1.0 / 3, least_requests = 16;
	double share = metric_get(metrics, METRIC_OF(FAMILY_E2E_LATENCY,
						     STATISTIC_MEAN)) /
		       metric_get(metrics, METRIC_DURATION_MS);

	return share >= least_share &&
	       share * metric_get(metrics, METRIC_COMPLETED_REQUESTS) >=
		       least_requests;
}

enum range_class range_class_of(const json_t *metrics,
				const struct client_counts *client)
{
	if (client->image_requests > 0)
		return RANGE_IMAGES;
	return is_burst(metrics) ? RANGE_BURST : RANGE_TEXT;
}

static const char *class_name(const struct error_ranges *ranges,
			      const struct residuals *residuals)
{
	if (residuals == ranges->images)
		return "images";
	return residuals == ranges->burst ? "burst" : "text";
}

static void put_percentiles(json_t *report, enum metric_family family,
			    ratio_pair median, ratio_pair p99)
{
	put_range(report, METRIC_OF(family, STATISTIC_MEDIAN), median,
		  INFINITY);
	put_range(report, METRIC_OF(family, STATISTIC_P99), p99, INFINITY);
}

void report_put_ranges(json_t *report, const struct error_ranges *ranges,
		       const struct summary *summary,
		       const struct totals *totals)
{
	const json_t *metrics = json_at(report, "metrics");
	const struct residuals *residuals = ranges_of_class(
		ranges, range_class_of(metrics, &totals->client));
	double most = headroom(metrics, summary, totals);
	double floored[2];

	if (!residuals)
		return;

	ratio_pair tpot = residuals->tpot;

	if (ranges->text && residuals == ranges->images)
		tpot = floor_tpot(metrics, tpot, ranges->text->tpot, floored);
	json_put(report, "ranges", json_object());
	put_range(report, METRIC_MEAN_TTFT_MS, residuals->ttft, INFINITY);
	put_range(report, METRIC_MEAN_TPOT_MS, tpot, INFINITY);
	put_range(report, METRIC_REQUEST_THROUGHPUT_RPS, residuals->throughput,
		  most);
	put_range(report, METRIC_OUTPUT_THROUGHPUT_TOK_S, residuals->throughput,
		  most);
	put_percentiles(report, FAMILY_TTFT, residuals->median_ttft,
			residuals->p99_ttft);
	put_percentiles(report, FAMILY_TPOT, residuals->median_tpot,
			residuals->p99_tpot);
	put_range(report, METRIC_POWER_W, residuals->power, INFINITY);
	json_put(report, "range_basis",
		 json_pack("{s:s, s:b, s:f, s:f}", "class",
			   class_name(ranges, residuals),
			   "unchecked_percentiles",
			   residuals->unchecked_percentiles, "ttft_widening",
			   ranges->ttft_widening, "tpot_widening",
			   ranges->tpot_widening));
	json_put(report, "margin", json_real(residuals->margin));
}

#include "score/metrics/ranges.h"

#include "score/metrics/warnings.h"

/* How many times the predicted throughput the load allows a faster server. */
static double headroom(const json_t *metrics, const struct summary *summary,
		       const struct totals *totals)
{
	const struct client_counts *client = &totals->client;
	double offered_ms = ms_from_ns(summary->last_arrival_ns) *
			    (1 - fmax(0, client->held_share));

	/* Under these loads, it is the server that sets the pace. */
	if (totals->capacity || client->timed_arrivals <= 0 || offered_ms == 0)
		return INFINITY;
	if (!load_saturates(summary, totals))
		return 1;
	return fmax(1, json_number_at(metrics, "duration_ms") / offered_ms);
}

/* A figure without samples has no range. */
static void put_range(json_t *report, const char *metric, ratio_pair ratios,
		      double most)
{
	double figure = json_number_at(json_at(report, "metrics"), metric);

	if (isfinite(figure))
		json_put(json_at(report, "ranges"), metric,
			 json_pack("[o, o]",
				   json_figure(figure *
					       fmin(ratios.items[0], most)),
				   json_figure(figure *
					       fmin(ratios.items[1], most))));
}

/*
 * Images add stalls between tokens, and their residuals are those of the
 * stalls. The passes in between decode text, and are known as well as any.
 */
static ratio_pair floor_tpot(const json_t *metrics, ratio_pair own,
			     ratio_pair text, double floored[static 2])
{
	double decoding = json_number_at(metrics, "median_itl_ms") /
			  json_number_at(metrics, "mean_tpot_ms");

	for (size_t i = 0; i < 2; i++)
		floored[i] =
			fmax(own.items[i], text.items[i] * fmin(decoding, 1));
	return (ratio_pair){ .items = floored, .count = 2 };
}

void report_put_ranges(json_t *report, const struct error_ranges *ranges,
		       const struct summary *summary,
		       const struct totals *totals)
{
	const struct residuals *residuals =
		ranges->images && totals->client.image_requests > 0
			? ranges->images
			: ranges->text;
	const json_t *metrics = json_at(report, "metrics");
	double most = headroom(metrics, summary, totals);
	double floored[2];

	if (!residuals)
		return;

	ratio_pair tpot = ranges->text ? floor_tpot(metrics, residuals->tpot,
						    ranges->text->tpot, floored)
				       : residuals->tpot;

	json_put(report, "ranges", json_object());
	put_range(report, "mean_ttft_ms", residuals->ttft, INFINITY);
	put_range(report, "mean_tpot_ms", tpot, INFINITY);
	put_range(report, "request_throughput_rps", residuals->throughput,
		  most);
	put_range(report, "output_throughput_tok_s", residuals->throughput,
		  most);
	json_put(report, "margin", json_real(residuals->margin));
}

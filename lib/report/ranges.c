#include "report/ranges.h"

#include "report/report.h"

/* How many times its predicted throughput the load lets a faster server have.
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

void report_put_ranges(json_t *report, const struct ranges *ranges,
		       const struct summary *summary,
		       const struct totals *totals)
{
	const struct residuals *residuals =
		ranges->images && totals->client.image_requests > 0
			? ranges->images
			: ranges->text;
	double most = headroom(json_at(report, "metrics"), summary, totals);

	if (!residuals)
		return;
	json_put(report, "ranges", json_object());
	put_range(report, "mean_ttft_ms", residuals->ttft, INFINITY);
	put_range(report, "mean_tpot_ms", residuals->tpot, INFINITY);
	put_range(report, "request_throughput_rps", residuals->throughput,
		  most);
	put_range(report, "output_throughput_tok_s", residuals->throughput,
		  most);
	json_put(report, "margin", json_real(residuals->margin));
}

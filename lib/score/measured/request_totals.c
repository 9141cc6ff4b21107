#include "score/measured/request_totals.h"

bool client_time(const json_t *from, const char *path, double unit_ms,
		 double *ms, struct error *error)
{
	if (!client_number(json_at(from, path), path, ms, error))
		return false;
	*ms *= unit_ms;
	if (*ms > TIME_MAX_MS)
		return error_key(error, path, "%g ms is not a time", *ms);
	return true;
}

void reply_derive_tpot(struct reply *reply)
{
	double decode_ms = reply->e2e_latency_ms - reply->ttft_ms;

	reply->tpot_ms = NAN;
	if (reply->output_tokens >= 2 && decode_ms >= 0)
		reply->tpot_ms = decode_ms / (reply->output_tokens - 1);
}

void request_totals_send(struct request_totals *totals, int64_t start_ns)
{
	if (!totals->sent || start_ns < totals->start_ns)
		totals->start_ns = start_ns;
	totals->sent++;
}

static void add_known(struct samples *samples, double ms)
{
	if (!isnan(ms))
		samples_add(samples, ms);
}

void request_totals_complete(struct request_totals *totals,
			     const struct reply *reply)
{
	totals->completed++;
	totals->input_tokens += reply->input_tokens;
	totals->output_tokens += reply->output_tokens;
	add_known(&totals->latencies[FAMILY_TTFT], reply->ttft_ms);
	add_known(&totals->latencies[FAMILY_TPOT], reply->tpot_ms);
	add_known(&totals->latencies[FAMILY_E2E_LATENCY],
		  reply->e2e_latency_ms);
}

static void put_samples(struct measurement *measurement,
			enum metric_family family, struct samples *samples)
{
	struct distribution distribution = samples_describe(samples);

	metric_put_family(measurement->metrics, family, &distribution);
}

void request_totals_sum_up(struct request_totals *totals,
			   struct measurement *measurement)
{
	const struct samples *latencies = totals->latencies;
	const struct {
		enum metric metric;
		int64_t count;
	} counts[] = {
		{ METRIC_NUM_REQUESTS, totals->sent },
		{ METRIC_COMPLETED_REQUESTS, totals->completed },
		{ METRIC_CANCELED_REQUESTS, totals->canceled },
		{ METRIC_FAILED_REQUESTS,
		  totals->sent - totals->completed - totals->canceled },
		{ METRIC_NUM_TTFT_SAMPLES,
		  latencies[FAMILY_TTFT].so_far.count },
		{ METRIC_NUM_TPOT_SAMPLES,
		  latencies[FAMILY_TPOT].so_far.count },
		{ METRIC_NUM_E2E_LATENCY_SAMPLES,
		  latencies[FAMILY_E2E_LATENCY].so_far.count },
	};

	for (size_t i = 0; i < COUNT_OF(counts); i++)
		measurement_put(measurement, counts[i].metric,
				(double)counts[i].count);
	measurement_put(measurement, METRIC_TOTAL_INPUT_TOKENS,
			totals->input_tokens);
	measurement_put(measurement, METRIC_TOTAL_OUTPUT_TOKENS,
			totals->output_tokens);
	if (totals->end_ns > totals->start_ns)
		measurement_put(measurement, METRIC_DURATION_MS,
				ms_from_ns(totals->end_ns - totals->start_ns));
	for (enum metric_family i = 0; i < COUNT_OF(totals->latencies); i++)
		put_samples(measurement, i, &totals->latencies[i]);
	put_samples(measurement, FAMILY_ITL, &totals->gaps.ms);
	measurement_put_gaps(measurement, &totals->gaps);
}

void request_totals_release(struct request_totals *totals)
{
	for (size_t i = 0; i < COUNT_OF(totals->latencies); i++)
		samples_release(&totals->latencies[i]);
	chunk_gaps_release(&totals->gaps);
	*totals = (struct request_totals){ 0 };
}

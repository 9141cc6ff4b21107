/*
 * This module sums up AIPerf's profile_export.jsonl, which has a JSON line for
 * each request of one run and no summary. measured.c adds the lines as it meets
 * them, and asks for the run's metrics at the end of the file.
 *
 * AIPerf is NVIDIA's benchmark client. A measurement is the settings and
 * metrics read so far for one benchmark run.
 */
#ifndef SCORE_MEASURED_AIPERF_REQUESTS_H
#define SCORE_MEASURED_AIPERF_REQUESTS_H

#include "score/measured/client_aiperf.h"

/* The totals of the lines so far. All zeros is a run without requests. */
struct aiperf_requests {
	int64_t sent, completed, canceled; /* the rest of those sent failed */
	/* When the first request was sent, and the last one completed. */
	int64_t start_ns, end_ns;
	/* Sums over completed requests; NAN if any lacks its length. */
	double input_tokens, output_tokens;
	/* In milliseconds, and in the order of aiperf_latencies. */
	struct samples latencies[AIPERF_REQUEST_LATENCIES];
	struct chunk_gaps gaps;
};

/* Returns whether a JSON object is AIPerf's line for one request. */
bool aiperf_is_request(const json_t *line);

/*
 * Adds one request's line to the totals, unless it belongs to the warm-up.
 * Fails on a time or a length that is not valid.
 */
bool aiperf_requests_add(struct aiperf_requests *requests, const json_t *line,
			 struct error *error);

/* Puts the run's counts, duration and latencies into the measurement. */
void aiperf_requests_sum_up(struct aiperf_requests *requests,
			    struct measurement *measurement);

void aiperf_requests_release(struct aiperf_requests *requests);

#endif

/*
 * This module sums up a measured run whose file lists each request and has no
 * summary. A client's reader (client.h) adds the requests one by one, and the
 * totals then become the run's metrics.
 *
 * A measurement is the settings and metrics read so far for one benchmark run.
 */
#ifndef SCORE_MEASURED_REQUEST_TOTALS_H
#define SCORE_MEASURED_REQUEST_TOTALS_H

#include "score/measured/client.h"

/* The totals of the requests so far. All zeros is a run without requests. */
struct request_totals {
	int64_t sent, completed, canceled; /* the rest of those sent failed */
	/* When the first request was sent, and the last one ended. */
	int64_t start_ns, end_ns;
	/* Sums over completed requests; NAN if any lacks its length. */
	double input_tokens, output_tokens;
	/* In milliseconds, by enum metric_family. */
	struct samples latencies[FAMILY_E2E_LATENCY + 1];
	struct chunk_gaps gaps;
};

/* What is known of one completed request. An unknown figure is NAN. */
struct reply {
	double input_tokens, output_tokens;
	double ttft_ms, tpot_ms, e2e_latency_ms;
};

/*
 * Reads a time from a dotted path, as milliseconds, or NAN if it is absent.
 * unit_ms is the length of the file's unit. Fails on anything but a number from
 * 0 to TIME_MAX_MS.
 */
bool client_time(const json_t *from, const char *path, double unit_ms,
		 double *ms, struct error *error);

/*
 * Sets a reply's TPOT from its other figures, for a client that gives none. A
 * reply of one token has no TPOT.
 */
void reply_derive_tpot(struct reply *reply);

/* Counts a request that was sent at this time, however it ended. */
void request_totals_send(struct request_totals *totals, int64_t start_ns);

/* Counts a request, already counted as sent, as completed. */
void request_totals_complete(struct request_totals *totals,
			     const struct reply *reply);

/*
 * Puts the run's counts and latencies into the measurement, and its duration if
 * end_ns is after start_ns.
 */
void request_totals_sum_up(struct request_totals *totals,
			   struct measurement *measurement);

/* Frees the totals' memory, and leaves a run without requests. */
void request_totals_release(struct request_totals *totals);

#endif

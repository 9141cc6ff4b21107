/*
 * This header reads metrics as NVIDIA's AIPerf and GenAI-Perf write them. It is
 * shared by the reader of their summaries, client_aiperf.c, and the reader of
 * AIPerf's lines for single requests, client_aiperf_requests.c.
 *
 * Their metrics are members of one JSON object. Each is an object with a
 * "unit", and either statistics such as "avg" and "p99" or one request's
 * "value".
 */
#ifndef SCORE_MEASURED_CLIENT_AIPERF_H
#define SCORE_MEASURED_CLIENT_AIPERF_H

#include "score/measured/client.h"

enum {
	/* How many latencies have a single value for each request. */
	AIPERF_REQUEST_LATENCIES = 4
};

/*
 * Maps AIPerf's latencies to aisim's. Those with a single value for each
 * request come first, and the last row is the gaps between chunks. There is no
 * empty row at the end.
 */
extern const struct latency_rule aiperf_latencies[AIPERF_REQUEST_LATENCIES + 1];

/*
 * Sets *ms to the length of the named metric's unit in milliseconds, or to NAN
 * if there is no such metric. Fails if its unit is not one of time.
 */
bool aiperf_read_unit(const json_t *metrics, const char *name, double *ms,
		      struct error *error);

/*
 * Reads one member, such as "avg", of the named metric, or NAN if either is
 * absent. Fails if client_number() refuses the value.
 */
bool aiperf_read_member(const json_t *metrics, const char *name,
			const char *member, double *value, struct error *error);

/*
 * Reads one member of the named metric and converts it to milliseconds, or
 * gives NAN if either is absent. Fails on a bad unit or a bad value.
 */
bool aiperf_read_time(const json_t *metrics, const char *name,
		      const char *member, double *ms, struct error *error);

/* These two are aiperf_client's recognises_request and add_request. */
bool aiperf_is_request(const json_t *line);
bool aiperf_add_request(struct request_totals *requests, const json_t *line,
			struct error *error);

#endif

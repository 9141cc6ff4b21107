/* AIPerf's profile_export.jsonl: a line for each request of one run. */
#ifndef SCORE_MEASURED_AIPERF_REQUESTS_H
#define SCORE_MEASURED_AIPERF_REQUESTS_H

#include "score/measured/client_aiperf.h"

/* All zeros is empty. */
struct aiperf_requests {
	int64_t sent, completed, canceled;
	int64_t start_ns, end_ns;
	double input_tokens, output_tokens;
	struct samples latencies[AIPERF_LATENCIES];
	struct gaps gaps;
};

bool aiperf_is_request(const json_t *line);

/* A request of the warm-up does not count. */
bool aiperf_requests_add(struct aiperf_requests *requests, const json_t *line,
			 struct error *error);

void aiperf_requests_sum_up(struct aiperf_requests *requests,
			    struct measurement *measurement);
void aiperf_requests_release(struct aiperf_requests *requests);

#endif

/* The figures of one run, gathered a result at a time. */
#ifndef SCORE_METRICS_SUMMARY_H
#define SCORE_METRICS_SUMMARY_H

#include "record/evaluation.h"
#include "record/totals.h"
#include "score/metrics/samples.h"

struct ttft_stage {
	const char *key, *title;
};

/* In order; their means add up to the mean TTFT. Only a pool has the first. */
extern const struct ttft_stage ttft_stages[TTFT_STAGES];

/* Starts as all zeros but for the SLA. Tokens are of completed requests. */
struct summary {
	struct sla sla;
	int64_t arrived;
	int64_t by_status[TERMINAL_STATUSES];
	int64_t by_outcome[OUTCOMES]; /* by the reasons that aisim gives */
	int64_t shortened; /* completed with fewer tokens than asked for */
	int64_t good;

	/* Of the completed requests. */
	int64_t start_ns, last_arrival_ns, end_ns;
	int64_t longest_prompt, longest_sequence;

	/* Doubles cannot overflow, and count exactly to 2^53. */
	double input_tokens, output_tokens, good_output_tokens;
	double reused_tokens, first_reused_tokens;

	struct samples ttft, ttst, tpot, latency;
	int64_t staged;
	double stage_ns[TTFT_STAGES];
	int64_t transfers;
	double transfer_ns;
};

/* The result must have passed result_record_check(). */
void summary_add(struct summary *summary, const struct result_record *result);

/* A new object of the metrics. A figure without samples is null. */
json_t *summary_metrics(struct summary *summary, const struct totals *totals);

void summary_release(struct summary *summary);

#endif

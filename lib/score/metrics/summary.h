/*
 * This module turns the results of one simulated run into its metrics. Replay
 * gives a result for each request. Pass each one to summary_add(), and then
 * call summary_metrics(), or report_new() for a whole report.
 *
 * A summary keeps no result, so its memory is bounded. Summaries share no
 * state, so each thread may have its own.
 *
 * Replay is the simulator. A spec is the JSON line in which aisim-compile
 * describes a run for aisim-replay to simulate.
 */
#ifndef SCORE_METRICS_SUMMARY_H
#define SCORE_METRICS_SUMMARY_H

#include "record/course/windows.h"
#include "record/steadiness.h"
#include "record/totals.h"
#include "score/metrics/samples.h"
#include "score/metrics/tails.h"

/* A summary holds running totals. Start with zeros, and set the first two. */
struct summary {
	struct sla sla;
	bool metrics_only; /* no report will be made, so tails stays empty */

	int64_t arrived;		      /* requests, however they ended */
	int64_t by_status[TERMINAL_STATUSES]; /* those, by how they ended */
	int64_t by_outcome[OUTCOMES];	      /* results, by replay's reason */
	struct misses misses;		      /* of the SLA */
	int64_t pending; /* requests cut off while within the SLA */
	int64_t retried; /* requests that were sent again after a failure */
	struct steadiness steadiness;
	struct windows windows;
	struct tails tails;

	/*
	 * Agents' tasks by how they ended, and the completed ones' times in ms.
	 */
	int64_t plays[PLAY_STATUSES];
	struct samples play_latency;

	/* Every member from here on covers completed requests only. */
	int64_t shortened; /* those with fewer tokens than they asked for */
	int64_t good;	   /* those that met the SLA; 0 without an SLA */
	int64_t start_ns;  /* the first arrival */
	int64_t last_arrival_ns;
	int64_t end_ns;		  /* when the last request ended */
	int64_t longest_prompt;	  /* in tokens */
	int64_t longest_sequence; /* in tokens of prompt and reply */

	/*
	 * These are doubles, which cannot overflow and count exactly to 2^53.
	 */
	double input_tokens, output_tokens, good_output_tokens;

	/*
	 * Prompt tokens found in the prefix cache: each request's largest
	 * reuse, and its reuse when it was first admitted.
	 */
	double reused_tokens, first_reused_tokens;

	/* Of the latter: from the host, and the part of that from storage. */
	double host_reused_tokens, storage_reused_tokens;

	/* In milliseconds. enum metric_family defines the five. */
	struct samples ttft, ttst, tpot, longest_gap, latency;

	/* How many results have the times of TTFT's stages, and their sums. */
	int64_t staged;
	double stage_ns[TTFT_STAGES];

	/*
	 * How many requests sent their KV to a decode worker, and in what time.
	 */
	int64_t transfers;
	double transfer_ns;
};

/* Counts one request's result, which must have passed result_record_check(). */
void summary_add(struct summary *summary, const struct result_record *result);

/*
 * Returns a new JSON object of the run's metrics, to be read with metric_get().
 * The totals are what replay reports at the end of the run. A metric without
 * samples is null. Costs, provenance and the outlook need the spec, so
 * report_new() adds them.
 */
json_t *summary_metrics(struct summary *summary, const struct totals *totals);

/* Frees the summary's memory, but not the struct itself. */
void summary_release(struct summary *summary);

#endif

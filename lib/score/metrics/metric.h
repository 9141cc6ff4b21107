/*
 * This module names every figure that aisim puts under "metrics" in a report.
 * Code names a metric by its enum metric, so a misspelt one does not compile,
 * and metric.c alone spells the keys. docs/reference/metrics.md defines each.
 *
 * The values stay in a JSON object, because a stored report may hold keys that
 * this release does not know, and those must pass through unchanged. Nothing
 * here keeps any state, so any thread may call it.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. Goodput is the throughput of the requests that met
 * the SLA.
 */
#ifndef SCORE_METRICS_METRIC_H
#define SCORE_METRICS_METRIC_H

#include "io/json.h"

/* A family is a quantity with many samples, and one metric per statistic. */
enum metric_family {
	FAMILY_TTFT,	    /* time to first token */
	FAMILY_TTST,	    /* from the first token to the second */
	FAMILY_TPOT,	    /* a request's mean time per output token */
	FAMILY_E2E_LATENCY, /* from arrival to the last token */
	FAMILY_ITL,	    /* inter-token latency: one gap between tokens */
	FAMILY_CHUNK_GAP,   /* one gap between streamed chunks; see chunks.h */
	FAMILY_USER_SPEED,  /* tokens a second for one user: 1000 / ITL */
	FAMILY_LONGEST_ITL, /* a request's longest gap between tokens */
	FAMILY_TRAJECTORY,  /* an agent's task: first request to last reply */
	METRIC_FAMILIES
};

/* The statistics of each family, in the order in which a report has them. */
enum metric_statistic {
	STATISTIC_MEAN,
	STATISTIC_MIN,
	STATISTIC_MAX,
	STATISTIC_MEDIAN,
	STATISTIC_P75,
	STATISTIC_P90,
	STATISTIC_P95,
	STATISTIC_P99,
	STATISTIC_STD,
	METRIC_STATISTICS
};

/*
 * Names one statistic of one family: METRIC_OF(FAMILY_TTFT, STATISTIC_P99) has
 * the key p99_ttft_ms. It is a macro so that static tables can use it.
 */
#define METRIC_OF(family, statistic) \
	(METRIC_FIRST_OF_FAMILIES + METRIC_STATISTICS * (family) + (statistic))

/* Each name is the metric's key in capitals. */
enum metric {
	/* Stands for no metric, as in an optional member of a table's row. */
	METRIC_NONE,

	/* Requests that arrived, and how they ended. */
	METRIC_NUM_REQUESTS,
	METRIC_COMPLETED_REQUESTS,
	METRIC_REJECTED_REQUESTS,
	METRIC_CANCELED_REQUESTS,
	METRIC_FAILED_REQUESTS,
	METRIC_INCOMPLETE_REQUESTS,
	METRIC_SHORTENED_REQUESTS,

	/* Only with plays: the agents' tasks that started, and their ends. */
	METRIC_TOTAL_TRAJECTORIES,
	METRIC_COMPLETED_TRAJECTORIES,
	METRIC_INCOMPLETE_TRAJECTORIES,
	METRIC_P50_TRAJECTORY_E2E_LATENCY_MS, /* AISimulate's for the median */

	/* The tokens of completed requests, and the cache's part in them. */
	METRIC_TOTAL_INPUT_TOKENS,
	METRIC_TOTAL_OUTPUT_TOKENS,
	METRIC_PROCESSED_TOKENS,
	METRIC_TOTAL_IMAGES,
	METRIC_TOTAL_CLIPS,
	METRIC_TOTAL_CLIP_FRAMES,
	METRIC_PREFIX_CACHE_REUSED_RATIO,
	METRIC_FIRST_ADMISSION_PREFIX_CACHE_REUSED_RATIO,

	/* Only with offload: the parts of that last ratio, by tier. */
	METRIC_FIRST_ADMISSION_G1_REUSED_RATIO,
	METRIC_FIRST_ADMISSION_HOST_REUSED_RATIO, /* storage included */
	METRIC_FIRST_ADMISSION_G3_REUSED_RATIO,

	/* Only with speculation: the mean tokens of a pass that verifies. */
	METRIC_MEAN_ACCEPTANCE_LENGTH,

	/* The length of the run, and totals divided by it. */
	METRIC_DURATION_MS,
	METRIC_REQUEST_THROUGHPUT_RPS,
	METRIC_INPUT_THROUGHPUT_TOK_S,
	METRIC_OUTPUT_THROUGHPUT_TOK_S,
	METRIC_TOTAL_THROUGHPUT_TOK_S,

	/* Only with an SLA: the requests that met every bound of it. */
	METRIC_GOODPUT_COMPLETED_REQUESTS,
	METRIC_GOODPUT_REQUEST_THROUGHPUT_RPS,
	METRIC_GOODPUT_OUTPUT_THROUGHPUT_TOK_S,

	/* Only if there are any: those cut off while within every bound. */
	METRIC_PENDING_REQUESTS,

	/* Only if the load or the fleet changes in the run. See course.h. */
	METRIC_MINUTES_OUTSIDE_SLA,
	METRIC_RETRIED_REQUESTS,
	METRIC_TIME_TO_RECOVER_SECONDS,
	METRIC_OUTAGE,

	/* What to expect of a far longer run. See outlook.h. */
	METRIC_OUTLOOK,

	/* How many samples a family's statistics rest on. */
	METRIC_NUM_TTFT_SAMPLES,
	METRIC_NUM_TPOT_SAMPLES,
	METRIC_NUM_E2E_LATENCY_SAMPLES,

	/* The stages of the mean TTFT, in order. See metric_of_stage(). */
	METRIC_MEAN_RETRY_MS,
	METRIC_ENCODER_LATENCY_MS,
	METRIC_MEAN_FRONTEND_MS,
	METRIC_MEAN_SCHEDULER_INBOX_WAIT_MS,
	METRIC_MEAN_RECEIVE_TO_ADMIT_MS,
	METRIC_MEAN_KV_LOAD_WAIT_MS,
	METRIC_MEAN_PREFILL_ELAPSED_MS,
	METRIC_MEAN_RESULT_OBSERVATION_DELAY_MS,
	METRIC_MEAN_HANDOFF_TO_FIRST_TOKEN_MS,

	/* What the workers did. */
	METRIC_MEAN_KV_TRANSFER_MS,
	METRIC_COMMITTED_PREFILL_TOKENS,
	METRIC_PREEMPTIONS,
	METRIC_GPU_BUSY_RATIO,
	METRIC_ENCODER_BUSY_RATIO,
	METRIC_PREFILL_BUSY_RATIO,
	METRIC_DECODE_BUSY_RATIO,

	/* Only with offload: passes' waits for copies, and the tiers' counts.
	 */
	METRIC_KV_COPY_STALL_RATIO,
	METRIC_G2_OFFLOAD,
	METRIC_G2_DOMAINS,
	METRIC_G3_OFFLOAD,

	/* The size of the deployment, and what it costs. */
	METRIC_KV_CAPACITY_TOKENS,
	METRIC_SEQUENCE_LIMIT,
	METRIC_STATE_LIMIT,
	METRIC_WINDOW_LIMIT,
	METRIC_PREFILL_WORKER_SECONDS,
	METRIC_DECODE_WORKER_SECONDS,
	METRIC_PREFILL_GPUS_PER_WORKER,
	METRIC_DECODE_GPUS_PER_WORKER,
	METRIC_ENCODER_GPUS,
	METRIC_TOTAL_GPUS,
	METRIC_GPU_HOURS,
	METRIC_MEAN_GPUS,   /* only if the number changes, or might */
	METRIC_FIXED_FLEET, /* only beside an autoscaled run */
	METRIC_TOTAL_COST,  /* only where METRIC_MEAN_GPUS is */
	METRIC_COST_PER_HOUR,
	METRIC_COST_PER_MILLION_OUTPUT_TOKENS,
	METRIC_POWER_W,
	METRIC_POWER_COVERAGE,
	METRIC_ENERGY_J_PER_OUTPUT_TOKEN,

	/* Only from a capacity search: the highest rate that passes. */
	METRIC_CAPACITY_RPS,
	METRIC_CAPACITY_SPEEDUP,
	METRIC_CAPACITY_LIMIT,

	/* Only from aisim-score --quality. */
	METRIC_GSM8K_ACCURACY,

	/* Where the figures come from, and why a failed run has none. */
	METRIC_SEMANTICS,
	METRIC_KV_EVICTION_POLICY,
	METRIC_KV_CACHE_PRECISION,
	METRIC_PREDICTION_PROVENANCE,
	METRIC_PREDICTION_STATUS,
	METRIC_STOP_REASON,
	METRIC_DIAGNOSTIC,

	/* The statistics of the families follow. The most used have names. */
	METRIC_FIRST_OF_FAMILIES,
	METRIC_MEAN_TTFT_MS = METRIC_OF(FAMILY_TTFT, STATISTIC_MEAN),
	METRIC_MEAN_TPOT_MS = METRIC_OF(FAMILY_TPOT, STATISTIC_MEAN),
	METRIC_MEAN_ITL_MS = METRIC_OF(FAMILY_ITL, STATISTIC_MEAN),
	METRIC_MEAN_CHUNK_GAP_MS = METRIC_OF(FAMILY_CHUNK_GAP, STATISTIC_MEAN),
	METRIC_MEAN_LONGEST_ITL_MS =
		METRIC_OF(FAMILY_LONGEST_ITL, STATISTIC_MEAN),
	METRIC_MEAN_E2E_LATENCY_MS =
		METRIC_OF(FAMILY_E2E_LATENCY, STATISTIC_MEAN),
	METRIC_MEAN_OUTPUT_TOKEN_THROUGHPUT_PER_USER =
		METRIC_OF(FAMILY_USER_SPEED, STATISTIC_MEAN),

	METRICS = METRIC_OF(METRIC_FAMILIES, 0)
};

/* A kind says how a metric follows from a run's requests. */
enum metric_kind {
	KIND_TOTAL,	 /* a count or a sum over the run */
	KIND_THROUGHPUT, /* a total divided by the run's duration */
	KIND_GOODPUT,	 /* covers only the requests that met the SLA */
	KIND_MEAN,	 /* the mean of some samples */
	KIND_SPREAD,	 /* an extreme, a percentile or a standard deviation */
	KIND_SHARE,	 /* a fraction from 0 to 1 */
	KIND_OTHER,	 /* any other number */
	KIND_TEXT,	 /* a string or a mapping, and no number */
};

struct metric_info {
	const char *key;  /* in a report's "metrics", "ranges" and "versus" */
	const char *unit; /* as a page prints it; "" for shares and texts */
	enum metric_kind kind;

	/* A few words for a page. The statistics of a family share theirs. */
	const char *title;
};

/* Returns the table's row for a metric, which must not be METRIC_NONE. */
const struct metric_info *metric_info(enum metric metric);

/* Returns the key under which a report has the metric. */
const char *metric_key(enum metric metric);

/* Returns the word with which a statistic's keys start, such as "p99". */
const char *metric_statistic_name(enum metric_statistic statistic);

/* The time to first token divides into this many consecutive stages. */
enum {
	TTFT_STAGES =
		METRIC_MEAN_HANDOFF_TO_FIRST_TOKEN_MS - METRIC_MEAN_RETRY_MS + 1
};

/*
 * Returns the metric for the mean time in a stage, counted from 0 in the order
 * in which a request passes them. The stages add up to the mean TTFT. Only a
 * run with an encoder pool has stage 0, and only one with offload the wait for
 * a load of KV.
 */
enum metric metric_of_stage(size_t stage);

/*
 * Returns a metric's number from an object of metrics, such as a report's
 * "metrics". Returns NAN if the object is NULL or has no number at that key.
 */
double metric_get(const json_t *metrics, enum metric metric);

/* Returns a metric's borrowed value, or NULL if it is absent or null. */
json_t *metric_get_json(const json_t *metrics, enum metric metric);

/* Sets a metric to a number, or to null if the number is not finite. */
void metric_put(json_t *metrics, enum metric metric, double value);

/* Sets a metric to any JSON value, and takes over the reference to it. */
void metric_put_json(json_t *metrics, enum metric metric, json_t *value);

/* Returns metric_get() of a report's "metrics". */
double report_metric(const json_t *report, enum metric metric);

/* Returns metric_get_json() of a report's "metrics". */
json_t *report_metric_json(const json_t *report, enum metric metric);

#endif

/*
 * This module runs one prediction in memory: it makes the traffic's requests,
 * replays (simulates) them on a deployment, and sums up the results. The
 * metrics equal, bit for bit, those of aisim-trace | aisim-replay |
 * aisim-score.
 *
 * The deployment must already be compiled from its YAML into a struct
 * engine_spec. Calibration, which tunes the simulator to match measured runs,
 * is one user of this module.
 *
 * A capacity load (LOAD_CAPACITY) is traffic that names no rate, and asks for
 * the highest one that meets the SLA.
 *
 * A prediction only reads its inputs, and keeps no state. Any number may run at
 * once on different threads, and share an engine, a traffic and a trace.
 */
#ifndef PREDICT_PREDICT_H
#define PREDICT_PREDICT_H

#include "record/engine_spec.h"
#include "record/result_sink.h"
#include "score/metrics/metric.h"
#include "trace/traffic_reader.h"

/* The inputs of one run. Everything that it points to is borrowed. */
struct prediction {
	const struct engine_spec *engine;
	const struct traffic *traffic;

	/*
	 * The recorded trace, as traffic_load_trace() read it. It may be NULL
	 * if the traffic is synthetic.
	 */
	const struct import *trace;

	/*
	 * The latency limits that a request must meet to count as goodput, and
	 * that a capacity load must keep to. It is NULL for no limits.
	 */
	const struct sla *sla;

	/*
	 * Under a capacity load, asks for a cheap answer from a short run,
	 * which tends to be a little high. It is for comparing many
	 * deployments.
	 */
	bool rough_capacity;

	/*
	 * The observer sees each request's result and then the run's totals, on
	 * the thread that predicts, and may stop or fail the run. Either of its
	 * functions may be NULL. The totals have no series and no profile.
	 */
	struct result_sink observer;
};

/*
 * Runs the prediction, and sets *metrics to a new JSON object that the caller
 * owns and reads with metric_get(). It is the "metrics" member of aisim-score's
 * report, less what that command takes from aisim-compile's output: prices,
 * provenance, and the diagnosis of a run in which no request completed. A run
 * in which no request completes is no error.
 *
 * If the observer stops the run, this returns true and sets *metrics to NULL.
 * It returns false, also with NULL, if the observer fails the run or the
 * requests cannot be made or replayed.
 *
 * A capacity load is replayed at many rates, as in aisim-replay. The observer
 * then sees only the run at the rate that is found.
 */
bool predict(const struct prediction *prediction, json_t **metrics,
	     struct error *error);

/*
 * Returns how many results the observer gets if the run is not stopped: one for
 * each request, the warm-up aside. From this an observer can tell, before the
 * run, how many requests may miss the SLA. Under a capacity load it is only
 * the least.
 */
int64_t prediction_result_count(const struct prediction *prediction);

#endif

/*
 * This module turns the result files of benchmark clients into reports whose
 * source is "measured", so that runs on real servers can stand beside simulated
 * ones. It is the entry point of this folder, for aisim-score and calibration.
 *
 * A file's content tells which client wrote it. The latencies of a gateway's
 * log, from aisim-trace --measured, are read too. docs/reference/clients.md
 * lists the clients, and says what is read from each.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. An aisim record is a JSON line that aisim's own
 * commands wrote.
 */
#ifndef SCORE_MEASURED_MEASURED_H
#define SCORE_MEASURED_MEASURED_H

#include "io/input.h"
#include "io/json.h"

/* What measured_read() accepts, in words for the hint of an error. */
#define MEASURED_FORMATS                                             \
	"the JSON of vLLM, SGLang, AIPerf, GenAI-Perf, GuideLLM, "   \
	"inference-perf or LLMPerf, a Serving Benchmark Result, or " \
	"from aisim-trace --measured"

/* The "client" of a report that was made from a gateway's log. */
#define LOG_CLIENT "log"

/*
 * Reads up to the input's end, or up to its next aisim record, which is left
 * unread. Appends a report to the array for each run, without label or rank.
 *
 *   READ_OK      At least one report was appended.
 *   READ_FAILED  A client wrote this, but it is damaged or holds no run; or
 *                it is the JSON of an unknown client. The error names
 *                the file and the line.
 *   READ_END     No client wrote this. The error is left as it was, and the
 *                lines that were read are not put back.
 */
enum read_result measured_read(struct input *input, json_t *reports,
			       struct error *error);

/*
 * Returns whether a JSON object is a client's run. That holds even if the user
 * gave it a "type" key, which makes it look like an aisim record.
 */
bool measured_recognises(const json_t *value);

#endif

/*
 * The result files of benchmark clients, as reports whose source is "measured".
 * The content tells the client: vLLM, SGLang, AIPerf, GenAI-Perf or GuideLLM.
 */
#ifndef SCORE_MEASURED_MEASURED_H
#define SCORE_MEASURED_MEASURED_H

#include "io/input.h"
#include "io/json.h"

#define MEASURED_FORMATS                                                  \
	"the JSON of vLLM, SGLang, AIPerf, GenAI-Perf or GuideLLM, or a " \
	"printed Serving Benchmark Result"

/*
 * Appends the runs, without labels, from here to the input's end or its next
 * record. READ_END means that this is no client's output: the error is then
 * left as it was, and the input is spent.
 */
enum read_result measured_read(struct input *input, json_t *reports,
			       struct error *error);

/* Whether an object is a client's run, whatever "type" it was given. */
bool measured_recognises(const json_t *value);

#endif

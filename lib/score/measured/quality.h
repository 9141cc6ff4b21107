/* GSM8K scores, from lm-eval's results or SGLang's bench_sglang.py. */
#ifndef SCORE_MEASURED_QUALITY_H
#define SCORE_MEASURED_QUALITY_H

#include "io/json.h"

struct quality {
	double accuracy; /* of the file's last score, as a fraction */
	size_t scores;
	double least, most;
};

/* Whether an object is an evaluation's result, of GSM8K or not. */
bool quality_is_score(const json_t *value);

/* A file without a GSM8K score is an error. Errors are placed. */
bool quality_read(struct quality *quality, const char *path,
		  struct error *error);

/* In place of any earlier score, and its warning. */
void quality_attach(const struct quality *quality, json_t *report);

#endif

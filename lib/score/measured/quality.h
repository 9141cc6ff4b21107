/*
 * This module reads the file of aisim-score --quality, which says how well a
 * served model answers, and adds that score to reports. The score is accuracy
 * on GSM8K, a set of maths questions. The file is lm-eval's results, or the
 * output of SGLang's bench_sglang.py.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked.
 */
#ifndef SCORE_MEASURED_QUALITY_H
#define SCORE_MEASURED_QUALITY_H

#include "io/json.h"

/* The GSM8K scores of one file, as fractions from 0 to 1. */
struct quality {
	double accuracy;    /* the last score, which is the one that counts */
	size_t scores;	    /* how many the file holds */
	double least, most; /* their range */
};

/* Returns whether an object is an evaluation's result, of GSM8K or not. */
bool quality_is_score(const json_t *value);

/*
 * Reads the scores in the file at the path. A file without a GSM8K score is an
 * error. Errors name the file, and the line where there is one.
 */
bool quality_read(struct quality *quality, const char *path,
		  struct error *error);

/*
 * Sets the report's GSM8K accuracy, and adds a warning if the file held several
 * scores. Both replace any that the report had.
 */
void quality_attach(const struct quality *quality, json_t *report);

#endif

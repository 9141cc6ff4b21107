/*
 * This module names a search's candidate in words, as in "vLLM, 4 x TP2 on
 * H200, 3 mtp drafts, 64 clients". The name is that of its fleet
 * (record/fleet.h), and says more only where the candidates differ. A report is
 * the JSON object with the configuration and metrics of one run.
 */
#ifndef SCORE_RANKING_CANDIDATE_NAME_H
#define SCORE_RANKING_CANDIDATE_NAME_H

#include "io/json.h"

/* Speculation, offload, pixels, cores and load may follow the fleet. */
enum {
	NAME_PHRASES = 5
};

/* What a name says besides the fleet. All zeros is nothing. */
struct varied {
	bool model;
	bool phrases[NAME_PHRASES];
};

/* Returns what the candidates among an array of reports differ in. */
struct varied candidates_vary(const json_t *reports);

/* Appends the name of a report's run. */
void candidate_name(struct buffer *out, const json_t *report,
		    struct varied varied);

#endif

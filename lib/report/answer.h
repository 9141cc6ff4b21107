/* All that a score has read, ranked; and the ways to write it. */
#ifndef REPORT_ANSWER_H
#define REPORT_ANSWER_H

#include "base/json.h"

struct answer {
	json_t *reports; /* best first */
	json_t *skipped; /* the searches' skipped lines */
	int target;	 /* UNSET if none was named */
	size_t top; /* how many to show and to save; 0 for the usual number */
};

/* How many of the reports to show: the top, or all of a Pareto front, or ten of
 * a search. */
size_t answer_shown(const struct answer *answer);

/* For people: one report in full, or several side by side. */
void answer_render(struct buffer *out, const struct answer *answer);

/* recommendation.json and recommendation.csv. The first saved reports have a
 * file each. */
void answer_write_json(struct buffer *out, const struct answer *answer,
		       size_t saved);
void answer_write_csv(struct buffer *out, const struct answer *answer,
		      size_t saved);

/* Takes a rank, from 1. */
#define RECOMMENDATION_FOLDER "recommendations"
#define RECOMMENDATION_FILE RECOMMENDATION_FOLDER "/%04zu.yaml"

#endif

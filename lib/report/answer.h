/* All that a score has read, ranked; and the ways to write it. */
#ifndef REPORT_ANSWER_H
#define REPORT_ANSWER_H

#include "base/json.h"

enum format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_MARKDOWN,
	FORMAT_HTML
};

extern const char *const format_names[]; /* ends with NULL */

struct answer {
	json_t *reports; /* best first; in a comparison, group by group */
	json_t *skipped; /* the searches' skipped lines */
	int target;	 /* UNSET if none was named */
	size_t top; /* how many to show and to save; 0 for the usual number */
};

/* Whether its reports are in groups, to be read side by side. */
bool answer_is_comparison(const struct answer *answer);

/* How many of the reports a full list has: the top, or all. */
size_t answer_listed(const struct answer *answer);

/* How many of them to show: the top, or all of a Pareto front, or ten of a
 * search. */
size_t answer_shown(const struct answer *answer);

/* JSON is the report lines alone. Only HTML can fail, for lack of its
 * templates, and then appends nothing. */
bool answer_write(struct buffer *out, const struct answer *answer,
		  enum format format, struct error *error);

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

/* All that a score has read, ranked. */
#ifndef SCORE_RANKING_ANSWER_H
#define SCORE_RANKING_ANSWER_H

#include "io/json.h"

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

/* How many to show: the top, or all of a Pareto front, or ten of a search. */
size_t answer_shown(const struct answer *answer);

#endif

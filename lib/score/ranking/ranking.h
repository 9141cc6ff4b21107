/* Which reports qualify, and in what order. */
#ifndef SCORE_RANKING_RANKING_H
#define SCORE_RANKING_RANKING_H

#include "score/ranking/overrides.h"

/*
 * Sets each report's status, score, misses, rank and label, and sorts the
 * array: those that qualify, best first, and then the nearest misses. Marks
 * the leaders that are too close to call. Sets *target to the one that it went
 * by, or to UNSET if none was named.
 */
bool reports_rank(json_t *reports, const struct overrides *overrides,
		  int *target, struct error *error);

/* Warns the first if one more worker would be over its search's budget. */
void reports_warn_of_budget(json_t *reports);

/* Warns it that aisim-compile may not have finished. */
void reports_warn_of_part(json_t *reports);

#endif

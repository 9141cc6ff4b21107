/* Reports side by side: groups of like runs, each against its baseline. */
#ifndef SCORE_RANKING_COMPARE_H
#define SCORE_RANKING_COMPARE_H

#include "io/json.h"

struct comparison {
	const char *group_by; /* a config key or its end; NULL for the load */
	const char *baseline; /* a label; may be NULL */
	size_t top;	      /* how many of each group to keep; 0 for all */
};

/* Whether there is one: an option asks for it, or a report is measured. */
bool comparison_applies(const struct comparison *comparison,
			const json_t *reports);

/*
 * A new array of the reports, group by group, and within one in the order that
 * they had. Sets their group, label, baseline and versus. NULL on failure.
 */
json_t *comparison_make(const struct comparison *comparison,
			const json_t *reports, struct error *error);

/* Takes from a stored report what an earlier comparison set. */
void comparison_forget(json_t *report);

#endif

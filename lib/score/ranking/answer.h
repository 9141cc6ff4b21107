/*
 * An answer is all that one aisim-score command has read, after ranking. The
 * renderers and --save take it, and ask here how many of its reports to show.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A target is the quantity to rank by, such as
 * throughput for each GPU. A search simulates many candidate deployments to
 * find the best. A page is the output for people, in a terminal, Markdown or
 * HTML.
 */
#ifndef SCORE_RANKING_ANSWER_H
#define SCORE_RANKING_ANSWER_H

#include "io/json.h"

struct answer {
	/*
	 * An array of reports: best first, or in a comparison, group by group.
	 */
	json_t *reports;

	/*
	 * An array of the lines in which searches count their skipped
	 * candidates.
	 */
	json_t *skipped;

	int target; /* the enum target ranked by, or UNSET if none was named */
	size_t top; /* --top: how many to show and to save; 0 if not given */
};

/* Returns whether the reports are in groups, to be read side by side. */
bool answer_is_comparison(const struct answer *answer);

/* Returns how many reports a full list has: all of them, but at most top. */
size_t answer_listed(const struct answer *answer);

/*
 * Returns how many reports a page shows. With --top, or in a comparison, that
 * is answer_listed(). Otherwise it is the whole of a Pareto front, or up to ten
 * if the reports were ranked by a named target, or else all of them.
 */
size_t answer_shown(const struct answer *answer);

#endif

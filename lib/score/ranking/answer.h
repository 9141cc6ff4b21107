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

#include "score/ranking/tally.h"

struct answer {
	/*
	 * An array of reports: best first, or in a comparison, group by group.
	 */
	json_t *reports;

	/*
	 * An array of the reports of runs under scenarios, such as a lost node.
	 * They are judged and labelled, but not ranked. May be NULL.
	 */
	json_t *scenarios;

	/*
	 * An array of the lines in which searches count their skipped
	 * candidates.
	 */
	json_t *skipped;

	int target; /* the enum target ranked by, or UNSET if none was named */
	size_t top; /* --top: how many to show and to save; 0 if not given */
	bool all;   /* --all: list every candidate, not each fleet's best */

	struct tally tally; /* of the runs that are not among the reports */
	bool by_fleet; /* answer_of_choices() kept only each fleet's best */
	bool is_cut;   /* it left out rows beyond top */
};

/*
 * Returns whether the answer is a comparison, and not a ranking. A comparison
 * puts runs of like traffic in a group, and sets each against its group's
 * baseline. Measured runs, --baseline and --group-by ask for one.
 */
bool answer_is_comparison(const struct answer *answer);

/*
 * Returns the answer as people see it, whose reports the caller must release.
 * Of a search, it has only the best candidate of each fleet (record/fleet.h),
 * unless all is set or there is only one fleet. It ends after top rows, but
 * keeps the user's own deployments, which a search's optimization.compare
 * names, and the robust and the unprotected candidate (candidate.h).
 * Ranks and labels are then those among what is left, in copies of the
 * reports. A comparison stays as it is.
 */
struct answer answer_of_choices(const struct answer *answer);

/*
 * Returns a new array of the answer's reports, each followed by its runs under
 * scenarios, and then of the other such runs. If the answer is cut, the runs of
 * the fleets that it left out are left out too, unless they are the best.
 */
json_t *answer_with_scenarios(const struct answer *answer);

/* Returns how many runs were ranked, with those that are no longer listed. */
size_t answer_run_count(const struct answer *answer);

/* Returns how many of those runs have this "status", such as "feasible". */
size_t answer_count(const struct answer *answer, const char *status);

/* Returns how many candidates the searches skipped as illegal. */
size_t answer_skipped(const struct answer *answer);

/*
 * Returns how many reports lead the answer. Call it on the result of
 * answer_of_choices(), which --top has already cut. With --top, or in a
 * comparison, all the reports lead. Otherwise it is the whole of a Pareto
 * front, or up to ten if the reports were ranked by a named target, or else all
 * of them.
 */
size_t answer_leaders(const struct answer *answer);

/*
 * Returns a new array of the reports that a page shows: the leaders, and after
 * them the user's own deployments, the robust or unprotected candidate and,
 * except beside a Pareto front, the best on each type of GPU.
 */
json_t *answer_shown(const struct answer *answer);

#endif

/* Which reports qualify, and in what order. */
#ifndef REPORT_RANKING_H
#define REPORT_RANKING_H

#include "record/goal.h"
#include "report/report.h"

/* What the command line puts over the reports' own goals. */
struct wishes {
	int target;  /* UNSET to take theirs */
	json_t *sla; /* keys of evaluation.sla; may be NULL */
	int strict;  /* UNSET unless it was given */
};

/* Reads a record's evaluation, with the wished bounds over its own. */
bool wishes_evaluation(struct evaluation *evaluation,
		       const struct wishes *wishes, const json_t *record,
		       struct arena *arena, struct error *error);

/*
 * Sets each report's status, score, misses, rank and label, and sorts the
 * array: those that qualify, best first, and then the nearest misses. Marks
 * the leaders that are too close to call. Sets *target to the one that it went
 * by, or to UNSET if none was named.
 */
bool reports_rank(json_t *reports, const struct wishes *wishes, int *target,
		  struct error *error);

/* Warns the first report if one more worker would be over its search's budget.
 */
void reports_warn_of_budget(json_t *reports);

/* Warns it that aisim-compile may not have finished. */
void reports_warn_of_part(json_t *reports);

/* Takes out the warnings that start so. */
void report_drop_warnings(json_t *report, const char *start);

/*
 * Sets the labels alone: a run's given_label, or a measured run's file name,
 * and then the settings in which it differs from others of that name, or of
 * none.
 */
void reports_label(json_t *reports);

/* The same for a mapping of arrays. What differs only between them is left out.
 */
void reports_label_groups(json_t *groups);

/* Appends what a report misses: "mean_tpot_ms is 15, and must be at most 10".
 */
void report_describe_misses(struct buffer *out, const json_t *report);

#endif

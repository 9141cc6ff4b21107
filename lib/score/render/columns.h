/*
 * This module chooses the columns of each table that aisim-score shows. Every
 * format uses the same lists. Each list ends with NULL, and goes to sheet_new()
 * together with rows from rows.h.
 *
 * A row is a flat JSON object of figures, and a column says how to show one of
 * its keys. A target is the quantity to rank by, such as throughput for each
 * GPU.
 */
#ifndef SCORE_RENDER_COLUMNS_H
#define SCORE_RENDER_COLUMNS_H

#include "score/render/sheet.h"

/* The statistics of one run's latencies, for rows_of_latencies(). */
extern const struct sheet_column *const latency_columns[];

/* The stages of one run's time to first token, for rows_of_stages(). */
extern const struct sheet_column *const stage_columns[];

/* Several runs that have no target to rank by, for rows_of_reports(). */
extern const struct sheet_column *const sweep_columns[];

/* Several runs that are ranked by a target, for rows_of_reports(). */
extern const struct sheet_column *const ranking_columns[];

/*
 * Runs that are compared in groups, for rows_of_reports(). A comparison is too
 * wide for one table, so it has three.
 */
extern const struct sheet_column *const throughput_columns[];
extern const struct sheet_column *const request_latency_columns[];
extern const struct sheet_column *const token_latency_columns[];

/*
 * The tables of a decision: the choice beside its rivals, its outcome under
 * each scenario, and the levers. decision_blocks.c makes their rows.
 */
extern const struct sheet_column *const beside_columns[];
extern const struct sheet_column *const outcome_columns[];
extern const struct sheet_column *const lever_columns[];

/* An autoscaled run beside a fixed fleet's. course_blocks.c makes the rows. */
extern const struct sheet_column *const scaling_columns[];

#endif

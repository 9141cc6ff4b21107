/*
 * This module flattens reports into the rows that tables, CSV and charts show.
 * A row is a JSON object in which a column (sheet.h) finds its value by key.
 * Each function returns a new array of rows, which the caller owns.
 */
#ifndef SCORE_RENDER_ROWS_H
#define SCORE_RENDER_ROWS_H

#include "io/json.h"

/*
 * Returns a row for each of the first count reports. It holds the run's rank,
 * label and status, its metrics, and figures that follow from them, such as
 * tokens a second for each GPU. A failed run's row has no latency or rate.
 */
json_t *rows_of_reports(const json_t *reports, size_t count);

/*
 * Takes one row of rows_of_reports(), and returns a row of statistics for each
 * latency that the run has: TTFT, TPOT, ITL and end to end.
 */
json_t *rows_of_latencies(const json_t *row);

/*
 * Takes one row of rows_of_reports(), and returns a row for each stage in which
 * the run spent time before the first token, with its share of the mean TTFT.
 */
json_t *rows_of_stages(const json_t *row);

#endif

/* Reports as the rows of a sheet: their metrics, and what follows from them. */
#ifndef SCORE_RENDER_ROWS_H
#define SCORE_RENDER_ROWS_H

#include "io/json.h"

/* A new array of the first count. A failed run's row has no latency or rate. */
json_t *rows_of_reports(const json_t *reports, size_t count);

/* New arrays from one such row: of its latencies, and of its TTFT stages. */
json_t *rows_of_latencies(const json_t *row);
json_t *rows_of_stages(const json_t *row);

#endif

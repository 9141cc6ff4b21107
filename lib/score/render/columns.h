/* The columns of every table, for all formats. Each list ends with NULL. */
#ifndef SCORE_RENDER_COLUMNS_H
#define SCORE_RENDER_COLUMNS_H

#include "score/render/sheet.h"

/* Of one run. */
extern const struct sheet_column *const latency_columns[];
extern const struct sheet_column *const stage_columns[];

/* Of several, without a target and with one. */
extern const struct sheet_column *const sweep_columns[];
extern const struct sheet_column *const ranking_columns[];

/* A comparison is too wide for one table. */
extern const struct sheet_column *const throughput_columns[];
extern const struct sheet_column *const request_latency_columns[];
extern const struct sheet_column *const token_latency_columns[];

#endif

/*
 * This module flattens reports into the rows that tables, CSV and charts show.
 * A row is a JSON object in which a column (sheet.h) finds its value by key.
 * The caller owns each array of rows that is returned.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. The baseline is the run with which others are
 * compared.
 */
#ifndef SCORE_RENDER_ROWS_H
#define SCORE_RENDER_ROWS_H

#include "score/metrics/metric.h"

/* A run's row has its metrics under their own keys, and these figures too. */
#define ROW_TOKENS_PER_GPU "output_tok_s_per_gpu"
#define ROW_TOKENS_PER_USER "output_tok_s_per_user"
#define ROW_COMPLETED_SHARE "completed_ratio"
#define ROW_SLA_ATTAINMENT "sla_attainment"

/* Names a value in a row. Set the metric, or else the name. */
struct row_key {
	enum metric metric;
	const char *name; /* the key of a value that is not a metric */
};

/* Returns the key under which a row has the value; NULL if neither is set. */
const char *row_key_text(struct row_key key);

/*
 * A row may annotate a figure, under the figure's key with one of these in
 * front. VERSUS gives its relative difference from the baseline run. LOW and
 * HIGH give the range in which a real server's figure is likely to fall.
 */
#define VERSUS "versus_"
#define LOW "low_"
#define HIGH "high_"

struct annotation_key {
	char text[96];
};

/* Returns the key of a figure's annotation. prefix is VERSUS, LOW or HIGH. */
struct annotation_key annotation_key(const char *prefix, const char *key);

/* Returns a figure's VERSUS, LOW or HIGH annotation, or NAN without one. */
double row_annotation(const json_t *row, const char *prefix, const char *key);

/*
 * Returns a row for each report. It holds the run's rank,
 * label and status, its metrics, and figures that follow from them, such as
 * tokens a second for each GPU. A failed run's row has no latency or rate.
 * Unless the enum target that they were ranked by is UNSET, a row also says
 * "why" it is behind the first.
 */
json_t *rows_of_reports(const json_t *reports, int target);

/* Returns one such row, without what it owes to other reports. */
json_t *row_of_report(const json_t *report);

/* Marks a row as of a run that meets its limits or not, for HTML to colour. */
void row_set_holds(json_t *row, bool holds);

/*
 * Takes one row of rows_of_reports(), and returns a row of statistics for each
 * latency that the run has: TTFT, TPOT, ITL and end to end. Their keys are
 * those of metric_statistic_name().
 */
json_t *rows_of_latencies(const json_t *row);

/*
 * Takes one row of rows_of_reports(), and returns a row for each stage in which
 * the run spent time before the first token, with its share of the mean TTFT.
 */
json_t *rows_of_stages(const json_t *row);

#endif

/*
 * A run in words. Each function gives a new value; facts are an array of
 * [name, text] pairs. What a report lacks is not mentioned.
 */
#ifndef SCORE_RENDER_FACTS_H
#define SCORE_RENDER_FACTS_H

#include "io/json.h"

/* Appends a fact unless its text is empty, and empties the buffer. */
void facts_add(json_t *facts, const char *name, struct buffer *text);

/* "Qwen/Qwen3-8B on 2 x h200_sxm (vllm, 1 x TP 2)" */
json_t *report_deployment(const json_t *report);

/* "Simulated with fitted timing: 5 of 5 requests completed in 1.00 s" */
json_t *row_origin(const json_t *row);

/* Each role's GPUs, if there are several roles. */
json_t *facts_of_roles(const json_t *report);

/* Throughput, reuse, busy time, cost and capacity, from a row of rows.h. */
json_t *facts_of_rates(const json_t *row);

/* The traffic, the SLA, the prices, and where the timing came from. */
json_t *facts_of_assumptions(const json_t *report);

#endif

/*
 * This module puts one run into words, for the parts of a page (page.h) that
 * are not tables. A fact is a [name, text] pair of JSON strings, such as
 * ["Throughput", "5.00 requests/s"], and facts come in arrays.
 *
 * Some functions take a report, and some its row from rows_of_reports(). What a
 * run lacks is not mentioned. The caller owns each value that is returned.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. Its row is a flat JSON object of the figures that
 * tables show. A page is aisim-score's output for people.
 */
#ifndef SCORE_RENDER_FACTS_H
#define SCORE_RENDER_FACTS_H

#include "io/json.h"

/* Appends a fact to the array unless its text is empty. Empties the buffer. */
void facts_add(json_t *facts, const char *name, struct buffer *text);

/*
 * Returns a string that names what served the run, such as
 * "Qwen/Qwen3-8B on 2 x h200_sxm (vllm, 1 x TP 2)". A measured run is named by
 * its label and model.
 */
json_t *report_deployment(const json_t *report);

/*
 * Returns a string that says where the run's figures came from, such as
 * "Simulated with fitted timing: 5 of 5 requests completed in 1.00 s".
 */
json_t *row_origin(const json_t *row);

/*
 * Returns a fact for each role (a kind of worker, such as prefill or decode)
 * with its GPUs and parallelism. There are none if the run has only one role.
 */
json_t *facts_of_roles(const json_t *report);

/*
 * Returns a string with what a search tunes within one fleet, as in "64
 * clients; round_robin routing; max_batched_tokens 8192, max_sequences 256".
 */
json_t *report_settings(const json_t *report);

/*
 * Appends to a sentence about a run its GPUs and cost, beside those of the
 * first run, and whether it qualifies. Takes the rows of both.
 */
void describe_beside(struct buffer *out, const json_t *row,
		     const json_t *first);

/* Returns facts on throughput, prefix reuse, busy time, cost and capacity. */
json_t *facts_of_rates(const json_t *row);

/* Returns facts on the traffic, SLA, prices and source of the timing. */
json_t *facts_of_assumptions(const json_t *report);

#endif

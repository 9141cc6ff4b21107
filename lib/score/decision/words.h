/*
 * This module has the phrases about one run from which a decision's sentences
 * are built. A report is the JSON object with the configuration and metrics of
 * one run, and the choice is the run that the decision is about. Each text is
 * allocated in the arena or is a constant, and is never NULL.
 */
#ifndef SCORE_DECISION_WORDS_H
#define SCORE_DECISION_WORDS_H

#include "io/json.h"

/* Moves a buffer's text to the arena, and leaves the buffer empty. */
const char *words_take(struct arena *arena, struct buffer *text);

/*
 * Returns a count with its noun, as in "1 GPU" or "1,024 GPUs". NaN, which a
 * report that lacks the figure gives, is "an unknown number of GPUs".
 */
const char *words_count(struct arena *arena, double count, const char *noun);

/* Returns an array of names as in "'a', 'b' and 'c'". */
const char *words_names(struct arena *arena, const json_t *names);

/* Returns a clause such as ", counting 'node lost'", or "" without survive. */
const char *words_survived(struct arena *arena, const json_t *report);

/*
 * Returns what a run deploys, as in "vLLM, 4 x TP2 on H200 with 3 mtp drafts".
 * It names the model only if that is not the choice's.
 */
const char *words_fleet(struct arena *arena, const json_t *report,
			const json_t *choice);

/* Returns what a run pays for, as in "8 GPUs at 25.6 an hour". */
const char *words_bill(struct arena *arena, const json_t *report);

/* Returns words_fleet(), and then words_bill() in brackets. */
const char *words_offer(struct arena *arena, const json_t *report,
			const json_t *choice);

/* Returns the SLA's bounds, as in "TTFT within 500 ms", or "" for none. */
const char *words_bounds(struct arena *arena, const json_t *report);

/* Returns the main limit that a run misses, as in "82.0% in SLA, needs 99.0%".
 */
const char *words_shortfalls(struct arena *arena, const json_t *report);

/* Returns how a run fares: "meets the SLA", or "falls short: " and why. */
const char *words_verdict(struct arena *arena, const json_t *report);

/*
 * Returns what a run's failures cost, as in "12 requests lost, back within the
 * SLA after 95 s", or "" if no worker was lost.
 */
const char *words_losses(struct arena *arena, const json_t *report);

#endif

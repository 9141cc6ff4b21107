/*
 * This module draws a run's load, replicas and tail latency over time in plain
 * text, for the terminal and Markdown, which have no charts. Each is one line
 * of bars, and lines below them mark lost workers and time outside the SLA.
 */
#ifndef SCORE_RENDER_SPARKLINES_H
#define SCORE_RENDER_SPARKLINES_H

#include "io/json.h"

/*
 * Appends whole lines for a report's "over_time" (docs/reference/stream.md).
 * They hold no text of the user's.
 */
void sparklines_write(struct buffer *out, const json_t *over_time);

#endif

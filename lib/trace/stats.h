/*
 * This module describes a recorded trace (a log of requests) for aisim-trace
 * --stats: its counts, the spread of its prompt and reply lengths, the prompt
 * tokens that a prefix cache could reuse if it never evicted, and its request
 * rate over time.
 */
#ifndef TRACE_STATS_H
#define TRACE_STATS_H

#include "io/output.h"
#include "trace/import/import.h"

/*
 * Writes the statistics as tables if the output is a terminal, and otherwise as
 * one JSON line. The trace must have at least one request.
 */
void stats_write(const struct import *import, struct output *output);

#endif

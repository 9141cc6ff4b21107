/*
 * This module describes a recorded trace (a log of requests) for aisim-trace
 * --stats: its counts and models, the spread of its prompt and reply lengths,
 * the prompt tokens that a prefix cache could reuse if it never evicted, and
 * its request rate over time and at its peaks.
 */
#ifndef TRACE_STATS_H
#define TRACE_STATS_H

#include "io/output.h"
#include "trace/import/import.h"

/*
 * Writes the statistics as tables if the output is a terminal, and otherwise as
 * one JSON line. The trace must have at least one request. Finding the peaks of
 * a large trace takes a temporary file, and only that can fail.
 */
bool stats_write(const struct import *import, struct output *output,
		 struct error *error);

#endif

/* aisim-trace --stats: a trace in a few figures. */
#ifndef TRACE_STATS_H
#define TRACE_STATS_H

#include "trace/import/import.h"

/* A table on a terminal, else one JSON line. The trace must have a request. */
void stats_write(const struct import *import, struct output *output);

#endif

/* aisim-trace's options, as the traffic section that they stand for. */
#ifndef TRACE_TRACE_OPTIONS_H
#define TRACE_TRACE_OPTIONS_H

#include "record/traffic.h"
#include "settings/cli.h"

/* The keys that get special treatment. Any other key of traffic will do too. */
#define TRACE_KEY_IMPORT "traffic.source.paths"
#define TRACE_KEY_REQUESTS "traffic.stop.requests"
#define TRACE_KEY_IMAGE "traffic.source.images"
#define TRACE_KEY_COLUMNS "traffic.source.columns"
#define TRACE_KEY_WINDOW "traffic.source.window"
#define TRACE_KEY_SEED "traffic.source.seed"
#define TRACE_KEY_RATE "traffic.load.requests_per_second"
#define TRACE_KEY_CONCURRENCY "traffic.load.concurrency"

/* Into a zeroed traffic. Errors name the option. Statistics need a trace. */
bool trace_options_read(struct traffic *traffic,
			const struct settings *settings, bool stats,
			const struct field_context *context);

#endif

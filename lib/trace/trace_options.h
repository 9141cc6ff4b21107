/*
 * This module turns the options of aisim-trace, such as --rate and --import,
 * into the traffic section of a configuration. Each option stands for one YAML
 * key, so options and YAML share their defaults and their checks.
 */
#ifndef TRACE_TRACE_OPTIONS_H
#define TRACE_TRACE_OPTIONS_H

#include "record/traffic.h"
#include "settings/cli.h"

/*
 * Each macro is the dotted YAML path that one option sets, its key. An option
 * with one of these keys has a syntax of its own, or decides the type of the
 * source or the load. An option with any other key just sets that key.
 */
#define TRACE_KEY_IMPORT "traffic.source.paths"
#define TRACE_KEY_REQUESTS "traffic.stop.requests"
#define TRACE_KEY_IMAGE "traffic.source.images"
#define TRACE_KEY_COLUMNS "traffic.source.columns"
#define TRACE_KEY_WINDOW "traffic.source.window"
#define TRACE_KEY_WHERE "traffic.source.where"
#define TRACE_KEY_SEED "traffic.source.seed"
#define TRACE_KEY_RATE "traffic.load.requests_per_second"
#define TRACE_KEY_CONCURRENCY "traffic.load.concurrency"

/*
 * Fills in a zeroed traffic from settings, the options that the user gave, with
 * its memory in the context's arena. An error names the option at fault. If
 * stats is true, as under --stats, the options must import a trace.
 */
bool trace_options_read(struct traffic *traffic,
			const struct settings *settings, bool stats,
			const struct field_context *context);

#endif

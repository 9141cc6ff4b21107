/*
 * A compilation is the state of one run of aisim-compile, which only the files
 * behind compile.h share. compile.c reads the options and the configuration. It
 * then calls compile_search(), which tries many deployments, or else
 * compile_prediction(), for one deployment and its traffic.
 */
#ifndef COMPILE_COMPILATION_H
#define COMPILE_COMPILATION_H

#include "compile/compile.h"
#include "compile/emit_scenarios.h"

/* The one shard of work that is not split. */
#define SHARD_WHOLE ((struct shard){ .index = 0, .count = 1 })

struct compilation {
	struct emitter emitter;
	struct scenarios scenarios;
	struct shard shard;
	size_t threads;
	bool has_sent; /* a search has flushed some of its candidates */
	struct error *error;
};

/*
 * Each writes all the output for root, the parsed configuration, and ends as
 * compile() does. Keys in errors are paths from the root.
 */
enum compile_result compile_search(struct compilation *compilation,
				   const struct compile_options *options,
				   const json_t *root,
				   const struct field_context *context);
bool compile_prediction(struct compilation *compilation,
			const struct compile_options *options,
			const json_t *root,
			const struct field_context *context);

/* Tells the user of a doubt, and puts it in the warnings of later specs. */
void compilation_warn(struct compilation *compilation, const char *text);

/*
 * Ends a stream of JSON lines with the "skipped" lines of the tally and with a
 * "shard" line, which shows a reader that the shard is whole. id is what the
 * shards share. It writes nothing into any other kind of output.
 */
void compilation_close(struct compilation *compilation, const char *id,
		       const struct search_tally *tally);

/*
 * Ends a search that failed after it had sent specs, with a "shard" line that
 * says so, and flushes that. aisim-score then ranks none of them.
 */
void compilation_abort(struct compilation *compilation, const char *id);

#endif

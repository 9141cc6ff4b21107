/*
 * This module writes what aisim-compile --emit asks for, for one concrete
 * deployment at a time. compile() calls it once for a prediction (a
 * configuration of one deployment and its traffic), and once for each
 * deployment, or candidate, that a search chooses.
 *
 * A role is a group of identical workers: aggregated, prefill, decode or
 * encoder. A spec is the JSON line with all that the later commands need to
 * simulate one run.
 */
#ifndef COMPILE_EMIT_H
#define COMPILE_EMIT_H

#include "compile/role/role_set.h"
#include "io/output.h"
#include "io/text_table.h"

enum emit {
	EMIT_SPEC,     /* the JSON line that the rest of the pipeline reads */
	EMIT_CONFIG,   /* the configuration as YAML, with its defaults */
	EMIT_MEMORY,   /* how each role divides its GPUs' memory */
	EMIT_ESTIMATE, /* rates and latencies in closed form, without replay */
	EMIT_LAUNCH,   /* the commands that start the real servers */
	EMIT_KUBERNETES, /* the manifests that deploy them */
};

struct emitter {
	/* The caller sets these members, and owns what they point to. */
	enum emit emit;
	struct output *output;
	struct compile_cache *cache;

	/*
	 * The "search" member to put in each spec, with the id, goal and shard
	 * of the search. It is NULL outside a search.
	 */
	json_t *search;

	/*
	 * The members that tie the next run to its base or its scenarios, as
	 * record/what_if.h describes them. It is NULL without scenarios.
	 */
	json_t *tie;

	/*
	 * The value of optimizer.ttft_bound. If it is set, estimates use the
	 * mode ESTIMATE_TTFT_BOUNDED.
	 */
	bool ttft_bound;

	json_t *notes; /* an array that gets each remark for the user once */

	/* The warnings that every spec gets, before its own: an array. */
	json_t *warnings;

	/* The remaining members start as zeros. */
	int64_t count; /* the calls of emit_prediction() so far */

	/*
	 * With EMIT_MEMORY, a model that is too large for its GPUs is reported
	 * here, in place of any earlier one. The error's kind is ERROR_NONE
	 * until that happens.
	 */
	struct error misfit;

	struct text_table estimates; /* rows held back, only on a terminal */
	struct arena arena;	     /* scratch space for one prediction */
};

/*
 * Reads one prediction's configuration from root, its parsed YAML, and appends
 * what emitter->emit asks for to the buffer of emitter->output, which the
 * caller flushes. The label names a search's candidate in an estimate, and is
 * otherwise "". Keys in errors are paths from the root.
 *
 * A model that does not fit in GPU memory is an error, except under
 * EMIT_MEMORY. There its memory is written all the same, and the reason goes to
 * emitter->misfit.
 */
bool emit_prediction(struct emitter *emitter, const json_t *root,
		     const char *label, struct error *error);

/* Forgets all that was emitted and has not been flushed. */
void emitter_take_back(struct emitter *emitter);

/* Writes the table of estimates, if any, and frees the emitter's memory. */
void emitter_finish(struct emitter *emitter);

#endif

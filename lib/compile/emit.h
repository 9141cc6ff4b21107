/*
 * This module writes what aisim-compile --emit asks for, for one concrete
 * deployment at a time. compile() calls it once for a prediction, and once for
 * each chosen candidate of a search.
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
};

struct emitter {
	/*
	 * The caller sets these members, and keeps owning what they point to.
	 */
	enum emit emit;
	struct output *output;
	struct compile_cache *cache;
	json_t *search; /* each spec's "search" member; NULL outside a search */
	bool ttft_bound; /* optimizer.ttft_bound, for estimates */
	json_t *notes;	 /* an array that gets each remark for the user once */

	/* The remaining members start as zeros. */
	int64_t count; /* the calls of emit_prediction() so far */

	/*
	 * Why the latest model that did not fit under EMIT_MEMORY did not. Its
	 * kind is ERROR_NONE while all have fitted.
	 */
	struct error misfit;

	struct text_table estimates; /* rows held back, only on a terminal */
	struct arena arena;	     /* scratch space for one prediction */
};

/*
 * Reads one prediction's configuration from root, and writes it out. The label
 * names a search's candidate in an estimate, and is otherwise "". Keys in
 * errors are paths from the root.
 *
 * A model that does not fit is an error, except under EMIT_MEMORY. There its
 * memory is written all the same, and the reason goes to emitter->misfit.
 */
bool emit_prediction(struct emitter *emitter, const json_t *root,
		     const char *label, struct error *error);

/* Writes the table of estimates, if any, and frees the emitter's memory. */
void emitter_finish(struct emitter *emitter);

#endif

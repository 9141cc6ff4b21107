/* What aisim-compile can write for one concrete prediction. */
#ifndef COMPILE_EMIT_H
#define COMPILE_EMIT_H

#include "compile/role/role_set.h"
#include "io/output.h"
#include "io/text_table.h"

enum emit {
	EMIT_SPEC,
	EMIT_CONFIG,
	EMIT_MEMORY,
	EMIT_ESTIMATE,
	EMIT_LAUNCH,
};

/* Start with the members down to the notes, which it borrows. */
struct emitter {
	enum emit emit;
	struct output *output;
	struct compile_cache *cache;
	json_t *search; /* for its specs; borrowed */
	bool ttft_bound;
	json_t *notes;		     /* each is added once */
	int64_t count;		     /* so far */
	struct text_table estimates; /* on a terminal */
	struct arena arena;
};

/*
 * The label is a candidate's, or "". Keys in errors start from the root. Under
 * EMIT_MEMORY a model that does not fit is written out all the same: that
 * returns true, and sets an error with STATUS_FAILED.
 */
bool emit_prediction(struct emitter *emitter, const json_t *root,
		     const char *label, struct error *error);

/* Writes what it has held back, and frees the rest. */
void emitter_finish(struct emitter *emitter);

#endif

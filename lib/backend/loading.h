/*
 * This header says how each engine loads a checkpoint: which context it derives
 * from config.json, which layers it gives to each pipeline stage, and what it
 * keeps on a GPU beyond the checkpoint's own tensors.
 */
#ifndef BACKEND_LOADING_H
#define BACKEND_LOADING_H

/*
 * A config.json states max_position_embeddings, and may stretch its rotary
 * position embedding (RoPE) by a factor, as YaRN does. A rule says whether the
 * longest context is multiplied by that factor.
 */
enum context_rule {
	/* The most that the checkpoint is made for, by any of the rules. */
	CONTEXT_LONGEST,

	/* YaRN gives its factor times original_max_position_embeddings. */
	CONTEXT_YARN_EXTENDS,

	/* The stated length is taken to include YaRN's factor already. */
	CONTEXT_YARN_INCLUDED,

	/* Any factor applies, unless an original length is stated with it. */
	CONTEXT_UNLESS_ORIGINAL,
};

/* Which pipeline stages get one more layer when the layers do not divide. */
enum spare_layers {
	SPARE_TO_FIRST,	      /* the first stages */
	SPARE_TO_LAST,	      /* the last stages */
	SPARE_TO_BEFORE_LAST, /* those just before the last stage */
};

/* A zeroed struct loads the checkpoint's tensors and nothing more. */
struct loading_rules {
	enum context_rule context;
	enum spare_layers spare_layers;
};

#endif

/*
 * This header says how each engine loads a checkpoint: which context it derives
 * from config.json, which layers it gives to each pipeline stage, and what it
 * keeps on a GPU beyond the checkpoint's own tensors.
 */
#ifndef BACKEND_LOADING_H
#define BACKEND_LOADING_H

#include "backend/backend.h"
#include "backend/server_facts.h"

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

/*
 * How an engine keeps experts in MXFP4. Its kernel needs some sizes to be
 * multiples of these numbers, and the weights are padded to suit; 0 asks for
 * nothing.
 */
struct mxfp4_rules {
	int64_t width;	/* one GPU's share of an expert's inner width */
	int64_t hidden; /* the hidden size */
	int64_t inputs; /* the inputs of each matrix, after those two */

	/*
	 * If the scales as loaded stay beside the kernel's rearranged copy, the
	 * size of one; otherwise 0.
	 */
	int64_t spare_scale_bytes;

	/* No kernel is chosen, so the weights are unpacked to 16 bits. */
	bool unpacks;
};

/* A zeroed struct loads the checkpoint's tensors and nothing more. */
struct loading_rules {
	enum context_rule context;
	enum spare_layers spare_layers;

	/* Every pipeline stage holds these, though only an end uses them. */
	bool embedding_on_every_stage, head_on_every_stage;

	struct mxfp4_rules mxfp4;

	/*
	 * The kernel that is loaded for experts in block-scaled fp8 computes
	 * this many empty rows for every expert, whatever the batch.
	 */
	int64_t empty_expert_rows;

	/*
	 * RoPE's sines and cosines are tabulated for every position. This is
	 * the size of one in a 16-bit model, or 0 if there is no table.
	 */
	int64_t rope_value_bytes;

	/* Gemma 3's table is stretched by its factor, beyond the context. */
	bool stretches_included_factor;

	/* How many times as long the table is with Qwen's multimodal RoPE. */
	int64_t multimodal_rope_factor;

	/* The tokens of the buffer for a tower's inner outputs (DeepStack). */
	int64_t deepstack_tokens;

	/*
	 * Latent attention decodes with a rearranged copy of the matrix that
	 * expands its latents. The engine either copies that as it is stored,
	 * or, with this set, only widens a quantized one to 16 bits.
	 */
	bool widens_latent_copy;

	/*
	 * Under attention data parallelism, lm_head and the MLPs are split over
	 * the GPUs of all the ranks, not copied to each rank.
	 */
	bool ranks_share_mlps;

	/*
	 * The tower's MLPs and projector are whole on each GPU that splits it.
	 */
	bool copies_tower_mlps;

	/* Every GPU has the whole tower and runs it on every image. */
	bool copies_tower;

	/*
	 * The engine measures its weights by the fall in free memory, which
	 * includes the gaps that PyTorch's allocator leaves between tensors.
	 */
	bool counts_allocator_gaps;
};

/*
 * Returns how a backend loads a model. Of the facts it reads the version, the
 * GPU's and the model's architectures, expert_groups and pass_tokens.
 */
struct loading_rules loading_rules_of(enum backend backend,
				      const struct server_facts *facts);

#endif

/*
 * The price of a forward pass: a pure function of a cost model and some sums.
 */
#ifndef PRICING_STEP_COST_H
#define PRICING_STEP_COST_H

#include "pricing/surface.h"

/* What one pass computes on one rank. */
struct step {
	int64_t prompt_tokens; /* new ones, of all prefill chunks */
	int64_t chunks;
	double prompt_pairs; /* of a query and a key it attends to */
	int64_t decode_rows;
	int64_t decode_keys; /* the rows' contexts, each with its new token */
	int64_t sampled_rows;

	/* The images encoded first; patches are those of the busiest GPU. */
	int64_t images, image_outputs;
	int64_t patches;
	double patch_pairs;
};

enum cost_kind {
	COST_CURVES,
	COST_FIXED,
	COST_POLYNOMIAL
};

/*
 * For this many chunks, x is their length and y the prefix before each. A
 * ragged batch counts as the even one with the same chunks, tokens and pairs.
 */
struct chunk_surface {
	int64_t chunks;
	struct surface surface;
};

/* What a server adds to its kernels' time. All zeros is nothing. */
struct overhead {
	double pass_ms;	    /* for each pass */
	double row_ms;	    /* for each row that it samples */
	double patch_ms;    /* to bring an image's features to the GPU */
	double image_ms;    /* and for each image, whatever its size */
	double launch_ms;   /* the least for a pass with prompt work */
	int64_t graph_rows; /* up to this many, a decode runs a padded graph */
};

struct cost_model {
	int kind;

	/*
	 * COST_CURVES: a rank takes the sum of those that it has work for, and
	 * a pass takes its slowest rank and what they share.
	 */
	struct surface tokens;	 /* x: prompt tokens + decode rows */
	struct surface shared;	 /* x: the same, of all the ranks */
	struct surface sampling; /* x: sampled rows */
	ARRAY(struct chunk_surface) prompt_attention;
	struct surface decode_attention; /* x: rows; y: keys to a row */
	struct surface patches;		 /* x: patches */
	struct surface patch_attention;	 /* x: sequences; y: their length */
	struct surface image_outputs;	 /* x: outputs */
	struct overhead overhead;

	/* COST_FIXED: a pass with any prompt work, and any other. */
	double prefill_ms, decode_ms;

	/*
	 * COST_POLYNOMIAL, constant term first: in the pass's tokens, and in
	 * the share of kv_tokens that the decode rows' contexts fill.
	 */
	ARRAY(double) prefill, decode;
	double decode_floor_ms;
	int64_t kv_tokens;

	double image_ms; /* both of these: for each image encoded */
};

extern const struct field cost_model_fields[];
bool cost_model_check(void *section, const json_t *given, struct error *error);

/* No pass takes longer, so that a clock can add many without overflow. */
#define STEP_MAX_NS INT64_C(1000000000000000)

/* Adds a chunk of tokens that follows computed ones in its sequence. */
void step_add_chunk(struct step *step, int64_t computed, int64_t tokens);

/* One step for each rank; an idle rank's is all zeros. */
int64_t cost_step_ns(const struct cost_model *model, const struct step *steps,
		     size_t ranks);

/* Unrounded, for this many ranks that all have the same step. */
double cost_even_step_ms(const struct cost_model *model,
			 const struct step *step, int64_t ranks);

/* The step's images alone, as an encoder server takes them. */
int64_t cost_encode_ns(const struct cost_model *model, const struct step *step);

/* Any time, rounded and kept within 0 and STEP_MAX_NS. */
int64_t cost_whole_ns(double ms);

/*
 * The parts of one model's decode prices that follow from the number of rows,
 * kept for the next pass with as many. All zeros is empty.
 */
struct decode_memo {
	struct decode_price {
		int64_t rows;
		double steady_ms, shared_ms;
		struct slope attention; /* the piece that was last used */
	} prices[128];
};

static inline bool step_only_decodes(const struct step *step)
{
	return !step->prompt_tokens && !step->chunks && !step->images &&
	       !step->patches && step->sampled_rows == step->decode_rows;
}

/*
 * Prices count passes in a row that only decode, each exactly as cost_step_ns()
 * would. These are the steps of the first, and each one after it has a key more
 * for every row.
 */
void cost_decode_steps(const struct cost_model *model, struct decode_memo *memo,
		       const struct step *steps, size_t ranks, int64_t *pass_ns,
		       size_t count);

#endif

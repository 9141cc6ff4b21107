/*
 * This module says how long one forward pass of the model takes. aisim-compile
 * reduces a model and its hardware to a cost model, which is a few tables in
 * the spec. Replay and the estimate (which predicts performance by formula,
 * without simulating) then describe each pass by a few sums, a struct step, and
 * price it here. Every price is a pure function of the cost model and the
 * steps.
 *
 * A rank is one scheduler's share of a worker; there are several only under
 * data-parallel attention, where they run each pass together. A chunk is the
 * part of one prompt that a pass computes, and a row is one decoding request. A
 * key is a token that is attended to. A patch is one input token of the vision
 * encoder, and an output is one embedding that it yields. A surface is a table
 * of milliseconds that is interpolated in x, or in x and y (surface.h).
 *
 * A spec is the JSON description of a deployment that aisim-compile writes and
 * aisim-replay simulates.
 */
#ifndef PRICING_STEP_COST_H
#define PRICING_STEP_COST_H

#include "backend/graphs.h"
#include "pricing/surface.h"

enum {
	RANKS_MAX = 256 /* of one worker */
};

/* What one pass computes on one rank. All zeros is an idle rank. */
struct step {
	int64_t prompt_tokens; /* the tokens of all its chunks */
	int64_t chunks;
	/* The pairs of a chunk's token and a key that it attends to. */
	double prompt_pairs;
	int64_t decode_rows;
	/* The sum of the rows' context lengths, each with its new token. */
	int64_t decode_keys;
	/*
	 * The tokens that it samples: one for each row, and one for each prompt
	 * whose last chunk is in the pass.
	 */
	int64_t sampled_rows;
	/* How long the host works on the pass before the GPU is free for it. */
	double head_start_ms;

	/*
	 * These three are 0 without speculative decoding (speculation.h).
	 * draft_tokens are the tokens that the rows have beyond one each, in
	 * all, and sampled_drafts those of them that are sampled too.
	 * next_drafts is how many drafts each sampled row gets after the pass.
	 */
	int64_t draft_tokens, sampled_drafts, next_drafts;

	/* The rest describes the images that are encoded before the pass. */
	int64_t images;
	int64_t image_requests; /* that they belong to, if tower_per_request */
	int64_t image_outputs;	/* the embeddings that they all yield */
	int64_t patches;    /* the encoder's input tokens, on its busiest GPU */
	double patch_pairs; /* of a patch and a key, on that GPU */
};

/* Returns the tokens that a step's rows compute. */
static inline int64_t step_decode_tokens(const struct step *step)
{
	return step->decode_rows + step->draft_tokens;
}

/* Returns all the tokens that a step computes. */
static inline int64_t step_tokens(const struct step *step)
{
	return step->prompt_tokens + step_decode_tokens(step);
}

/*
 * Gives each of a step's rows this width in tokens, all of them sampled, and
 * says how many drafts are made after the pass.
 */
static inline void step_set_drafts(struct step *step, int64_t width,
				   int64_t next_drafts)
{
	step->draft_tokens = step->decode_rows * (width - 1);
	step->sampled_drafts = step->draft_tokens;
	step->next_drafts = next_drafts;
}

enum cost_kind {
	COST_CURVES,	/* tables of kernel times, which compile works out */
	COST_FIXED,	/* one time for a prefill, and one for a decode */
	COST_POLYNOMIAL /* one polynomial for each of the two */
};

/*
 * The attention time of a batch of this many equal chunks, where x is their
 * length and y is the prefix before each. A batch of unequal chunks is priced
 * as the even one with the same chunks, tokens and pairs.
 */
struct chunk_surface {
	int64_t chunks;
	struct surface surface;
};

/*
 * The attention time of rows that each have this many tokens, where x is the
 * rows and y is the keys of a row's first token.
 */
struct wide_surface {
	int64_t width;
	struct surface surface;
};

/* The sizes that have a CUDA graph, in rising order; see backend/graphs.h. */
struct graph_spans {
	struct graph_span *items;
	size_t count;
};

/* What a server adds to its kernels' time. All zeros adds nothing. */
struct overhead {
	double pass_ms;	 /* for each pass */
	double row_ms;	 /* for each token that is sampled */
	double patch_ms; /* for each patch, to bring it to the GPU */
	double image_ms; /* for each image, whatever its size */

	/*
	 * The scheduler's thread takes this for each patch of a request that it
	 * receives. It is in no pass's price: it delays the next pass.
	 */
	double receive_patch_ms;

	/* An image of at most small_image_patches takes this for each instead.
	 */
	double small_patch_ms;
	int64_t small_image_patches;

	/*
	 * Outside a CUDA graph the GPU may wait for the host to launch each
	 * kernel. These are the least times of such a pass with prompt tokens,
	 * and of one that only decodes.
	 */
	double launch_ms, decode_launch_ms;

	/*
	 * A pass with prompts is captured in pieces, and the host still
	 * launches its attention between them. This is its least time.
	 */
	double piecewise_launch_ms;

	/*
	 * The scheduler's own work on a pass, and on each token that is
	 * sampled. The thread that launches kernels does it, so it adds to the
	 * least time of every pass. Where the GPU waits for it, pass_ms and
	 * row_ms include it too.
	 */
	double schedule_ms, schedule_row_ms;

	/*
	 * The least time of one call of the vision tower, which has no graph.
	 * A pass makes one call, or one for each request whose images it
	 * encodes.
	 */
	double tower_launch_ms;
	bool tower_per_request;

	/*
	 * A pass with prompts has a graph up to this many tokens and rows. It
	 * is padded to the next size that the spans list, if there are any.
	 */
	int64_t graph_tokens;
	struct graph_spans graph_token_spans;

	/*
	 * A decode has a graph at graph_rows, and at the smaller sizes that the
	 * spans list. With graph_padding, one between two sizes takes the
	 * larger. The sizes count rows, whatever their drafts.
	 */
	int64_t graph_rows;
	struct graph_spans graph_spans;
	bool graph_padding;
};

/* All that is needed to price the passes of one kind of worker. */
struct cost_model {
	int kind; /* an enum cost_kind, which says what members apply */

	/*
	 * COST_CURVES. A rank's time is the sum of the surfaces below that it
	 * has work for, leaving out the one named shared. A pass takes its
	 * slowest rank's time, plus the shared surface once. The overhead
	 * applies on top.
	 */
	struct surface tokens;	 /* x: step_tokens() */
	struct surface shared;	 /* x: those tokens, of all ranks */
	struct surface sampling; /* x: sampled rows and drafts */
	ARRAY(struct chunk_surface) prompt_attention; /* by rising chunks */
	struct surface decode_attention; /* x: rows; y: keys to a row */
	/*
	 * By rising width. Rows with drafts take the first that is as wide as
	 * they are on average, or else the last, in place of decode_attention.
	 */
	ARRAY(struct wide_surface) wide_attention;
	struct surface patches;		/* x: patches */
	struct surface patch_attention; /* x: sequences; y: their length */
	struct surface image_outputs;	/* x: outputs */
	struct overhead overhead;

	/* COST_FIXED: a pass with any prompt tokens, and any other pass. */
	double prefill_ms, decode_ms;

	/*
	 * COST_POLYNOMIAL: coefficients that give milliseconds, constant term
	 * first. prefill prices a step with prompt tokens, and its variable is
	 * step_tokens(). decode prices any other step, and its
	 * variable is decode_keys / kv_tokens, capped at 1, where kv_tokens is
	 * the KV capacity in tokens.
	 */
	ARRAY(double) prefill, decode;
	double decode_floor_ms; /* the least time of a decode */
	int64_t kv_tokens;

	/* COST_FIXED and COST_POLYNOMIAL add this for each image encoded. */
	double image_ms;
};

/* The keys of a struct cost_model in a spec; see settings/field.h. */
extern const struct field cost_model_fields[];

/*
 * Checks the struct cost_model that section points to, once it has been read
 * from JSON: prompt_attention and wide_attention must rise strictly. Otherwise
 * sets the error and returns false. given, the JSON as it was written, is
 * unused; the check callback of struct field requires it.
 */
bool cost_model_check(void *section, const json_t *given, struct error *error);

/* No pass is priced above this, so a clock can add many without overflow. */
#define STEP_MAX_NS INT64_C(1000000000000000)

/*
 * Adds a chunk of tokens to a step. computed is how many tokens of the same
 * sequence come before the chunk, and are in the KV cache.
 */
void step_add_chunk(struct step *step, int64_t computed, int64_t tokens);

/* Returns the time of a pass. steps holds one step for each of the ranks. */
int64_t cost_step_ns(const struct cost_model *model, const struct step *steps,
		     size_t ranks);

/*
 * Returns the host's own time to schedule a step and launch its kernels. No
 * pass takes less than what its head start leaves of that.
 */
double cost_host_ms(const struct cost_model *model, const struct step *step);

/*
 * Returns the unrounded time of a pass in which each of this many ranks has the
 * same step.
 */
double cost_even_step_ms(const struct cost_model *model,
			 const struct step *step, int64_t ranks);

/*
 * Returns the time that a separate encoder server takes for the step's images,
 * of which there must be some. Unless the model is COST_CURVES, that is
 * prefill_ms once, plus image_ms for each image.
 */
int64_t cost_encode_ns(const struct cost_model *model, const struct step *step);

/* Returns the scheduler's time to receive one image of this many patches. */
double cost_receive_ms(const struct overhead *overhead, double patches);

/* Rounds milliseconds to nanoseconds, kept within 0 and STEP_MAX_NS. */
int64_t cost_whole_ns(double ms);

/*
 * A cache for cost_decode_steps(), to be used with one cost model only. It
 * keeps the parts of a decode's price that depend only on its rows and tokens.
 * All zeros is empty.
 */
struct decode_memo {
	struct decode_price {
		int64_t rows, draft_tokens; /* of the step that it is for */
		double steady_ms; /* a rank's time, without its attention */
		/* Added to a pass whose ranks have this many rows in all. */
		double shared_ms;
		double least_ms; /* the host's own time for the pass */

		struct slope attention; /* the last piece that was looked up */
	} prices[128];
};

/* Returns whether a step has no work but decode rows; an idle one counts. */
static inline bool step_only_decodes(const struct step *step)
{
	return !step->prompt_tokens && !step->chunks && !step->images &&
	       !step->patches && step->sampled_rows == step->decode_rows;
}

/*
 * Prices count consecutive decode passes exactly as cost_step_ns() would, but
 * faster, and overwrites pass_ns[0] to pass_ns[count - 1] with the duration of
 * each. steps holds each rank's step in the first pass, and all must satisfy
 * step_only_decodes(). In each later pass, every row's context is one token
 * longer.
 */
void cost_decode_steps(const struct cost_model *model, struct decode_memo *memo,
		       const struct step *steps, size_t ranks, int64_t *pass_ns,
		       size_t count);

/* Consecutive decode passes of the same rows, which may grow unevenly. */
struct decode_series {
	size_t count; /* of passes */
	size_t ranks;
	/* Each rank's in the first pass. All satisfy step_only_decodes(). */
	const struct step *steps;
	/*
	 * For each rank with rows, count running totals of tokens: in pass i,
	 * each row is totals[rank][i] - totals[rank][0] longer than at first.
	 */
	const int32_t *const *totals;
};

/*
 * Does what cost_decode_steps() does, for rows with drafts. All the steps that
 * one memo sees must sample their drafts, or none may.
 */
void cost_series_ns(const struct cost_model *model, struct decode_memo *memo,
		    struct decode_series series, int64_t *pass_ns);

#endif

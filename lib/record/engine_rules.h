/*
 * This module holds the rules that turn an engine spec into times and limits
 * outside the forward pass: the CPU stages before the scheduler, the transfers
 * between workers, and the size of a batch.
 *
 * Replay applies each rule to one request at a time, and the closed-form
 * estimate applies it to the mean request. Both call these pure functions so
 * that they cannot disagree. Counts are doubles because a mean need not be
 * whole.
 */
#ifndef RECORD_ENGINE_RULES_H
#define RECORD_ENGINE_RULES_H

#include "record/engine_spec.h"

/* The workers of a stage that only delays requests, and never queues them. */
#define UNLIMITED_WORKERS INT64_MAX

enum {
	INTAKE_STAGES_MAX = 3
};

/*
 * One CPU stage that a request crosses before it reaches the scheduler. A
 * worker's frontend is its intake_stages(), followed by a listed_stage() for
 * each entry of its spec's frontend list.
 */
struct frontend_stage {
	/* The stage's workers, and the time that it takes for any request. */
	struct stage base;

	/* The further time for each prompt token and for each image patch. */
	double token_ms, patch_ms;

	/*
	 * Unless this is NULL, the stage is priced by a request's images alone:
	 * by image_costs_ms() with this table and this stage index.
	 */
	const struct image_costs *image_costs;
	size_t cost_index;
};

/*
 * Fills in the stages that the worker's tokenizer and its intake (the host's
 * calibrated work for a request) make, in the order in which a request crosses
 * them. Returns how many there are, which may be 0.
 */
size_t intake_stages(const struct worker_spec *spec,
		     struct frontend_stage stages[INTAKE_STAGES_MAX]);

/*
 * Returns the stage for entry index of spec->frontend. It points into the spec.
 */
struct frontend_stage listed_stage(const struct worker_spec *spec,
				   size_t index);

/*
 * Returns the time that a stage without image_costs takes for a request that it
 * serves alone, before stage_slowdown().
 */
static inline double frontend_stage_ms(const struct frontend_stage *stage,
				       double prompt_tokens, double patches)
{
	return stage->base.service_ms + stage->token_ms * prompt_tokens +
	       stage->patch_ms * patches;
}

/*
 * Returns the factor by which each request takes longer while the stage serves
 * this many at once, from 1 up to its number of workers.
 */
static inline double stage_slowdown(const struct stage *stage, int64_t serving)
{
	if (!stage->concurrency_scale.count)
		return 1;
	return stage->concurrency_scale.items[serving - 1];
}

/*
 * Returns whether a table, which may be NULL, prices each request by its
 * images. If it does not, the spec's flat times hold for every request.
 */
static inline bool prices_by_image(const struct image_costs *costs)
{
	return costs && costs->pricing != PRICING_FLAT;
}

/*
 * Returns the time to send one prompt's KV from a prefill rank to a decode
 * rank, with both links otherwise idle. It is 0 if the spec has no bandwidth.
 *
 * The decode rank has cached_tokens of the prompt already, and the spec's
 * extent says whether those are sent again. The KV of sliding-window layers and
 * any recurrent state are always sent.
 */
double kv_transfer_ms(const struct transfer_spec *transfer,
		      double prompt_tokens, double cached_tokens);

/*
 * Returns the time for a native encoder server to send this many embeddings,
 * one for each image token, to every GPU that needs a copy.
 */
double embedding_transfer_ms(const struct encoder_spec *encoder,
			     double outputs);

/*
 * Returns the time that an analytical encoder pool takes for a batch of images.
 */
double analytical_encode_ms(const struct encoder_spec *encoder,
			    const struct step *batch);

/*
 * Returns the most requests that max_sequences lets one rank (one scheduler)
 * run at once, over all its pipeline stages. The KV cache may allow fewer.
 */
int64_t rank_sequence_limit(const struct worker_spec *spec);

/*
 * Returns whether a pass with prompt tokens also decodes the running requests.
 */
bool mixes_prefill_and_decode(const struct worker_spec *spec);

#endif

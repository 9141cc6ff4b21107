/*
 * This module holds the rules that turn an engine spec (one deployment,
 * described in plain numbers) into times and limits outside the forward pass:
 * the CPU stages before the scheduler, the transfers between workers, and the
 * size of a batch. A worker is one replica of the model server, and a rank is
 * one of its schedulers, with its own KV cache. The workers of a CPU stage are
 * something else: the number of requests that the stage can serve at once.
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
	INTAKE_STAGES_MAX = 3 + IMAGE_STAGES_MAX
};

/*
 * One CPU stage that a request crosses before it reaches the scheduler. A
 * worker's frontend is its intake_stages(), followed by a listed_stage() for
 * each item of the frontend list in its struct worker_spec.
 */
struct frontend_stage {
	/* The stage's workers, and the time that it takes for any request. */
	struct stage base;

	/* The further time for each prompt token and for each image patch. */
	double token_ms, patch_ms;

	/* It first waits for the event loop to accept all that have come. */
	bool awaits_loop;

	/*
	 * Unless this is NULL, the stage is priced by a request's images alone:
	 * by image_costs_ms() with this table and this stage index.
	 */
	const struct image_costs *image_costs;
	size_t cost_index;

	/* Unless this is NULL, it is that stage of preprocessing images. */
	const struct image_stage *images;
};

/*
 * Writes to the start of stages[], which need not be initialised, the CPU
 * stages that come before spec->frontend. In order, they are the tokenizer, the
 * stages of spec->preprocessing, the work of spec->intake (the measured CPU
 * time to prepare a request), and the fixed delay of spec->intake. Each is left
 * out if the spec does not have it. Returns how many were written, which may be
 * 0.
 */
size_t intake_stages(const struct worker_spec *spec,
		     struct frontend_stage stages[INTAKE_STAGES_MAX]);

/*
 * Returns the stage for entry index of spec->frontend. It points into the spec.
 */
struct frontend_stage listed_stage(const struct worker_spec *spec,
				   size_t index);

/*
 * Returns the time that a stage with neither image_costs nor images takes for a
 * request that it serves alone, before stage_slowdown(). patches counts the
 * vision encoder's input tokens over the request's images.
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
 * Returns whether costs, a table of CPU times that may be NULL, makes a
 * request's time depend on its images. If it does not, every request takes the
 * same time: a stage's service_ms, or an encoder's preprocess_ms.
 */
static inline bool prices_by_image(const struct image_costs *costs)
{
	return costs && costs->pricing != PRICING_FLAT;
}

/*
 * Returns the time to send one prompt's KV from a prefill rank to a decode
 * rank, with both links otherwise idle. It is 0 if transfer->gb_per_second is
 * UNSET.
 *
 * The decode rank has cached_tokens of the prompt already, and transfer->extent
 * says whether those are sent again. The KV of sliding-window layers and any
 * recurrent state are always sent.
 */
double kv_transfer_ms(const struct transfer_spec *transfer,
		      double prompt_tokens, double cached_tokens);

/* Some images, as preprocessing prices them. */
struct image_totals {
	double images;
	double pixels, patches; /* in all; pixels are before any resizing */
};

/* What an encoder server's preprocessing takes for some images. */
struct preparation_times {
	double receive_ms;
	double decode_ms;	/* until the last is decoded, on idle threads */
	double decode_share_ms; /* the work, spread over all the threads */
	double process_ms;
};

/* Returns those times. They are 0 if preparation is NULL or has no images. */
struct preparation_times
preparation_times(const struct preparation *preparation,
		  struct image_totals totals);

/*
 * Returns the time for a simulated image encoding server (ENCODER_NATIVE) to
 * send encoder->copies copies of some embeddings, one after another, at the
 * pace of its link or its sending thread, whichever is slower. outputs is
 * the number of embeddings, one for each image token.
 */
double embedding_transfer_ms(const struct encoder_spec *encoder,
			     double outputs);

/*
 * Returns the time that an image encoding server that is estimated and not
 * simulated (ENCODER_ANALYTICAL) takes to preprocess and encode the images in
 * batch, whose totals are given too, multiplied by encoder->latency_correction.
 */
double analytical_encode_ms(const struct encoder_spec *encoder,
			    const struct step *batch,
			    struct image_totals totals);

/*
 * Returns the most requests that max_sequences lets one rank (one scheduler)
 * run at once, over all its pipeline stages. The KV cache may allow fewer.
 */
int64_t rank_sequence_limit(const struct worker_spec *spec);

/* An amount of each pool of a rank's KV cache; see struct kv_spec. */
struct kv_amount {
	int64_t tokens;	       /* of the main pool */
	int64_t window_tokens; /* of the windows' own pool */
	int64_t state_slots;   /* of the states' own pool */
};

/*
 * Returns what a request that will reach this length holds for its sliding
 * windows and recurrent state, from its admission to its end.
 */
struct kv_amount kv_request_extra(const struct kv_spec *kv, int64_t length);

/*
 * Returns how many requests of this length the tightest pool holds, if the
 * first shared_tokens of each are one cached prefix. It need not be whole.
 */
double kv_requests_held(const struct kv_spec *kv, double length,
			double shared_tokens);

/* Returns whether a cached prefix can be reused only up to a checkpoint. */
static inline bool kv_needs_checkpoints(const struct kv_spec *kv)
{
	return kv->prefix_caching && kv->checkpoints != CHECKPOINTS_FREE &&
	       (kv->window || kv_has_state(kv));
}

/* Returns the spacing of the positions where a prompt can have checkpoints. */
static inline int64_t kv_checkpoint_grain(const struct kv_spec *kv)
{
	return round_up(max64(1, kv->checkpoint_tokens), kv->block_size);
}

/*
 * Returns how much of a prefix that many prompts have in common a warm cache
 * lets each of them reuse, given where checkpoints are kept.
 */
double kv_reusable_prefix(const struct worker_spec *spec, double prefix_tokens,
			  double prompt_tokens);

/*
 * Returns how much of a conversation's last prompt and reply its next turn can
 * reuse. history_tokens counts both.
 */
double kv_reusable_history(const struct kv_spec *kv, double history_tokens,
			   double reply_tokens);

/*
 * Returns whether a pass with prompt tokens also decodes the running requests.
 */
bool mixes_prefill_and_decode(const struct worker_spec *spec);

#endif

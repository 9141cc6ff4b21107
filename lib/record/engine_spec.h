/*
 * An engine spec describes one deployment in plain numbers: its workers, their
 * limits, and the cost of a pass (one forward pass of the model over a batch).
 * aisim-compile writes it as the "engine" member of a spec, the JSON line that
 * describes one prediction, and it is all that aisim-replay knows about the
 * model and the GPUs.
 *
 * A role is a worker's job: prefill, decode, or both, which is "aggregated". A
 * worker is one replica of a role. A rank is one scheduler with its own KV
 * cache; a worker has several only with data-parallel attention. The members'
 * names are the keys of the JSON, so renaming one changes the format.
 */
#ifndef RECORD_ENGINE_SPEC_H
#define RECORD_ENGINE_SPEC_H

#include "backend/backend.h"
#include "backend/checkpoints.h"
#include "pricing/image_costs.h"
#include "pricing/image_geometry.h"
#include "pricing/offload_spec.h"
#include "pricing/power.h"
#include "pricing/resource_times.h"
#include "pricing/speculation.h"
#include "record/images/image_stage.h"
#include "record/upkeep/autoscaler_spec.h"

enum {
	/* The format that is written. It only adds keys to version 1. */
	ENGINE_VERSION = 2,
	BLOCK_SIZE_MAX = 65536,
	/*
	 * This bounds a role's replicas, and also the product of its replicas,
	 * ranks and pipeline stages.
	 */
	REPLICAS_MAX = 65536,
	STAGES_MAX = 256,
	/*
	 * The largest receive_interval. With a larger one, SGLang would not
	 * poll for new requests after every prefill.
	 */
	RECEIVE_INTERVAL_MAX = 1000,
};

/* The hint of an error about a deployment that is over REPLICAS_MAX. */
#define REPLICAS_CURE "predict a part of the fleet, under its part of the load"
#define KV_TOKENS_MAX 1e13

/* The range of a struct field that holds a bandwidth in GB/s. */
#define BANDWIDTH_RANGE .min = 1e-6, .max = 1e9

/* How a scheduler chooses among the requests that wait. */
enum queue_policy {
	POLICY_FCFS, /* first come, first served */
	POLICY_LPM,  /* longest cached prefix first */
	POLICY_LOF,  /* longest output first */
	/*
	 * These two are TensorRT-LLM's capacity policies. The first admits a
	 * request only if it will never have to be preempted, and the second
	 * admits more and preempts when memory runs out. TensorRT-LLM treats
	 * any other policy as POLICY_NO_EVICT.
	 */
	POLICY_NO_EVICT,
	POLICY_MAX_UTILIZATION,
};

/* Which worker produces the first token when prefill and decode are split. */
enum first_token {
	FIRST_TOKEN_DECODE,
	FIRST_TOKEN_PREFILL
};

/* How much of a prompt's KV is sent to the decode rank. */
enum transfer_extent {
	TRANSFER_MISSING, /* only what that rank has not cached */
	TRANSFER_FULL_PROMPT
};

enum encoder_mode {
	ENCODER_ANALYTICAL, /* a mean delay is added after the run */
	ENCODER_NATIVE	    /* queues and batches are simulated */
};

enum router_policy {
	ROUTER_ROUND_ROBIN,
	ROUTER_LEAST_LOADED,
	ROUTER_CACHE_AWARE, /* as SGLang's router */
	ROUTER_KV	    /* as Dynamo's KV router */
};

/* How a server shares requests among its data-parallel ranks. */
enum rank_policy {
	RANKS_IN_TURN,
	RANKS_LEAST_LOADED,
	RANKS_RANDOM_PREFILL /* at random on prefill workers, else in turn */
};

/*
 * ROUTER_CACHE_AWARE ignores the caches once the busiest rank has both this
 * many more requests than the idlest, and this many times as many.
 */
#define CACHE_AWARE_GAP 64
#define CACHE_AWARE_RATIO 1.5

/*
 * Users' names for the values of enum queue_policy, first_token,
 * transfer_extent and encoder_mode, indexed by value. Each list ends with NULL.
 */
extern const char *const queue_policy_names[];
extern const char *const first_token_names[];
extern const char *const transfer_extent_names[];
extern const char *const encoder_mode_names[];

/* The settings of one rank's scheduler; see docs/internals/workers.md. */
struct scheduler_spec {
	/* The token budget of one pass. On SGLang it is the chunk size. */
	int64_t max_batched_tokens;
	int64_t max_sequences; /* see rank_sequence_limit() */
	bool chunked_prefill;  /* a prompt may be split over several passes */
	int policy;	       /* an enum queue_policy */

	/* The next seven members apply only to SGLang. */
	int64_t max_prefill_tokens; /* most tokens in a prefill batch */
	bool mixed_chunk;	    /* a prefill pass also decodes */
	/*
	 * A request that is about to produce its last token is left out of the
	 * next pass, where overlapped scheduling would otherwise run it once
	 * more.
	 */
	bool skip_finishing_rows;
	/*
	 * The running requests are counted afresh for each pass. Otherwise one
	 * that has ended counts until the next decode, and one that is
	 * mid-prompt counts twice.
	 */
	bool recounts_rows;
	double conservativeness;	 /* scales the KV reserved for output */
	int64_t prefill_decode_interval; /* decode passes after a prefill */
	/* Scheduler iterations between polls for new requests. */
	int64_t receive_interval;

	/* vLLM schedules prefills only once in this many passes. */
	int64_t prefill_schedule_interval;
	/*
	 * vLLM goes on to later requests when a waiting prompt starts with an
	 * image that the encoder has no room for.
	 */
	bool passes_stalled_images;
	/*
	 * Unless this is 0, vLLM shares the waiting prompt tokens out among the
	 * pipeline stages, with at least this many for a pass.
	 */
	int64_t pipeline_min_tokens;

	/*
	 * TensorRT-LLM holds prompts back for up to batch_wait_passes, while
	 * the batch has less than batch_wait_ratio of the token budget.
	 */
	int64_t batch_wait_passes;
	double batch_wait_ratio;
	/*
	 * Under POLICY_MAX_UTILIZATION, TensorRT-LLM's V2 cache manager moves a
	 * preempted request's KV to the host, and so need not compute it again.
	 */
	bool suspends;
};

/*
 * The KV cache of one rank. Its main pool is counted in tokens of full
 * attention. Sliding windows and recurrent state each have a pool of their own,
 * or are charged to the main pool as the tokens that would take the same
 * memory. record/engine_rules.h says what a request takes of each.
 */
struct kv_spec {
	int64_t tokens;	    /* the main pool's size, a multiple of block_size */
	int64_t block_size; /* in tokens */
	bool prefix_caching;

	int64_t window; /* the sliding window's length; 0 without one */
	/* The tokens in the windows' own pool, or 0 if they have none. */
	int64_t window_pool_tokens;
	/* Without that pool: main tokens for each token in a window. */
	double window_share;
	/*
	 * On vLLM, a request takes those as it grows. Otherwise it takes at its
	 * admission all that it will need.
	 */
	bool windows_grow;

	/* The states that their own pool holds, or 0 if they have none. */
	int64_t state_slots;
	/* Without that pool: main tokens for one state; 0 without state. */
	int64_t state_tokens;
	/*
	 * The states that an admitted request holds: the one that it updates,
	 * and any that checkpoints are staged in. 0 counts as 1.
	 */
	int64_t request_states;

	int checkpoints; /* an enum checkpoint_rule */
	/* Checkpoints in a prompt are at multiples of this; 0 for a block. */
	int64_t checkpoint_tokens;
	/*
	 * A request that ends leaves a checkpoint at its reply's last multiple
	 * of this, or none if this is 0.
	 */
	int64_t reply_checkpoint_tokens;
};

/* Returns whether the model has recurrent state. */
static inline bool kv_has_state(const struct kv_spec *kv)
{
	return kv->state_slots || kv->state_tokens;
}

/*
 * Returns the tokens of the main pool that a sequence of this length takes for
 * its window layers and its recurrent state, rounded up to whole blocks.
 * Requests never share these.
 */
static inline int64_t kv_private_tokens(const struct kv_spec *kv,
					int64_t length)
{
	double windows =
		ceil(kv->window_share * (double)min64(length, kv->window));

	return round_up(kv->state_tokens * max64(1, kv->request_states) +
				(int64_t)fmin(windows, KV_TOKENS_MAX),
			kv->block_size);
}

/*
 * A step of CPU work that every request crosses before the scheduler. Here and
 * in the tokenization and intake below, workers counts threads or processes,
 * and not replicas.
 */
struct stage {
	int64_t workers;   /* requests served at once; the others queue */
	double service_ms; /* for one request */

	/*
	 * While n requests are served, each takes service_ms times the nth
	 * factor. The list is empty, or has one factor for each worker.
	 */
	ARRAY(double) concurrency_scale;
};

struct stages {
	struct stage *items;
	size_t count;
};

/* A pool of tokenizers. A request takes base_ms, and more for each token. */
struct tokenization {
	int64_t workers;
	double base_ms, per_input_token_us;
};

/*
 * The intake is the CPU's work to prepare a request for the scheduler, as
 * calibration measured it. A request queues for one of the workers, is served,
 * and then waits a further delay_ms for which there is no queue.
 */
struct intake {
	int64_t workers;
	double token_ms, patch_ms; /* for each prompt token and image patch */
	double delay_ms;

	/*
	 * Each API server has one event loop. It takes accept_ms for a request,
	 * which the worker above spends too. It takes stream_ms for each reply
	 * in each decode step, on average; see replay/cluster/reply.h.
	 */
	int64_t api_servers;
	double accept_ms, stream_ms;

	/* The delay begins only when the loop has no request left to accept. */
	bool holds_bursts;
};

/*
 * A vision tower is the model's image encoder. It turns images into outputs:
 * one embedding for each image token of the prompt.
 */
struct vision_spec {
	struct image_geometry geometry;
	int64_t cache_bytes; /* the size of the cache of embeddings */

	/*
	 * vLLM encodes at most this many outputs in a pass, and caches as many.
	 */
	int64_t budget_outputs;
	int64_t bytes_per_output;

	/*
	 * A batch's images are shared out among this many copies of the tower.
	 */
	int64_t towers;

	/* The most images and clips that a prompt may have, or UNSET. */
	int64_t max_images, max_clips;
};

/*
 * The workers of one language role (aggregated, prefill or decode), which are
 * all alike.
 */
struct worker_spec {
	int backend; /* an enum backend */
	int64_t replicas;
	int64_t gpus;	  /* of one replica */
	int64_t ranks;	  /* of one replica; they run each pass together */
	int64_t pipeline; /* the number of pipeline stages */

	/*
	 * Scheduling overlaps the GPU: a pass is planned while the one before
	 * it runs.
	 */
	bool host_loop;
	int64_t context_length; /* in tokens; UNSET for no limit */
	/* Above 1, tokens are sent in chunks; see replay/rank/streamer.h. */
	int64_t stream_interval;
	struct scheduler_spec scheduler;
	struct kv_spec kv;
	struct offload_spec *offload; /* NULL if all its KV is on the GPUs */

	/*
	 * A request crosses the tokenizer, the preprocessing of its images, the
	 * intake and the frontend's stages in this order. Each pointer is NULL
	 * if its step takes no time.
	 */
	struct tokenization *tokenization;
	struct preprocessing *preprocessing;
	struct intake *intake;
	struct stages frontend;
	int64_t cpu_cores; /* that all those steps share; UNSET for no limit */

	/* The times of the frontend's stages by image size, or NULL. */
	struct image_costs *image_costs;
	struct vision_spec *vision; /* NULL unless the worker has the tower */

	/*
	 * A scheduler launches nothing while it takes in a request's embeddings
	 * from an encoder pool. This is that time, for each embedding.
	 */
	double embedding_ms;
	struct cost_model cost;
	struct resource_times *resource_times; /* the parts of cost, or NULL */
	struct power_spec *power;	       /* NULL if it is not known */
	struct speculation_spec *speculation;  /* NULL if it is off */
};

/* Returns the rules by which the worker's backend moves requests. */
static inline const struct scheduling_traits *
worker_scheduling(const struct worker_spec *spec)
{
	return &backend_traits((enum backend)spec->backend)->scheduling;
}

/* What a prefill rank sends to a decode rank. See kv_transfer_ms(). */
struct transfer_spec {
	/*
	 * The speed of each rank's link. If it is UNSET, transfers take no
	 * time.
	 */
	double gb_per_second;
	int64_t bytes_per_token; /* of the full-attention layers */

	/*
	 * window is the sliding window's length in tokens. Sliding-window
	 * layers send window_bytes_per_token for each prompt token within it.
	 */
	int64_t window, window_bytes_per_token;
	int64_t state_bytes; /* one request's recurrent state */
	int extent;	     /* an enum transfer_extent */
	int first_token;     /* an enum first_token */
};

/* How an encoder server turns image files into its tower's input. */
struct preparation {
	struct image_price
		receive;	   /* of one part at a time, before it queues */
	struct image_price decode; /* each image takes one of the threads */
	int64_t decode_threads;
	struct image_price process; /* one thread does all the rest */

	/* It works on queued images while the tower runs. */
	bool ahead;
};

/* A pool of servers that encode images ahead of the language workers. */
struct encoder_spec {
	int mode; /* an enum encoder_mode */
	int64_t replicas;
	int64_t gpus;	    /* of one server */
	int64_t batch_size; /* the most requests with images in one batch */
	struct vision_spec vision;
	struct cost_model cost;
	struct power_spec *power; /* NULL if it is not known */

	/*
	 * The next four members apply only to ENCODER_NATIVE. The CPU time for
	 * an image is preprocess_ms, unless image_costs prices by image: then
	 * it is the time of that table's first stage.
	 */
	double preprocess_ms;
	struct image_costs *image_costs; /* may be NULL */
	double gb_per_second;		 /* of the link to the workers */
	int64_t copies;			 /* of each embedding that are sent */

	/* A server's preprocessing, in either mode, by the built-in model. */
	struct preparation *preparation; /* may be NULL */

	/*
	 * An ENCODER_NATIVE server's CPU time for one embedding. The server
	 * waits unload_ms for it to leave the GPU. Then one thread takes
	 * send_ms for each copy, while the server goes on.
	 */
	double unload_ms, send_ms;

	/* A server sends one part at a time; otherwise each has its own link.
	 */
	bool sends_in_turn;

	/* The next two members apply only to ENCODER_ANALYTICAL. */
	double latency_correction; /* multiplies the time of a batch */
	double rate_degradation;   /* the usable share of the pool's rate */
};

/*
 * How requests are placed on ranks. Only ROUTER_KV reads the three numbers.
 * overlap_score_credit is the share of a block's prefill that finding it cached
 * saves. prefill_load_scale weighs a block to prefill against a block in use. A
 * temperature above 0 makes the choice random.
 */
struct router_spec {
	int policy; /* an enum router_policy */
	/*
	 * How a worker that round_robin chose picks one of its ranks: an enum
	 * rank_policy, or UNSET for in turn.
	 */
	int rank_policy;
	double overlap_score_credit, prefill_load_scale, temperature;

	/* See router_retries() and router_health_check(). */
	int64_t retries;
	struct health_check *health_check;
};

/* Returns how often a request that a lost worker fails is sent to another. */
static inline int64_t router_retries(const struct router_spec *router)
{
	return router->retries == UNSET ? 0 : router->retries;
}

/* Returns the router's health checks: Kubernetes's, unless it has its own. */
static inline struct health_check
router_health_check(const struct router_spec *router)
{
	if (router->health_check)
		return *router->health_check;
	return (struct health_check){ .interval_seconds = HEALTH_CHECK_SECONDS,
				      .failures = HEALTH_CHECK_FAILURES };
}

/*
 * A deployment has either aggregated workers, or prefill workers, decode
 * workers and a transfer. The parts that it lacks are NULL.
 */
struct engine_spec {
	int64_t version;
	struct worker_spec *workers[LANGUAGE_ROLES]; /* by enum role_kind */
	struct transfer_spec *transfer;
	struct encoder_spec *encoder; /* NULL without an encoder pool */
	struct router_spec router;
	struct faults faults;
	struct autoscaler_spec *autoscaler; /* NULL for a fixed fleet */
};

/* Returns how a role scales, or NULL if its replicas never change. */
static inline const struct scaling_spec *
engine_scaling(const struct engine_spec *engine, enum role_kind role)
{
	if (!engine->autoscaler || role == ROLE_ENCODER)
		return NULL;
	return engine->autoscaler->roles[role];
}

/* Returns the most workers that a role can have at once; 0 if it is absent. */
int64_t engine_most_replicas(const struct engine_spec *engine,
			     enum role_kind role);

/* Returns the workers that compute prompts: prefill or aggregated ones. */
static inline struct worker_spec *engine_front(const struct engine_spec *engine)
{
	if (engine->transfer)
		return engine->workers[ROLE_PREFILL];
	return engine->workers[ROLE_AGGREGATED];
}

/* Returns the tower that encodes the deployment's images, or NULL. */
static inline const struct vision_spec *
engine_vision(const struct engine_spec *engine)
{
	if (engine->encoder)
		return &engine->encoder->vision;
	return engine_front(engine)->vision;
}

/* With this, field_read() and field_write() handle a struct engine_spec. */
extern const struct field engine_field;

/*
 * These describe struct tokenization, struct router_spec and struct stage. They
 * are exported because the user's YAML has the same sections.
 */
extern const struct field tokenization_fields[], router_fields[];
extern const struct field stage_field;

/*
 * Checks the struct router_spec at section. It sets the error and returns false
 * if the policy is not ROUTER_KV and one of the three numbers differs from its
 * default. given, the JSON that the struct was read from, is not used.
 */
bool router_check(void *section, const json_t *given, struct error *error);

#endif

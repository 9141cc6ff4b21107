/* The engine part of a spec: all that replay knows about a deployment. */
#ifndef RECORD_ENGINE_SPEC_H
#define RECORD_ENGINE_SPEC_H

#include "backend/backend.h"
#include "pricing/image_costs.h"
#include "pricing/image_geometry.h"
#include "pricing/step_cost.h"

enum {
	ENGINE_VERSION = 2, /* which only adds keys to version 1 */
	BLOCK_SIZE_MAX = 65536,
	REPLICAS_MAX = 65536,
	RANKS_MAX = 256,
	STAGES_MAX = 256,
	/* Beyond this, SGLang would not poll after every prefill. */
	RECEIVE_INTERVAL_MAX = 1000,
};

#define REPLICAS_CURE "predict a part of the fleet, under its part of the load"
#define KV_TOKENS_MAX 1e13
#define BANDWIDTH_RANGE .min = 1e-6, .max = 1e9 /* of a field, in GB/s */

enum queue_policy {
	POLICY_FCFS,
	POLICY_LPM,
	POLICY_LOF,
	/* TensorRT-LLM's capacity policies. It takes any other as the first. */
	POLICY_NO_EVICT,
	POLICY_MAX_UTILIZATION,
};
enum role_kind {
	ROLE_AGGREGATED,
	ROLE_PREFILL,
	ROLE_DECODE,
	LANGUAGE_ROLES,
	ROLE_ENCODER = LANGUAGE_ROLES,
	ROLES
};
enum first_token {
	FIRST_TOKEN_DECODE,
	FIRST_TOKEN_PREFILL
};
enum transfer_extent {
	TRANSFER_MISSING,
	TRANSFER_FULL_PROMPT
};
enum encoder_mode {
	ENCODER_ANALYTICAL,
	ENCODER_NATIVE
};
enum router_policy {
	ROUTER_ROUND_ROBIN,
	ROUTER_LEAST_LOADED,
	ROUTER_CACHE_AWARE,
	ROUTER_KV
};

extern const char *const queue_policy_names[];
extern const char *const role_names[];
extern const char *const first_token_names[];
extern const char *const transfer_extent_names[];
extern const char *const encoder_mode_names[];

struct scheduler_spec {
	int64_t max_batched_tokens; /* on SGLang, the chunk size */
	int64_t max_sequences;
	bool chunked_prefill;
	int policy;

	/* SGLang's. */
	int64_t max_prefill_tokens;
	bool mixed_chunk, skip_finishing_rows;
	double conservativeness; /* scales what is reserved for output */
	int64_t prefill_decode_interval, receive_interval;

	/* vLLM's. */
	int64_t prefill_schedule_interval;

	/* TensorRT-LLM's. */
	int64_t batch_wait_passes;
	double batch_wait_ratio;
};

struct kv_spec {
	int64_t tokens; /* on one rank, in whole blocks */
	int64_t block_size;
	bool prefix_caching;

	/* Window layers and recurrent state, in tokens of the one pool. */
	int64_t window;
	double window_share; /* for each token within the window */
	int64_t state_tokens;
};

/* What those take of the pool, in whole blocks, for a sequence this long. */
static inline int64_t kv_private_tokens(const struct kv_spec *kv,
					int64_t length)
{
	double windows =
		ceil(kv->window_share * (double)min64(length, kv->window));

	return round_up(kv->state_tokens +
				(int64_t)fmin(windows, KV_TOKENS_MAX),
			kv->block_size);
}

/* A pool of CPU workers that every request crosses before the scheduler. */
struct stage {
	int64_t workers;
	double service_ms;
	ARRAY(double) concurrency_scale; /* empty, or one for each worker */
};

struct stages {
	struct stage *items;
	size_t count;
};

/* Servers that take base_ms, and more for each token of the prompt. */
struct tokenization {
	int64_t workers;
	double base_ms, per_input_token_us;
};

/* The host's work for a request, as calibrated. */
struct intake {
	int64_t workers; /* that prepare requests, which wait for them */
	double token_ms, patch_ms; /* for each of the prompt's */
	double delay_ms;	   /* then, with no queue */
};

struct vision_spec {
	struct image_geometry geometry;
	int64_t cache_bytes;
	int64_t budget_outputs;	  /* vLLM's: encoded in one pass, and cached */
	int64_t bytes_per_output; /* of an embedding */
	int64_t towers;		  /* copies that share out a batch's images */
};

struct worker_spec {
	int backend;
	int64_t replicas;
	int64_t gpus;	  /* of one replica */
	int64_t ranks;	  /* that step together in it */
	int64_t pipeline; /* stages */
	bool host_loop;	  /* a pass is chosen while the one before it runs */
	int64_t context_length; /* UNSET for no limit */
	struct scheduler_spec scheduler;
	struct kv_spec kv;
	struct tokenization *tokenization; /* NULL if it takes no time */
	struct intake *intake;		   /* likewise */
	struct stages frontend;
	struct image_costs *image_costs; /* of those stages; may be NULL */
	struct vision_spec *vision; /* NULL unless the worker has the tower */
	struct cost_model cost;
};

/* From a prefill rank to a decode rank. */
struct transfer_spec {
	double gb_per_second; /* of each rank's link; UNSET takes no time */
	int64_t bytes_per_token;
	int64_t window, window_bytes_per_token, state_bytes; /* sent besides */
	int extent, first_token;
};

/* Servers that encode images ahead of the language workers. */
struct encoder_spec {
	int mode;
	int64_t replicas, gpus, batch_size;
	struct vision_spec vision;
	struct cost_model cost;

	/* ENCODER_NATIVE. */
	double preprocess_ms;		 /* for each image */
	struct image_costs *image_costs; /* or by its first stage, if any */
	double gb_per_second;
	int64_t copies; /* of an embedding that are sent */

	/* ENCODER_ANALYTICAL. */
	double latency_correction, rate_degradation;
};

/* The numbers are ROUTER_KV's. */
struct router_spec {
	int policy;
	double overlap_score_credit, prefill_load_scale, temperature;
};

struct engine_spec {
	int64_t version;
	/* Aggregated workers, or prefill and decode ones and a transfer. */
	struct worker_spec *workers[LANGUAGE_ROLES];
	struct transfer_spec *transfer;
	struct encoder_spec *encoder; /* may be NULL */
	struct router_spec router;
};

/* The workers that requests go to first. */
static inline struct worker_spec *engine_front(const struct engine_spec *engine)
{
	return engine
		->workers[engine->transfer ? ROLE_PREFILL : ROLE_AGGREGATED];
}

/* The tower that images meet, or NULL. */
static inline const struct vision_spec *
engine_vision(const struct engine_spec *engine)
{
	return engine->encoder ? &engine->encoder->vision
			       : engine_front(engine)->vision;
}

/* Reads and writes a struct engine_spec. */
extern const struct field engine_field;

/* A spec and a configuration have these sections in common. */
extern const struct field tokenization_fields[], router_fields[];
bool router_check(void *section, const json_t *given, struct error *error);

/* An element of struct stages. */
extern const struct field stage_field;

#endif

/* The engine part of a spec: all that replay knows about a deployment. */
#ifndef RECORD_ENGINE_H
#define RECORD_ENGINE_H

#include "record/cost.h"
#include "record/geometry.h"

enum {
	ENGINE_VERSION = 1,
	BLOCK_SIZE_MAX = 65536,
	REPLICAS_MAX = 65536,
	RANKS_MAX = 256,
};

#define KV_TOKENS_MAX 1e13

enum backend {
	BACKEND_VLLM,
	BACKEND_SGLANG,
	BACKEND_TRTLLM
};
enum queue_policy {
	POLICY_FCFS,
	POLICY_LPM,
	POLICY_LOF
};

extern const char *const backend_names[];
extern const char *const queue_policy_names[];

struct scheduler_spec {
	int64_t max_batched_tokens; /* the chunk size */
	int64_t max_prefill_tokens;
	int64_t max_sequences;
	bool chunked_prefill, mixed_chunk, skip_finishing_rows;
	int policy;
	double conservativeness; /* scales what is reserved for output */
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

/* What those take of the pool, in whole blocks, for a sequence that grows this
 * long. */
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

struct vision_spec {
	struct geometry geometry;
	int64_t cache_bytes;
	int64_t bytes_per_output; /* of an embedding */
	int64_t towers;		  /* copies that share out a batch's images */
};

struct worker_spec {
	int backend;
	int64_t replicas;
	int64_t gpus;  /* of one replica */
	int64_t ranks; /* that step together in it */
	bool host_loop;
	int64_t context_length; /* UNSET for no limit */
	struct scheduler_spec scheduler;
	struct kv_spec kv;
	struct stages frontend;
	struct vision_spec *vision; /* NULL for a text model */
	struct cost_model cost;
};

struct engine_spec {
	int64_t version;
	struct worker_spec aggregated;
};

/* Reads and writes a struct engine_spec. */
extern const struct field engine_field;

/* An element of struct stages. */
extern const struct field stage_field;

#endif

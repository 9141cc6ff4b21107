/* A prediction as its user wrote it, validated and with defaults filled in. */
#ifndef COMPILE_CONFIG_CONFIG_H
#define COMPILE_CONFIG_CONFIG_H

#include "compile/config/calibration.h"
#include "compile/config/dtype.h"
#include "compile/config/frontend.h"
#include "record/engine_spec.h"
#include "record/goal.h"
#include "record/traffic.h"
#include "settings/document.h"

enum mode {
	MODE_AGGREGATED,
	MODE_DISAGGREGATED
};
enum kv_dtype {
	KV_BFLOAT16,
	KV_FP8,
	KV_INT8
};
enum database_mode {
	DATABASE_SILICON,
	DATABASE_HYBRID,
	DATABASE_EMPIRICAL,
	DATABASE_SOL
};
enum moe_backend {
	MOE_WIDE
};
enum capacity_type {
	CAPACITY_DEFAULT,
	CAPACITY_FIXED
};
enum timing_type {
	TIMING_DEFAULT,
	TIMING_FIXED,
	TIMING_POLYNOMIAL
};
enum encoder_parallel {
	ENCODER_TP,
	ENCODER_DP
};

#define RATE_DEGRADATION 0.9	/* by default */
#define EMBEDDING_CACHE_MIB 100 /* by default */

extern const char *const kv_dtype_names[];
extern const char *const database_mode_names[];

/* Numbers and choices that have no default are UNSET unless they were given. */

struct parallelism_config {
	int64_t replicas, tensor, pipeline, attention_data;
	int64_t moe_tensor, moe_expert;
};

struct scheduler_config {
	int64_t max_batched_tokens, max_sequences;
	int policy;
	bool mixed_chunk, skip_finishing_rows, async_scheduling;
	int64_t prefill_decode_interval, prefill_schedule_interval;
	int64_t receive_interval, batch_wait_passes;
	double batch_wait_ratio;
};

struct capacity_config {
	int type;
	double memory_fraction;
	int64_t cuda_graph_reserved_bytes;
	int64_t blocks, bytes;
};

struct kv_cache_config {
	int64_t block_size;
	bool prefix_caching, decode_radix_cache;
	int64_t bytes_per_token;
	struct capacity_config capacity;
};

/* How passes are priced: the engine's settings, and again a role's. */
struct estimator_config {
	int gemm_quant_mode, moe_quant_mode, fmha_quant_mode; /* each a dtype */
	int kvcache_quant_mode, database_mode;
};

struct timing_config {
	int type;
	double prefill_ms, decode_ms, vision_ms;
	struct estimator_config estimator;
};

struct vision_config {
	int64_t cache_mib;
	int encoder_parallel;
	bool cuda_ipc;
};

struct worker_config {
	const char *hardware;
	int64_t context_length;
	struct parallelism_config parallelism;
	struct scheduler_config scheduler;
	struct kv_cache_config kv_cache;
	struct timing_config timing;
	bool host_loop;
	bool serial_asked; /* host_loop was given as false */
	struct frontend_config *frontend;
	struct host_profile *host_profile;
	struct vision_config vision;
};

struct encoder_timing {
	int type;
	double forward_ms, vision_ms;
};

struct embedding_transfer {
	double bandwidth_gb_per_second;
};

struct encoder_config {
	int mode;
	const char *hardware, *backend_version;
	int64_t tensor, replicas, batch_size;
	double latency_correction, rate_degradation;
	struct frontend_config *frontend;
	struct host_profile *host_profile;
	struct embedding_transfer transfer;
	struct encoder_timing *timing;
};

/* A role that the mode does not have is NULL. */
struct workers_config {
	struct worker_config *roles[LANGUAGE_ROLES];
	struct encoder_config *encoder;
};

struct transfer_config {
	double bandwidth_gb_per_second;
	int64_t bytes_per_token;
	int timing_mode, first_token;
};

struct engine_config {
	const char *model, *hardware;
	int mode, backend;
	const char *backend_version;
	int64_t context_length;
	bool enable_chunked_prefill;
	struct estimator_config estimator;
	int moe_backend;
	struct workers_config workers;
	struct transfer_config *kv_transfer; /* NULL on aggregated workers */
	struct tokenization *tokenization;   /* NULL if it takes no time */
	struct calibration *calibration;     /* NULL for the built-in one */
};

enum algorithm {
	ALGORITHM_SCREENED,
	ALGORITHM_EXHAUSTIVE,
	ALGORITHM_RANDOM,
	ALGORITHM_BAYESIAN, /* another name for the first */
};

struct optimizer {
	int algorithm;
	int64_t max_trials, seed;
	bool ttft_bound;
};

struct config {
	/* A search takes these two out before it reads a candidate. */
	struct goal *optimization;
	struct optimizer *optimizer;

	struct engine_config engine;
	struct traffic traffic;
	struct evaluation evaluation;
	struct router_spec router;
};

/* Reads and writes a struct config, and makes its reference page. */
extern const struct field config_field;

/*
 * Errors and notes name keys from the root, and document_locate() finds their
 * lines. The memory is the context's arena's.
 */
bool config_read(struct config *config, const json_t *root,
		 const struct field_context *context);

/*
 * Its two halves. What the first refuses is a mistake in any candidate of a
 * search. The second has the rules that join roles to the engine and to one
 * another, and the defaults that follow from those.
 */
bool config_read_keys(struct config *config, const json_t *root,
		      const struct field_context *context);
bool config_check_roles(struct config *config, const json_t *root,
			struct error *error);

/*
 * Replaces each host_profile with the frontend that it names, and a
 * calibration's path with its constants. Errors inside a file have their place.
 */
bool config_load_files(struct config *config,
		       const struct field_context *context);

/* Refuses another backend's scheduler settings. They change no memory. */
bool config_check_backend(const struct config *config, struct error *error);

/* As a new value, with its defaults written out. */
json_t *config_write(const struct config *config);

/* "engine.workers.ROLE", and a key below it unless that is NULL. */
const char *role_path(enum role_kind role, const char *key,
		      struct arena *arena);

/* Puts that path in front of an error's key. Returns false. */
bool config_blame(enum role_kind role, struct error *error);

/* The role that requests go to first. */
static inline enum role_kind config_front(const struct config *config)
{
	return config->engine.mode == MODE_AGGREGATED ? ROLE_AGGREGATED
						      : ROLE_PREFILL;
}

#endif

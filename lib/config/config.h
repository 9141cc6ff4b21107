/* A prediction as its user wrote it, validated and with defaults filled in. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "base/document.h"
#include "record/engine.h"
#include "record/evaluation.h"
#include "record/traffic.h"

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

#define EMBEDDING_CACHE_MIB 100 /* by default */

extern const char *const kv_dtype_names[];
extern const char *const database_mode_names[];
extern const char *const estimation_mode_names[];
extern const char *const fallback_policy_names[];

/* Numbers and choices that have no default are UNSET unless they were given. */

struct parallelism_config {
	int64_t replicas, tensor;
};

struct scheduler_config {
	int64_t max_batched_tokens, max_sequences;
	bool mixed_chunk, skip_finishing_rows;
	int policy;
};

struct capacity_config {
	int type;
	double memory_fraction;
	int64_t cuda_graph_reserved_bytes;
	int64_t blocks, bytes;
};

struct kv_cache_config {
	int64_t block_size;
	bool prefix_caching;
	int64_t bytes_per_token;
	struct capacity_config capacity;
};

struct timing_config {
	int type;
	double prefill_ms, decode_ms, vision_ms;
	int kvcache_quant_mode, database_mode;
};

struct frontend_config {
	struct stages stages;
};

struct vision_config {
	int64_t cache_mib;
	int encoder_parallel;
};

struct worker_config {
	int64_t context_length;
	struct parallelism_config parallelism;
	struct scheduler_config scheduler;
	struct kv_cache_config kv_cache;
	struct timing_config timing;
	bool host_loop;
	struct frontend_config *frontend;
	struct vision_config vision;
};

struct workers_config {
	struct worker_config aggregated;
};

struct engine_config {
	const char *model, *hardware;
	int mode, backend;
	const char *backend_version;
	int64_t context_length;
	bool enable_chunked_prefill;
	int kvcache_quant_mode, database_mode;
	struct workers_config workers;
};

struct router_config {
	int policy;
};

struct config {
	struct engine_config engine;
	struct traffic traffic;
	struct evaluation evaluation;
	struct router_config router;
};

/* Reads and writes a struct config, and makes its reference page. */
extern const struct field config_field;

/* The rows of engine.workers.ROLE, and its rules across keys. */
extern const struct field worker_config_fields[];
bool worker_config_check(void *section, const json_t *given,
			 struct error *error);

/* Errors and notes name keys from the root; document_locate() finds their
 * lines. */
bool config_read(struct config *config, const struct document *document,
		 const struct field_context *context);

/* Keys that choose kernels and estimators: the engine's, and again a role's. */
#define ESTIMATOR_FIELDS                                                    \
	{ "gemm_quant_mode", FIELD_REFUSED, .default_text = "bfloat16",     \
	  .help = "weights are priced in bf16" },                           \
		{ "fmha_quant_mode", FIELD_REFUSED,                         \
		  .default_text = "bfloat16",                               \
		  .help = "attention is priced in bf16" },                  \
		{ "comm_quant_mode", FIELD_REFUSED, .default_text = "half", \
		  .help = "collectives are priced in 16 bits" },            \
		{ "moe_quant_mode", FIELD_NOTED,                            \
		  .help = "the model is dense" },                           \
		{ "attention_backend", FIELD_NOTED,                         \
		  .help = "the roofline is the same for every kernel" },    \
		{ "estimation_mode", FIELD_NOTED,                           \
		  .choices = estimation_mode_names, .default_text = "auto", \
		  .help = "passes are priced operation by operation" },     \
		{ "fallback_policy", FIELD_NOTED,                           \
		  .choices = fallback_policy_names, .default_text = "deny", \
		  .help = "the report names the source of its timing" },    \
		{ "systems_paths", FIELD_NOTED,                             \
		  .help = "GPUs are found through AISIM_PATH" },            \
		{ "transfer_policy", FIELD_NOTED,                           \
		  .help = "no timing is borrowed" },                        \
	{                                                                   \
		"estimator_config", FIELD_NOTED,                            \
			.help = "the roofline has no settings"              \
	}

#endif

/*
 * A struct config is the YAML file of one prediction, validated. It is
 * compile's first step: no model or GPU has been looked up yet, so a key whose
 * default depends on them is still unset. compile/role settles those.
 *
 * The structs mirror the YAML's sections, and their members are its keys.
 * docs/reference/keys.md says what each key means; it is made from the field
 * tables in config.c and *_fields.c. A number or a choice that has no default
 * is UNSET unless it was given, and such a text or section is NULL. A choice is
 * stored in an int, as the tables require.
 *
 * A role is one kind of worker: aggregated, prefill, decode or encoder.
 *
 * UNSET is -1. A search tries many configurations, which are its candidates. A
 * note is a message to the user that is no error, such as that a key has no
 * effect. The vision tower is the model's image encoder, and a frontend is the
 * CPU work on a request before the scheduler.
 */
#ifndef COMPILE_CONFIG_CONFIG_H
#define COMPILE_CONFIG_CONFIG_H

#include "compile/config/api_config.h"
#include "compile/config/calibration.h"
#include "compile/config/dtype.h"
#include "compile/config/frontend.h"
#include "compile/config/speculation_config.h"
#include "compile/config/upkeep_config.h"
#include "record/engine_spec.h"
#include "record/goal.h"
#include "record/traffic.h"
#include "settings/document.h"

/* Whether prefill and decode share workers, or each has its own. */
enum mode {
	MODE_AGGREGATED,
	MODE_DISAGGREGATED
};

/* The engines run every checkpoint in 16 bits unless asked for 32. */
enum model_dtype {
	MODEL_DTYPE_AUTO,
	MODEL_DTYPE_FLOAT32
};

/* Whether a server loads a model's vision tower, and takes images. */
enum multimodal {
	MULTIMODAL_AUTO, /* as the engine does, or as the traffic needs */
	MULTIMODAL_ON,
	MULTIMODAL_OFF
};

enum kv_dtype {
	KV_BFLOAT16,
	KV_FP8,
	KV_INT8
};

/*
 * How kernels are timed, under AIConfigurator's names. The first three all mean
 * fits to measured kernels. SOL, "speed of light", is the datasheet roofline.
 */
enum database_mode {
	DATABASE_SILICON,
	DATABASE_HYBRID,
	DATABASE_EMPIRICAL,
	DATABASE_SOL
};

enum moe_backend {
	MOE_WIDE /* wide expert parallelism, which the YAML calls deepep_moe */
};

/* What sizes the KV cache. */
enum capacity_type {
	CAPACITY_DEFAULT, /* the engine's memory rule */
	CAPACITY_FIXED	  /* a given number of blocks or bytes */
};

/* Where the time of a forward pass comes from. */
enum timing_type {
	TIMING_DEFAULT,	  /* the model's kernels on the GPU */
	TIMING_FIXED,	  /* times that the user gives */
	TIMING_POLYNOMIAL /* AISimulate's polynomials */
};

/* How a worker's GPUs share the vision tower. */
enum encoder_parallel {
	ENCODER_TP, /* it is split over them */
	ENCODER_DP  /* each has a copy, and a share of the images */
};

/* The type of a recurrent layer's state. */
enum state_dtype {
	STATE_AUTO,
	STATE_FLOAT16,
	STATE_FLOAT32,
	STATE_BFLOAT16
};

enum attention_kernel {
	ATTENTION_USUAL, /* the engine's own choice */
	ATTENTION_TRITON
};

/* The default of an encoder's rate_degradation. */
#define RATE_DEGRADATION 0.9

/* The YAML's words for three of these enums. Each list ends in NULL. */
extern const char *const kv_dtype_names[];
extern const char *const database_mode_names[];
extern const char *const attention_kernel_names[];

struct parallelism_config {
	int64_t replicas, tensor, pipeline, attention_data;
	int64_t moe_tensor, moe_expert;
	int64_t prefill_context, decode_context;
};

struct scheduler_config {
	int64_t max_batched_tokens, max_sequences;
	int policy; /* an enum queue_policy */
	bool mixed_chunk, skip_finishing_rows, async_scheduling;
	int64_t prefill_decode_interval, prefill_schedule_interval;
	int64_t receive_interval, batch_wait_passes;
	double batch_wait_ratio;
	int64_t cuda_graph_max_rows, prefill_graph_tokens;
	bool cuda_graph_padding;
};

struct capacity_config {
	int type; /* an enum capacity_type */
	double memory_fraction;
	int64_t cuda_graph_reserved_bytes, max_tokens;
	int64_t blocks, bytes; /* a fixed capacity has exactly one of them */
};

struct state_cache_config {
	int64_t bytes_per_request;
	int mamba_cache_dtype; /* an enum state_dtype */
};

struct kv_cache_config {
	int64_t block_size;
	bool prefix_caching, decode_radix_cache;
	int64_t bytes_per_token; /* UNSET for "auto" */
	struct capacity_config capacity;
	double window_ratio, state_ratio;
	int64_t state_slots, prefix_match_unit;
	bool full_windows;
	struct state_cache_config *state_cache;

	/* See offload_config.h. `hicache` is another name for host_offload. */
	struct host_offload_config *host_offload, *hicache;
	struct g3_offload_config *g3_offload;
};

/*
 * The keys that choose a pass's kernels and how they are timed. The engine has
 * them, and a role's timing section may override each one.
 */
struct estimator_config {
	/* Each is an enum dtype. */
	int gemm_quant_mode, moe_quant_mode, fmha_quant_mode;

	int kvcache_quant_mode;	   /* an enum kv_dtype */
	int attention_kernel;	   /* an enum attention_kernel */
	int database_mode;	   /* an enum database_mode */
	int moe_backend;	   /* MOE_WIDE, or UNSET */
	int64_t redundant_experts; /* extra copies in each layer */
};

struct timing_config {
	int type; /* an enum timing_type */
	double prefill_ms, decode_ms, vision_ms;
	struct estimator_config estimator;
};

/* Where an engine resizes and normalises images. */
enum processor_device {
	PROCESSOR_CPU,
	PROCESSOR_GPU
};

struct vision_config {
	int64_t cache_mib;
	double processor_cache_gib;
	int64_t decode_threads, processor_threads;
	int processor_device; /* an enum processor_device */
	int encoder_parallel; /* an enum encoder_parallel */
	bool cuda_ipc;
};

/* Which switches the YAML has, of those whose default is the engine's. */
struct given_switches {
	bool host_loop, async_scheduling, skip_finishing_rows;
	bool prefix_caching, cuda_ipc, cuda_graph_padding;
};

/* The keys of an aggregated, prefill or decode role. */
struct worker_config {
	const char *hardware;
	int64_t context_length;
	struct parallelism_config parallelism;
	struct scheduler_config scheduler;
	struct kv_cache_config kv_cache;
	struct timing_config timing;
	bool host_loop, cuda_graphs, peer_copies;
	struct given_switches has; /* this is no key */

	int64_t cpu_cores, api_servers, stream_interval;
	double startup_seconds; /* AISimulate's place for the autoscaler's */

	/* config_load_files() turns a host_profile into a frontend. */
	struct frontend_config *frontend;
	struct host_profile *host_profile;

	struct vision_config vision;
};

struct encoder_timing {
	int type; /* TIMING_DEFAULT or TIMING_FIXED */
	double forward_ms, vision_ms;
};

/* The link that takes image embeddings from encoders to the workers. */
struct embedding_transfer {
	double bandwidth_gb_per_second;
	bool direct; /* from GPU to GPU, and not through the hosts' memory */
};

/* The keys of the encoder role: servers that run only the vision tower. */
struct encoder_config {
	int mode; /* an enum encoder_mode */
	const char *hardware, *backend_version;
	int64_t tensor, replicas, batch_size;
	int64_t cpu_cores; /* of one server; UNSET for no limit */
	double latency_correction, rate_degradation;
	struct frontend_config *frontend;
	struct host_profile *host_profile;
	struct embedding_transfer transfer;
	struct encoder_timing *timing;
};

/* The roles, by enum role_kind. One that the deployment lacks is NULL. */
struct workers_config {
	struct worker_config *roles[LANGUAGE_ROLES];
	struct encoder_config *encoder;
};

/* The link that takes KV from prefill workers to decode workers. */
struct transfer_config {
	/* It is UNSET if the YAML leaves it out, or has it as "unlimited". */
	double bandwidth_gb_per_second;

	bool unlimited;		 /* this is no key: it tells those two apart */
	int64_t bytes_per_token; /* UNSET for "auto" */
	int timing_mode;	 /* an enum transfer_extent */
	int first_token;	 /* an enum first_token */
};

/* How the server samples video clips. Each member may be UNSET. */
struct video_config {
	double fps;
	int64_t max_frames, max_pixels;
};

struct engine_config {
	const char *model, *hardware;
	const char *model_overrides; /* a JSON object, or NULL */
	int multimodal;		     /* an enum multimodal */
	int dtype;		     /* an enum model_dtype */
	int mode;		     /* an enum mode */
	int backend;		     /* an enum backend */
	const char *backend_version;
	int64_t context_length; /* UNSET for "max" */
	bool allow_long_context, fit_context;
	bool enable_chunked_prefill;
	int64_t min_pixels, max_pixels;
	int64_t max_images, max_clips; /* in one prompt */
	struct video_config *video;    /* NULL if it was not given */
	struct estimator_config estimator;
	struct workers_config workers;
	struct transfer_config *kv_transfer; /* NULL on aggregated workers */
	struct tokenization *tokenization;   /* NULL if it takes no time */
	struct calibration *calibration;     /* NULL for the built-in one */

	struct speculation_config *speculation; /* NULL without drafts */
	struct api_config *api; /* NULL if clients depend on no flag */

	/* AISimulate's keys, which become `speculation` as they are read. */
	int64_t nextn;
	double nextn_accepted;
};

/* How a search chooses the candidates that it replays. */
enum algorithm {
	ALGORITHM_SCREENED, /* those with the best estimates */
	ALGORITHM_EXHAUSTIVE,
	ALGORITHM_RANDOM,
	ALGORITHM_BAYESIAN, /* another name for ALGORITHM_SCREENED */
};

struct optimizer {
	int algorithm;	    /* an enum algorithm */
	int64_t max_trials; /* the most specs written; may be UNSET */
	double max_seconds; /* of wall time; may be UNSET */
	int64_t seed;
	bool ttft_bound;
};

struct config {
	/*
	 * Only a search file has these two. The search removes them before it
	 * reads a candidate as a configuration.
	 */
	struct goal *optimization;
	struct optimizer *optimizer;
	void *scenarios; /* only compile/scenario reads what is in them */

	struct engine_config engine;
	struct traffic traffic;
	struct evaluation evaluation;
	struct router_spec router;

	ARRAY(struct fault_config) faults;
	struct autoscaler_config *autoscaler; /* NULL for a fixed fleet */
	struct planner_config *planner; /* becomes `autoscaler` as it is read */
};

/* The field that reads and writes a struct config, and documents its keys. */
extern const struct field config_field;

/*
 * Reads a configuration from the parsed YAML `root`, by config_read_keys(),
 * config_check_roles() and upkeep_settle(). What it allocates belongs to
 * context->arena. Errors and notes name keys from the root; document_locate()
 * finds their lines.
 */
bool config_read(struct config *config, const json_t *root,
		 const struct field_context *context);

/*
 * Reads and checks each section on its own. What it refuses would be a mistake
 * in any candidate of a search.
 */
bool config_read_keys(struct config *config, const json_t *root,
		      const struct field_context *context);

/*
 * Checks the rules that join roles to the engine and to one another, and fills
 * in the defaults that depend only on the backend. `root` is the value
 * that config_read_keys() read.
 */
bool config_check_roles(struct config *config, const json_t *root,
			struct error *error);

/*
 * Reads the files that the configuration names. It replaces each host_profile
 * with the frontend that it names, and a calibration's path with its constants.
 * An error inside such a file has that file's path and line.
 */
bool config_load_files(struct config *config,
		       const struct field_context *context);

/*
 * Returns false with the error set if a role has a scheduler setting that the
 * configured backend lacks. config_read() does not make this check, because
 * those settings do not change memory and a report of memory can ignore them.
 */
bool config_check_backend(const struct config *config, struct error *error);

/*
 * Returns the configuration as new JSON, without the keys that are unset.
 * role_set_config() gives one with the engine's defaults too.
 */
json_t *config_write(const struct config *config);

/*
 * Sets `repeat` in a parsed traffic.source, or in each of its choices, if that
 * names a trace and leaves the key out. Searches and scenarios ask whether a
 * fleet holds, which takes longer than a short trace lasts. Accepts NULL.
 */
void config_repeat_traces(json_t *source);

/*
 * Returns "engine.workers.ROLE.KEY" in the arena, or "engine.workers.ROLE" if
 * `key` is NULL.
 */
const char *role_path(enum role_kind role, const char *key,
		      struct arena *arena);

/* Puts "engine.workers.ROLE" in front of an error's key. Returns false. */
bool config_blame(enum role_kind role, struct error *error);

/* Returns the number of GPUs in one worker. */
static inline int64_t parallelism_gpus(const struct parallelism_config *sizes)
{
	return sizes->tensor * sizes->prefill_context * sizes->attention_data *
	       sizes->pipeline;
}

/* Returns engine.backend as the enum that lib/backend takes. */
static inline enum backend config_backend(const struct config *config)
{
	return (enum backend)config->engine.backend;
}

/* Returns how the engine shares requests among its ranks, unless told. */
enum rank_policy config_usual_rank_policy(const struct config *config);

/* Returns the role that a request goes to first: aggregated or prefill. */
static inline enum role_kind config_front(const struct config *config)
{
	return config->engine.mode == MODE_AGGREGATED ? ROLE_AGGREGATED
						      : ROLE_PREFILL;
}

#endif

/*
 * A backend is one of the serving engines that aisim predicts. Each is
 * described once, by a struct backend_traits in the file of its name. Code
 * outside this folder tests a trait, and does not ask which backend it has.
 *
 * This header has what an engine does in every release, on any GPU. The rest
 * of the description has a header for each job:
 *
 *   defaults.h  what the engine chooses when a flag is left out
 *   memory.h    how it divides a GPU's memory
 *   settings.h  which YAML settings only it has
 *
 * A pass is one forward pass of the model over a batch. A worker is one
 * running copy of the engine.
 *
 * Replay is aisim's simulation of each request, and the estimate is its quick
 * calculation without one. The vision tower is the model's image encoder.
 */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include <stdbool.h>
#include <stdint.h>

#include "backend/version.h"

enum backend {
	BACKEND_VLLM,
	BACKEND_SGLANG,
	BACKEND_TRTLLM,
	BACKENDS
};

/* The names that YAML and specs use, indexed by backend and ending in NULL. */
extern const char *const backend_names[];

/* How an engine moves requests. Replay and the estimate read these. */
struct scheduling_traits {
	/*
	 * A decode worker reserves KV for a request before a prefill worker
	 * may start on its prompt.
	 */
	bool reserves_decode_kv_first;

	/*
	 * A request counts against a prefill worker's max_sequences until its
	 * KV has been sent.
	 */
	bool transfer_holds_row;

	/*
	 * With overlapped scheduling, the engine plans its next pass right
	 * after it reads a pass's results, and misses a request that arrives at
	 * that same instant.
	 */
	bool plans_before_polling;

	/*
	 * The scheduler's own thread copies and hashes the pixels of every
	 * request that has arrived, before it plans its next pass.
	 */
	bool unpacks_images_on_receipt;

	/* A chunk of a prompt may end inside a KV block. */
	bool chunks_end_anywhere;

	/*
	 * Without chunked prefill, a prompt that is longer than the token
	 * budget of a pass still runs, in a pass of its own.
	 */
	bool runs_prompts_over_budget;

	/* max_sequences bounds each pipeline stage's batch, not their sum. */
	bool limits_sequences_per_stage;

	/*
	 * Running requests decode in the passes that compute prompts. An engine
	 * without this trait does so only with scheduler.mixed_chunk.
	 */
	bool mixes_prefill_and_decode;

	/* Its stream_interval counts decode steps, and not tokens. */
	bool streams_by_steps;
};

/* Which kernels an engine runs, where the engines choose differently. */
struct kernel_traits {
	/*
	 * With an fp8 KV cache, prefill attention computes in fp8 if the GPU
	 * can. Without this trait it computes in bf16.
	 */
	bool fp8_prefill_attention;

	/*
	 * Weights of a type that the GPU cannot multiply get a weight-only
	 * kernel, which unpacks them to 16 bits as it reads them.
	 */
	bool unpacks_missing_types;

	/* On compute capability 10.x, MXFP4 experts get MXFP8 activations. */
	bool mxfp8_expert_activations;

	/*
	 * Wide expert parallelism sends tokens to their experts with DeepEP.
	 * Without this trait the engine uses its own all-to-all kernels.
	 */
	bool exchanges_with_deepep;
};

/* How an engine takes in requests and their images, ahead of its scheduler. */
struct frontend_traits {
	/* The number of requests that one API server tokenizes at once. */
	int64_t intake_workers;

	/*
	 * A request's handler yields the event loop before it passes the
	 * request on, so the scheduler gets none of a burst until all of it is
	 * accepted. Without this trait each is passed on in its own turn.
	 */
	bool holds_bursts;

	/*
	 * An API server's threads that decode images, and those that run the
	 * image processor on the CPU. In releases before the one named, the
	 * event loop does that step itself; NULL names none.
	 */
	int64_t decode_threads, processor_threads;
	const char *decode_threads_since, *processor_threads_since;

	/* By default the event loop runs the image processor, on the GPU. */
	bool processes_on_gpu;

	/* The size of one number of a preprocessed image. */
	int64_t feature_value_bytes;

	/* From this release, if any, it is a byte that the GPU scales. */
	const char *tower_normalizes_since;

	/* The default size of an API server's cache of preprocessed images. */
	double processor_cache_gib;

	/* By default, each data-parallel rank adds an API server. */
	bool api_server_per_rank;

	/*
	 * A server preprocesses a request's images even if an encoder or a
	 * prefill server has done so before it.
	 */
	bool every_server_preprocesses;

	/*
	 * The scheduler has a budget of vision tower outputs for each pass, and
	 * keeps a cache of embeddings of the same size.
	 */
	bool budgets_encoder_outputs;

	/* A decode worker is known never to run the vision tower. */
	bool decode_never_encodes;

	/*
	 * An encoder server writes embeddings to a shared folder, within its
	 * pass. Without this trait a thread sends them to each GPU's process.
	 */
	bool passes_embeddings_in_files;

	/*
	 * An encoder server is an ordinary one, whose API server preprocesses
	 * images while the tower runs. Without this trait it does each batch's
	 * images itself, and the tower waits.
	 */
	bool encoder_prepares_ahead;
};

/* How an engine's loader picks and sizes the frames of a video clip. */
struct video_traits {
	/*
	 * The frames that it takes of any clip, by release. Where that is 0, or
	 * if this is NULL, it samples at the model's rate.
	 */
	const struct release_row *fixed_frames;

	/* The most it then takes of a second, or 0 if it has no such limit. */
	double fixed_fps;

	bool resizes_frames;	  /* before the model's processor does */
	bool shares_pixel_budget; /* the images' bounds apply to clips too */
};

/* How an engine keeps KV in the host's memory, as more of its prefix cache. */
struct offload_traits {
	/*
	 * The host's tokens for each of the GPU's, if no size is given. It is 0
	 * if the engine needs a size.
	 */
	double default_ratio;

	/*
	 * A block moves to the host when the GPU evicts it, and back on a hit.
	 * The next pass waits for both.
	 */
	bool moves_blocks;

	/*
	 * One tree of prefixes spans both tiers, and a pass loads its hits
	 * layer by layer. With neither trait, the host has a cache of its own,
	 * and a request waits aside for its load.
	 */
	bool shares_prefix_tree;

	/* Shorter hits, on the host and in storage, are computed again. */
	int64_t min_load_tokens, min_prefetch_tokens;

	double prefetch_share; /* of the host, that reads of storage may fill */

	/* The `timeout` policy waits this long, and more for each token. */
	double timeout_ms, timeout_token_ms;

	/* Without prefix caching the server starts, and its tier is idle. */
	bool idles_without_reuse;
};

/*
 * How an engine runs context parallelism. For decode, that deals a sequence's
 * KV to several GPUs. For prefill, it deals a prompt's tokens to several groups
 * of tensor-parallel GPUs.
 */
struct context_traits {
	/*
	 * Partial results of attention are exchanged in one all-to-all, not in
	 * an all-gather and a reduce-scatter.
	 */
	bool merges_all_to_all;

	/* The GPUs each project all their queries, and gather none. */
	bool repeats_queries;

	/* Each of them keeps all the keys of sparse attention's indexer. */
	bool repeats_index;

	bool repeats_drafts; /* each keeps all the KV of a speculative drafter
			      */

	/* The groups share out decoding requests too, and do not each run all.
	 */
	bool deals_decodes;

	/*
	 * Dense MLPs and lm_head are split over all the groups, unless experts
	 * have wide parallelism.
	 */
	bool shares_mlps;

	/*
	 * With latent attention over all tokens, the groups attend to the
	 * latents as a decode does, and the experts have wide parallelism.
	 */
	bool absorbs_latents;
};

struct backend_traits {
	const char *title; /* as its makers spell it, for messages */

	/* The newest release that aisim follows, which is the default. */
	const char *release;

	/*
	 * An older release that was checked in full too, or NULL. Any other
	 * takes each rule from the nearest release for which it is known.
	 */
	const char *older_release;

	struct scheduling_traits scheduling;
	struct kernel_traits kernels;
	struct frontend_traits frontend;
	struct video_traits video;
	struct offload_traits offload;
	struct context_traits context;

	const struct default_rules *defaults; /* see defaults.h */
	const struct memory_rules *memory;    /* see memory.h */
	const bool *settings;		      /* see settings.h */
};

/* Returns the backend of this name, or BACKENDS if there is none. */
enum backend backend_find(const char *name);

/* Returns the description of a backend. It never returns NULL. */
const struct backend_traits *backend_traits(enum backend backend);

/*
 * Returns the release that a user's backend_version stands for: that text, or
 * the newest release if it is NULL, "current" or "latest".
 */
const char *backend_release(enum backend backend, const char *version);

#endif

/*
 * Server facts describe one worker in plain numbers: its release, GPU, model,
 * layout and batch limits. An engine's defaults (defaults.h) and memory rules
 * (memory.h) are functions of these facts, so that they need none of compile's
 * types.
 *
 * Compile fills in the facts from a role, or from a launch command. A number
 * that is 0 or less is unknown or was not given, so a caller names only the
 * members that it has.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. A rank is a group of GPUs with its own batch under attention data
 * parallelism (DP); without DP a worker has one. The tower is the model's
 * vision encoder.
 */
#ifndef BACKEND_SERVER_FACTS_H
#define BACKEND_SERVER_FACTS_H

#include <stdbool.h>
#include <stdint.h>

struct gpu_facts {
	int64_t memory_mib;
	int64_t architecture; /* compute capability times ten: 90 for H100 */
	const char *device;   /* the driver's name for it; may be NULL */
};

struct model_facts {
	int64_t hidden_size;
	int64_t query_width; /* attention heads times the size of a head */

	/* The routed experts of a layer, and how many of them a token uses. */
	int64_t experts, experts_per_token;

	bool latent_attention;	/* multi-head latent attention (MLA) */
	bool sparse_attention;	/* an indexer picks the tokens to attend to */
	bool fp8_block_experts; /* the experts are in fp8 with block scales */

	/* The vision tower's width, or 0 if the worker has no tower. */
	int64_t tower_hidden_size;

	/* The tower's num_hidden_layers, or 0 if its config lacks that key. */
	int64_t tower_layers;
};

/* The worker has tensor x ranks x stages GPUs. */
struct layout_facts {
	int64_t tensor;	       /* GPUs that split the layers of one rank */
	int64_t ranks;	       /* copies of attention, under data parallelism */
	int64_t stages;	       /* pipeline stages */
	int64_t expert_groups; /* groups of GPUs that share out the experts */

	/* The ranks exchange tokens with DeepEP's low-latency kernels. */
	bool low_latency_exchange;
};

/* The limits that the user gave. One limit's default may follow the others. */
struct batch_facts {
	int64_t max_batched_tokens, max_sequences;
	int64_t context_length; /* as given, or else the model's own */
	bool chunking_off;	/* chunked prefill was turned off */
};

struct server_facts {
	/* The engine's release. NULL stands for the newest; see version.h. */
	const char *version;

	struct gpu_facts gpu;
	struct model_facts model;
	struct layout_facts layout;
	struct batch_facts given;

	/* The prompt tokens in a full pass, once the limits are settled. */
	int64_t pass_tokens;
};

#endif

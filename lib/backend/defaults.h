/*
 * An engine's defaults are the values that it chooses when a flag is left out.
 * They may depend on its release, the GPU and the model, so they are functions
 * of server facts. Each engine's are in NAME_defaults.c. version.h compares
 * releases.
 *
 * There is one set of defaults. Compile resolves it for each role, whether that
 * comes from YAML or from a launch command:
 *
 *	backend_traits(backend)->defaults->resolve(&facts).block_size
 *
 * Server facts are a struct server_facts: one worker described in plain
 * numbers. A role is one kind of worker in a deployment: aggregated, prefill,
 * decode or encoder. A rank is a group of GPUs with its own batch under
 * attention data parallelism (DP); without DP a worker has one.
 */
#ifndef BACKEND_DEFAULTS_H
#define BACKEND_DEFAULTS_H

#include "backend/backend.h"
#include "backend/graphs.h"
#include "backend/server_facts.h"

enum {
	/* The default of SGLang's --max-prefill-tokens. */
	SGLANG_PREFILL_TOKENS = 16384,

	/* The usual size of SGLang's cache of image embeddings. */
	EMBEDDING_CACHE_MIB = 100,
};

/* How an engine runs speculative decoding. It is all zeros without that. */
struct draft_rules {
	/* As in struct speculation_spec, in pricing/speculation.h. */
	int64_t spare_slots, budget_tokens;

	/*
	 * With a KV cache of 16 bits, attention gives each query head a tile of
	 * this many tokens. It is 0 if the heads of a group share their tiles.
	 */
	int64_t query_tile;

	/*
	 * With an fp8 cache, the GPU waits this long before each pass, the
	 * drafter's too, while the host plans its attention.
	 */
	double fp8_plan_ms;

	/* Without overlap, it waits this long for the host to accept drafts. */
	double serial_accept_ms;

	bool stops_overlap;	/* host_loop is off, unless it is asked for */
	bool stops_mixed_chunk; /* mixed_chunk is off, whatever is asked */
};

/* What a real server chooses for itself. */
struct backend_defaults {
	/* The most tokens in one rank's pass. On SGLang, the chunk size. */
	int64_t max_batched_tokens;

	int64_t max_sequences; /* requests that run at once on one rank */
	int64_t block_size;    /* tokens in one block of KV cache */

	/* The engine takes that block size even if it is given another. */
	bool forces_block_size;

	/*
	 * Its capacity policy admits as many requests as fit now, and pauses
	 * some later, where it would otherwise keep room for whole replies.
	 */
	bool maximizes_utilization;

	bool serial_scheduling;	 /* async_scheduling is off */
	bool skips_prefix_cache; /* prefix_caching is off */

	/* host_loop is off on a worker that caches prefixes. */
	bool prefix_cache_stops_overlap;

	/* The KV cache is in fp8, though the checkpoint does not ask for it. */
	bool fp8_kv_cache;

	/* The model runs in 32 bits, unless it is given another dtype. */
	bool float32;

	/*
	 * Dense fp8 weights with block scales get a weight-only kernel, though
	 * the GPU has fp8 arithmetic.
	 */
	bool unpacks_fp8_blocks;

	/* These four are the defaults of the YAML keys of like names. */
	bool skip_finishing_rows;
	int64_t prefill_decode_interval;
	int64_t embedding_cache_mib;
	bool cuda_ipc;

	/* The API server's time to parse the chat template for each request. */
	double template_ms;

	/* The running requests are counted afresh for each pass. */
	bool recounts_rows;

	/* A pass calls the vision tower once for each request, not for all. */
	bool tower_per_request;

	/* The scheduler copies each image into memory that it allocates. */
	bool clones_images;

	/* Text may pass a prompt that waits for the vision tower's budget. */
	bool passes_stalled_images;

	/* prefill_schedule_interval applies without attention DP too. */
	bool spaces_lone_prefills;

	/*
	 * A pipeline shares its waiting prompt tokens among its stages, down to
	 * passes of this many. It is 0 if each pass spends the whole budget.
	 */
	int64_t pipeline_min_tokens;

	/* A host tier stores prompts, and not replies. */
	bool offloads_prompts_only;

	/* A node's GPUs keep one copy on the host of KV that all of them have.
	 */
	bool shares_host_copy;

	/* A request does not wait for its prefix to be read from storage. */
	bool prefetches_best_effort;

	struct graphs graphs;
	struct draft_rules drafts;
};

struct default_rules {
	/*
	 * Returns the real engine's defaults. It reads facts->given, and none
	 * of the facts that are known only once the settings are settled.
	 */
	struct backend_defaults (*resolve)(const struct server_facts *facts);

	/* Prompts are computed in chunks, whatever the model and the GPU. */
	bool chunked_prefill;

	/*
	 * A request goes to the least loaded of a worker's ranks, and not to
	 * each in turn.
	 */
	bool balances_ranks;

	/* With split workers, the first token arrives with the prompt's KV. */
	bool first_token_from_prefill;

	/*
	 * The engine sizes its graphs and pools by a max_sequences that it is
	 * given, so giving it the default is not the same as leaving it out.
	 */
	bool sizes_by_given_sequences;
};

#endif

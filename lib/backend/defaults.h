/*
 * An engine's defaults are the values that it chooses when a flag is left out.
 * They may depend on its release, the GPU and the model, so they are functions
 * of server facts. Each engine's are in NAME_defaults.c. A default that changed
 * between releases is a table of struct release_row there (see version.h).
 *
 * Compile resolves them once for each role, and once for each server of a
 * launch command:
 *
 *	backend_traits(backend)->defaults->resolve(&facts).block_size
 *
 * Server facts are a struct server_facts: one worker described in plain
 * numbers. A role is one kind of worker in a deployment: aggregated, prefill,
 * decode or encoder. A rank is a group of GPUs with its own batch under
 * attention data parallelism (DP); without DP a worker has one. The memory flag
 * is a fraction such as vLLM's --gpu-memory-utilization. UNSET is -1.
 */
#ifndef BACKEND_DEFAULTS_H
#define BACKEND_DEFAULTS_H

#include "backend/backend.h"
#include "backend/server_facts.h"

enum {
	/*
	 * The default of SGLang's --max-prefill-tokens. aisim also takes it as
	 * the size of a full pass on any engine that does not chunk prompts.
	 */
	SGLANG_PREFILL_TOKENS = 16384
};

/*
 * What a real server chooses for itself. A number is UNSET if it depends on the
 * GPU and the facts name no GPU.
 */
struct backend_defaults {
	/*
	 * The most tokens in one pass, as the engine's flag counts them. On
	 * SGLang this is the chunk size, which the ranks divide among them.
	 */
	int64_t max_batched_tokens;

	int64_t max_sequences; /* requests that run at once on one rank */
	int64_t block_size;    /* tokens in one block of KV cache */
	bool chunked_prefill;

	/* The KV cache is in fp8, though the checkpoint does not ask for it. */
	bool fp8_kv_cache;

	/* Images in an encoder server's batch; UNSET without such a flag. */
	int64_t encoder_batch_size;

	/*
	 * The largest decode batch that is timed as having a CUDA graph. It is
	 * the engine's choice on an 80 GB GPU, whatever the GPU in the facts.
	 */
	int64_t timed_graph_rows;
};

struct default_rules {
	/* Returns the real engine's defaults. Any fact may be unknown. */
	struct backend_defaults (*resolve)(const struct server_facts *facts);

	/*
	 * Returns the default of the engine's memory flag, which memory.h turns
	 * into bytes. The facts must have the GPU, the layout and pass_tokens.
	 */
	double (*memory_fraction)(const struct server_facts *facts);

	/*
	 * The block size of a YAML file that gives none. It is AISimulate's,
	 * and may differ from the real engine's. The YAML's other defaults are
	 * the same for all engines, and are in compile/config.
	 */
	int64_t yaml_block_size;
};

#endif

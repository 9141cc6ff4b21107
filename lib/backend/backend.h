/*
 * A backend is one of the serving engines that aisim predicts. Each is
 * described once, by a struct backend_traits in the file of its name. Code
 * outside this folder tests a trait, and does not ask which backend it has.
 */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include <stdbool.h>

enum backend {
	BACKEND_VLLM,
	BACKEND_SGLANG,
	BACKEND_TRTLLM,
	BACKENDS
};

/* The names that YAML and specs use, indexed by backend and ending in NULL. */
extern const char *const backend_names[];

/* How an engine moves requests, in every release. Replay reads these. */
struct scheduling_traits {
	/*
	 * A decode worker reserves KV for a request before a prefill worker
	 * may start on its prompt.
	 */
	bool reserves_decode_kv_first;

	/*
	 * With overlapped scheduling, the engine plans its next pass right
	 * after it reads a pass's results, and misses a request that arrives at
	 * that same instant.
	 */
	bool plans_before_polling;

	/* A chunk of a prompt may end inside a KV block. */
	bool chunks_end_anywhere;

	/*
	 * Without chunked prefill, a prompt that is longer than the token
	 * budget of a pass still runs, in a pass of its own.
	 */
	bool runs_prompts_over_budget;

	/* max_sequences bounds each pipeline stage's batch, not their sum. */
	bool limits_sequences_per_stage;
};

struct backend_traits {
	struct scheduling_traits scheduling;
};

extern const struct backend_traits sglang_traits, trtllm_traits, vllm_traits;

/* Returns the description of a backend. It never returns NULL. */
const struct backend_traits *backend_traits(enum backend backend);

#endif

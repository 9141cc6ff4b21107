/*
 * This module accounts for the memory of one of a role's GPUs: the weights, the
 * activations, what the engine holds back, and the KV cache that is left. The
 * account sizes the cache in the spec and decides whether the model fits.
 * memory.c makes the account, and memory_report.c puts it in words.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. It is laid out once role_lay_out() has split its model over its
 * GPUs. A spec is the file of plain numbers that aisim-compile writes and the
 * simulator, aisim-replay, runs.
 */
#ifndef COMPILE_ROLE_MEMORY_H
#define COMPILE_ROLE_MEMORY_H

#include "compile/role/role.h"

/*
 * Bytes are those of one GPU. Tokens and requests are those of one rank, the
 * group of GPUs that has one scheduler and one KV cache. The members' names are
 * the keys of the "memory" record.
 */
struct memory {
	const char *role;	  /* the role's name */
	bool fits;		  /* shortfall_bytes is 0 */
	int64_t total_bytes;	  /* all that the GPU has */
	int64_t weights_bytes;	  /* the language model's weights */
	int64_t vision_bytes;	  /* the vision tower and the embedding cache */
	int64_t activation_bytes; /* an estimate, for a full pass */
	int64_t reserved_bytes;	  /* the rest of what the engine holds back */
	int64_t kv_bytes;	  /* 0 if the role does not fit */
	int64_t kv_bytes_per_token;

	/* A request's recurrent state, and its sliding windows when full. */
	int64_t state_bytes_per_request;

	/* The memory that is lacking for a cache of even one block. */
	int64_t shortfall_bytes;

	int64_t kv_tokens; /* what the cache holds, in whole blocks */

	/* Requests of mean length that the cache holds; UNSET for a trace. */
	int64_t max_concurrent_requests;

	/* The engine's memory flag, given or by default; UNSET if not used. */
	double memory_fraction;
};

/*
 * Fills in the account of a role that has been laid out. A role that does not
 * fit is no failure: memory->fits says so. It fails only if the configuration
 * gives a fixed capacity that is out of range.
 */
bool memory_account(struct memory *memory, const struct role *role,
		    struct error *error);

/*
 * Returns the KV cache as replay sees it: one pool of tokens, from which
 * sliding windows and recurrent state also take their share.
 */
struct kv_spec memory_kv_spec(const struct memory *memory,
			      const struct role *role);

/*
 * Sets the error for a role that does not fit, and returns false. The hint
 * names the next tensor-parallel size at which it fits, if there is one.
 */
bool memory_refuse(const struct memory *memory, const struct role *role,
		   struct error *error);

/* Appends the account to `out`, as a table or as one "memory" record. */
void memory_write(struct buffer *out, const struct memory *memory,
		  bool as_table);

#endif

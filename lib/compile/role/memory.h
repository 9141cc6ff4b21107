/* Where one GPU's memory goes, and how much KV that leaves. */
#ifndef COMPILE_ROLE_MEMORY_H
#define COMPILE_ROLE_MEMORY_H

#include "compile/role/role.h"

/* Bytes are one GPU's; tokens and requests are one rank's. */
struct memory {
	const char *role;
	bool fits;
	int64_t total_bytes;
	int64_t weights_bytes;	  /* the language model's */
	int64_t vision_bytes;	  /* the tower and the embedding cache */
	int64_t activation_bytes; /* an estimate */
	int64_t reserved_bytes;	  /* the rest of what the engine holds back */
	int64_t kv_bytes, kv_bytes_per_token;
	int64_t state_bytes_per_request; /* full windows and recurrent state */
	int64_t shortfall_bytes;	 /* until one block fits */
	int64_t kv_tokens;
	int64_t max_concurrent_requests; /* of mean length; UNSET for a trace */
	double memory_fraction;		 /* UNSET for a fixed capacity */
};

/* Fails only if a fixed capacity is out of range. */
bool memory_account(struct memory *memory, const struct role *role,
		    struct error *error);

/* The cache as replay sees it: one pool, windows and state included. */
struct kv_spec memory_kv_spec(const struct memory *memory,
			      const struct role *role);

/* Sets the error for a role that does not fit, with a cure. Returns false. */
bool memory_refuse(const struct memory *memory, const struct role *role,
		   struct error *error);

/* Appends a table, or a JSON line. */
void memory_write(struct buffer *out, const struct memory *memory,
		  bool as_table);

#endif

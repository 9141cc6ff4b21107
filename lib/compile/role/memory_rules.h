/*
 * What each engine holds back from KV, and what its memory fraction is a
 * fraction of.
 */
#ifndef COMPILE_ROLE_MEMORY_RULES_H
#define COMPILE_ROLE_MEMORY_RULES_H

#include "compile/role/role.h"

/* Bytes on one GPU. */
struct footprint {
	int64_t total;
	int64_t loaded; /* weights, tower and embedding cache */
	int64_t activations, nccl, runtime;
};

/* The activations, NCCL and the runtime are AIConfigurator's estimates. */
struct footprint memory_footprint(const struct role *role,
				  int64_t loaded_bytes);

/* The fraction that the engine would choose. */
double memory_default_fraction(const struct role *role);

/* What is left for KV, which may be negative. */
int64_t memory_kv_bytes(enum backend backend, double fraction,
			const struct footprint *footprint);

#endif

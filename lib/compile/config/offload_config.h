/*
 * This header has the YAML keys of KV offload, which enlarges a worker's prefix
 * cache with up to two tiers: the host's RAM, and storage behind that. They
 * keep AISimulate's names, in which storage is "G3" and "gbps" is decimal
 * gigabytes a second.
 *
 * As in config.h, the members are the keys, and one that was not given is UNSET
 * (-1). compile/offload gives those the engine's defaults.
 */
#ifndef COMPILE_CONFIG_OFFLOAD_CONFIG_H
#define COMPILE_CONFIG_OFFLOAD_CONFIG_H

#include "compile/config/config.h"
#include "pricing/offload_spec.h"

/* Who can read what a tier holds. */
enum sharing {
	SHARING_LOCAL,	/* a rank, for the host; a worker, for storage */
	SHARING_CLUSTER /* all the workers */
};

/* The code that keeps vLLM's host tier. */
enum connector {
	CONNECTOR_NATIVE,
	CONNECTOR_LMCACHE
};

struct host_offload_config {
	/* At most one of these three sizes is given. */
	int64_t num_host_blocks;
	double size_gib, ratio;

	int scope; /* an enum sharing */

	/* From the GPU to the host ("device to host"), and back. */
	double d2h_bandwidth_gbps, h2d_bandwidth_gbps;
	double shared_d2h_bandwidth_gbps, shared_h2d_bandwidth_gbps;
	double latency_to_first_byte_ms;

	int write_policy; /* an enum write_policy */
	int connector;	  /* an enum connector */
	int64_t chunk_tokens;
	bool store_outputs;

	/* These two are not keys. */
	bool has_store_outputs; /* the YAML gives store_outputs */
	bool unasked;		/* the engine makes this tier by itself */
};

/* The default cap on a shared store's reads, and on its writes, in GB/s. */
#define SHARED_STORE_GBPS 80

struct g3_offload_config {
	/* Exactly one of these two sizes is given. */
	int64_t num_g3_blocks;
	double size_gib;

	int scope; /* an enum sharing */
	double read_bandwidth_gbps, write_bandwidth_gbps;
	double shared_read_bandwidth_gbps, shared_write_bandwidth_gbps;
	double latency_to_first_byte_ms;
	int prefetch_policy; /* an enum prefetch_policy */
};

/* The field tables of those two structs, and their checks (see field.h). */
extern const struct field host_offload_fields[], g3_offload_fields[];
bool host_offload_check(void *section, const json_t *given,
			struct error *error);
bool g3_offload_check(void *section, const json_t *given, struct error *error);

/*
 * Returns the host tier that the cache asks for, under either of its two keys.
 * It is NULL if there is none, or its size is 0.
 */
const struct host_offload_config *
offload_host(const struct kv_cache_config *cache);

/* Returns the key that the host tier is under, such as "kv_cache.hicache". */
const char *offload_host_key(const struct kv_cache_config *cache);

/* Returns whether a worker with these keys has a prefix cache to enlarge. */
bool kv_cache_reuses(const struct kv_cache_config *cache, enum role_kind role,
		     enum backend backend);

/*
 * Returns false with the error set if a worker's tiers contradict its other
 * keys, or have a key that the backend lacks. The error's key is relative to
 * the worker.
 */
bool offload_check(const struct kv_cache_config *cache, enum role_kind role,
		   enum backend backend, struct error *error);

#endif

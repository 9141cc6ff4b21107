#include "compile/config/offload_config.h"

#include "backend/settings.h"

#define SIZE_GIB_MAX 1e7
#define LINK(owner, member) FIELD(REAL, owner, member), .max = 1e9

const struct field host_offload_fields[] = {
	{ FIELD(REAL, host_offload_config, size_gib), .max = SIZE_GIB_MAX,
	  .help = "Host memory for each GPU; 0 asks for none. vLLM needs a "
		  "size, and the others have a default `ratio`." },
	{ FIELD(INT, host_offload_config, num_host_blocks), .min = 1,
	  .max = KV_TOKENS_MAX,
	  .help = "Blocks for each rank, or in the whole shared pool, in place "
		  "of `size_gib`." },
	{ FIELD(REAL, host_offload_config, ratio), .above_min = true,
	  .max = 1e4,
	  .help = "Tokens for each token of the GPU's cache, in place of "
		  "`size_gib`. Unset, 2 on SGLang and 1 on TensorRT-LLM." },
	{ FIELD(CHOICE, host_offload_config, scope),
	  .choices = (const char *const[]){ "dp_rank_local", "cluster_shared",
					    NULL },
	  .default_text = "dp_rank_local",
	  .help = "A cache for each rank, or one pool that all ranks share." },
	{ LINK(host_offload_config, d2h_bandwidth_gbps),
	  .help = "From each GPU to the host, in decimal GB/s; 0 for no limit. "
		  "Unset, what the GPU's host link gives." },
	{ LINK(host_offload_config, h2d_bandwidth_gbps),
	  .help = "Likewise, from the host to each GPU." },
	{ LINK(host_offload_config, shared_d2h_bandwidth_gbps),
	  .default_text = "0",
	  .help = "A cap on the sum of the ranks' `d2h_bandwidth_gbps` to a "
		  "shared pool; 0 for none." },
	{ LINK(host_offload_config, shared_h2d_bandwidth_gbps),
	  .default_text = "0", .help = "Likewise, from the pool." },
	{ FIELD(REAL, host_offload_config, latency_to_first_byte_ms),
	  .max = 1e9, .default_text = "0", .help = "Added to each copy." },
	{ FIELD(CHOICE, host_offload_config, write_policy),
	  .choices = write_policy_names,
	  .help = "SGLang: a prefix is copied when it is first cached, when a "
		  "second request uses it, or when the GPU evicts it. Unset, "
		  "`write_through`." },
	{ FIELD(CHOICE, host_offload_config, connector),
	  .choices = (const char *const[]){ "native", "lmcache", NULL },
	  .default_text = "native",
	  .help = "vLLM: its own offloading connector, or an LMCache server." },
	{ FIELD(INT, host_offload_config, chunk_tokens), .min = 1,
	  .max = BLOCK_SIZE_MAX,
	  .help = "vLLM: the unit that is stored and matched, in whole blocks. "
		  "Unset, one block, or 256 tokens with LMCache." },
	{ FIELD(BOOL, host_offload_config, store_outputs),
	  .help = "vLLM: replies are stored as well as prompts. Unset, false; "
		  "the other engines always store them." },
	{ .key = NULL },
};

const struct field g3_offload_fields[] = {
	{ FIELD(REAL, g3_offload_config, size_gib), .above_min = true,
	  .max = SIZE_GIB_MAX,
	  .help = "Storage for each worker, or in all if it is shared." },
	{ FIELD(INT, g3_offload_config, num_g3_blocks), .min = 1,
	  .max = KV_TOKENS_MAX, .help = "Blocks, in place of `size_gib`." },
	{ FIELD(CHOICE, g3_offload_config, scope),
	  .choices = (const char *const[]){ "worker_local", "cluster_shared",
					    NULL },
	  .default_text = "worker_local",
	  .help = "Storage for each worker, or one store that all share." },
	{ LINK(g3_offload_config, read_bandwidth_gbps), .default_text = "10",
	  .help = "From storage to each worker, in decimal GB/s; 0 for no "
		  "limit." },
	{ LINK(g3_offload_config, write_bandwidth_gbps), .default_text = "10",
	  .help = "Likewise, to storage." },
	{ LINK(g3_offload_config, shared_read_bandwidth_gbps),
	  .default_text = TEXT_OF(SHARED_STORE_GBPS),
	  .help = "A cap on all reads of a shared store; 0 for none." },
	{ LINK(g3_offload_config, shared_write_bandwidth_gbps),
	  .default_text = TEXT_OF(SHARED_STORE_GBPS),
	  .help = "Likewise, on all writes." },
	{ FIELD(REAL, g3_offload_config, latency_to_first_byte_ms), .max = 1e9,
	  .default_text = "0.1", .help = "Added to each read and write." },
	{ FIELD(CHOICE, g3_offload_config, prefetch_policy),
	  .choices = prefetch_policy_names,
	  .help = "SGLang: how long a request waits for its prefix to be read. "
		  "Unset, `timeout`." },
	{ .key = NULL },
};

bool host_offload_check(void *section, const json_t *given, struct error *error)
{
	struct host_offload_config *host = section;
	int sizes = (host->size_gib != UNSET) + (host->ratio != UNSET) +
		    (host->num_host_blocks != UNSET);

	host->has_store_outputs = json_at(given, "store_outputs");
	if (sizes <= 1)
		return true;
	error_set(error, "has more than one size");
	return error_hint(error,
			  "give one of size_gib, num_host_blocks and ratio");
}

bool g3_offload_check(void *section, const json_t *given, struct error *error)
{
	const struct g3_offload_config *storage = section;

	(void)given;
	if ((storage->size_gib == UNSET) != (storage->num_g3_blocks == UNSET))
		return true;
	error_set(error, "needs exactly one of size_gib and num_g3_blocks");
	return error_hint(error, "for example, {size_gib: 2000}");
}

const struct host_offload_config *
offload_host(const struct kv_cache_config *cache)
{
	const struct host_offload_config *host =
		cache->hicache ? cache->hicache : cache->host_offload;

	return host && host->size_gib != 0 ? host : NULL;
}

const char *offload_host_key(const struct kv_cache_config *cache)
{
	return cache->hicache ? "kv_cache.hicache" : "kv_cache.host_offload";
}

bool kv_cache_reuses(const struct kv_cache_config *cache, enum role_kind role,
		     enum backend backend)
{
	if (role == ROLE_DECODE &&
	    backend_has(backend, SETTING_DECODE_RADIX_CACHE))
		return cache->prefix_caching && cache->decode_radix_cache;
	return cache->prefix_caching;
}

/* Checks the host tier's own keys, and names one relative to the tier. */
static bool check_host(const struct host_offload_config *host,
		       enum backend backend, struct error *error)
{
	const struct backend_traits *traits = backend_traits(backend);

	if (host->size_gib == UNSET && host->num_host_blocks == UNSET &&
	    host->ratio == UNSET && traits->offload.default_ratio == 0) {
		error_set(error, "needs a size, for which %s has no default",
			  traits->title);
		return error_hint(error, "for example, {size_gib: 100}");
	}
	if (host->write_policy != UNSET &&
	    !setting_check(backend, SETTING_HICACHE, "write_policy", error))
		return false;
	if (host->connector != CONNECTOR_NATIVE)
		return setting_check(backend, SETTING_CONNECTOR, "connector",
				     error);
	if (host->chunk_tokens != UNSET)
		return setting_check(backend, SETTING_CONNECTOR, "chunk_tokens",
				     error);
	return !host->has_store_outputs || host->store_outputs ||
	       setting_check(backend, SETTING_CONNECTOR, "store_outputs",
			     error);
}

bool offload_check(const struct kv_cache_config *cache, enum role_kind role,
		   enum backend backend, struct error *error)
{
	const struct host_offload_config *host = offload_host(cache);
	const struct g3_offload_config *storage = cache->g3_offload;
	bool reuses = kv_cache_reuses(cache, role, backend);

	if (cache->hicache && cache->host_offload) {
		error_key(error, "kv_cache.hicache",
			  "is another name for host_offload");
		return error_hint(error, "remove one of the two");
	}
	if (storage && !cache->hicache && !cache->host_offload) {
		error_key(error, "kv_cache.g3_offload",
			  "is read and written through a host tier");
		return error_hint(error, "add host_offload");
	}
	if (host && !reuses &&
	    !backend_traits(backend)->offload.idles_without_reuse) {
		error_key(error, offload_host_key(cache),
			  "enlarges the prefix cache, which is turned off");
		return error_hint(error, "remove it, or set %s to true",
				  cache->prefix_caching ? "decode_radix_cache"
							: "prefix_caching");
	}
	if (host && storage && host->scope > storage->scope) {
		error_key(error, "kv_cache.g3_offload.scope",
			  "is local, behind a host tier that is shared");
		return error_hint(error, "set it to cluster_shared");
	}
	if (host && !check_host(host, backend, error))
		return error_under(error, offload_host_key(cache));
	return !storage || storage->prefetch_policy == UNSET ||
	       setting_check(backend, SETTING_HICACHE,
			     "kv_cache.g3_offload.prefetch_policy", error);
}

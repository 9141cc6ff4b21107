# Ten requests a second for each worker. The caches are small, so that they
# fill and evict however many workers share the requests.
engine:
  model: Qwen/Qwen3-8B
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 8}
      kv_cache: {block_size: 16, capacity: {type: fixed, blocks: 4096}}
traffic:
  source: {type: synthetic, input_tokens: 1024, output_tokens: 128, cached_prefix_tokens: 256}
  load: {type: poisson, requests_per_second: 80}
  stop: {requests: 200000}

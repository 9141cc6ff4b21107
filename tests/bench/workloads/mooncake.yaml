# An hour of Kimi's conversations. The benchmark unpacks the trace beside this file.
engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  backend: sglang
  context_length: 131072
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 8}
      kv_cache: {block_size: 1}
traffic:
  source: {type: trace, format: mooncake, paths: [mooncake.jsonl], block_size: 512}
  load: {type: trace_timestamps}

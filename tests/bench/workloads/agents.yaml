# Coding agents with subagents, 32 tasks at once. The benchmark writes the trace beside this file.
engine:
  model: Qwen/Qwen3-8B
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 2}
      kv_cache: {block_size: 64}
traffic:
  source: {type: trace, format: weka, paths: [weka.jsonl]}
  load: {type: trace_timestamps, agentic_lanes: 32}

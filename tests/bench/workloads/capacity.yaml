# The most traffic like a gateway's that one worker sustains. The row names the log.
engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 1}
traffic:
  source: {type: trace}
  load: {type: capacity}
evaluation:
  sla: {ttft_ms: 2000, itl_ms: 50}

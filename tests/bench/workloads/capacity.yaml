# The most traffic like a gateway's that two workers sustain. The row names the log.
engine:
  model: Qwen/Qwen3-8B
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 2}
traffic:
  source: {type: trace}
  load: {type: capacity}
evaluation:
  sla: {ttft_ms: 500, itl_ms: 30}

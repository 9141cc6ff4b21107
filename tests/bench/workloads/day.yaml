# A day of a million requests, whose peak has ten times the rate of its night.
engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 1}
traffic:
  source: {type: synthetic, input_tokens: 1024, output_tokens: 128}
  load: {schedule: [[0, 2.1], [43200, 21.1], [86400, 2.1]]}
evaluation:
  sla: {ttft_ms: 1000, itl_ms: 50}

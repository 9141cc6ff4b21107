# A search short enough for the peer to finish: layouts and scheduler limits on up to 8 GPUs.
engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  backend: sglang
  mode: aggregated
  context_length: 4096
  workers:
    aggregated:
      parallelism: {preset: default}
traffic:
  source: {type: synthetic, input_tokens: 1024, output_tokens: 128}
  load: {type: concurrency, concurrency: 64}
  stop: {requests: 100}
evaluation:
  sla: {ttft_ms: 1500, itl_ms: 30}
optimization:
  target: throughput_per_gpu
  strict_sla: true
  constraints: {max_candidate_gpus: 8}
optimizer:
  max_trials: 16

# Random candidates of 100 requests each, over backends, modes, layouts, limits and loads.
engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  kv_transfer: {bandwidth_gb_per_second: 50}
traffic:
  source:
    input_tokens: {uniform: [1000, 3000]}
    output_tokens: {lognormal: {mean: 200, std: 80}}
  load: {type: concurrency, concurrency: {choices: [32, 64, 128]}}
  stop: {requests: 100}
evaluation:
  sla: {ttft_ms: 1500, itl_ms: 30}
optimization:
  target: throughput_per_gpu
  strict_sla: true
  constraints: {max_candidate_gpus: 8}
optimizer: {algorithm: random, max_trials: 2000}

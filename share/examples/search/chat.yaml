# Which deployment of Qwen3-32B on up to 8 H200s serves the most tokens for each
# GPU, within the SLA? What is left out is searched: the backend, the mode, each
# role's layout and replicas, and the schedulers' limits.
#
#   aisim-compile chat.yaml | aisim-trace | aisim-replay | aisim-score --save out

engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  kv_transfer: {bandwidth_gb_per_second: 50}

traffic:
  source:
    input_tokens: {uniform: [1000, 3000]}
    output_tokens: {lognormal: {mean: 200, std: 80}}
  load: {type: concurrency, concurrency: {choices: [32, 64, 128]}}
  stop: {requests_per_load_unit: 4}

evaluation:
  sla: {ttft_ms: 1500, itl_ms: 30}

optimization:
  target: throughput_per_gpu
  strict_sla: true
  constraints: {max_candidate_gpus: 8}

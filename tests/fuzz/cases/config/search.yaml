engine:
  model: Qwen/Qwen3-0.6B
  hardware: h200_sxm
  mode: disaggregated
  workers:
    prefill: &worker
      parallelism: {preset: false, replicas: {range: {min: 1, max: 2, step: 1}}, tensor: 1}
      scheduler: {max_batched_tokens: 4096, max_sequences: 8}
      timing: {type: fixed, prefill_ms: 20, decode_ms: 5}
    decode:
      <<: *worker
      scheduler: {max_batched_tokens: 4096, max_sequences: {choices: [8, 32]}}
traffic:
  source: {input_tokens: 512, output_tokens: 64}
  load: {type: poisson, requests_per_second: 4}
  stop: {requests: 20}
evaluation: {sla: {ttft_ms: 500, itl_ms: 50}, cost: {gpu_hour: 2}}
optimization: {target: goodput_per_gpu, constraints: {max_candidate_gpus: 4}}
optimizer: {max_trials: 3}

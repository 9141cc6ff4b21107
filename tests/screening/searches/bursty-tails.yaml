# Bursts of long-tailed prompts, where the mean request says little.
engine:
  model: Qwen/Qwen3-14B
  hardware: h100_sxm
  context_length: 32768
  workers:
    aggregated: {scheduler: {max_batched_tokens: 8192, max_sequences: 256}}
    prefill: {parallelism: {tensor: 1}, scheduler: {max_batched_tokens: 8192, max_sequences: 4}}
    decode: {parallelism: {tensor: 1}, scheduler: {max_sequences: 256}}
traffic:
  source: {input_tokens: {lognormal: {mean: 2500, std: 3000}}, output_tokens: {lognormal: {mean: 60, std: 60}}}
  load: {type: poisson, requests_per_second: 10, burstiness: 0.2}
  stop: {requests: 500}
evaluation: {sla: {ttft_ms: 1500, itl_ms: 30, attainment: 0.9}}
router: {policy: {choices: [round_robin, least_loaded]}}
optimizer: {max_trials: 3}
optimization: {target: min_gpus, constraints: {max_candidate_gpus: 7}}

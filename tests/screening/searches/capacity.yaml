# The most good tokens for each GPU, at each candidate's own highest rate.
engine:
  model: Qwen/Qwen3-14B
  hardware: {choices: [h100_sxm, h200_sxm]}
  mode: aggregated
  workers: {aggregated: {scheduler: {max_batched_tokens: 8192, max_sequences: 256}}}
traffic:
  source: {input_tokens: {uniform: [1000, 3000]}, output_tokens: 20}
  load: {type: capacity}
  stop: {requests: 500}
evaluation: {sla: {ttft_ms: 600, itl_ms: 40, attainment: 0.9}}
router: {policy: least_loaded}
optimizer: {max_trials: 3}
optimization: {target: goodput_per_gpu, constraints: {max_candidate_gpus: 2}}

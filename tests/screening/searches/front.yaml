# The front of tokens for each GPU against tokens for each user.
engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  mode: aggregated
  workers: {aggregated: {scheduler: {max_batched_tokens: 8192, max_sequences: 256}}}
traffic:
  source: {input_tokens: {uniform: [500, 1500]}, output_tokens: {uniform: [50, 150]}}
  load: {type: concurrency, concurrency: {choices: [2, 8, 32, 128]}}
  stop: {requests_per_load_unit: 3}
optimization: {target: pareto, constraints: {max_candidate_gpus: 8}}

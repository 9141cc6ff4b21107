# The layouts of a mixture of experts, by latency.
engine:
  model: Qwen/Qwen3-30B-A3B
  hardware: h100_sxm
  mode: aggregated
  workers: {aggregated: {scheduler: {max_sequences: 256}}}
traffic:
  source: {input_tokens: 4000, output_tokens: 100}
  load: {type: concurrency, concurrency: 48}
  stop: {requests_per_load_unit: 2}
optimization: {target: e2e_latency, constraints: {max_candidate_gpus: 8}}

# The layouts of a mixture of experts, by latency.
engine: {model: Qwen/Qwen3-30B-A3B, hardware: h100_sxm, mode: aggregated}
traffic:
  source: {input_tokens: 4000, output_tokens: 200}
  load: {type: concurrency, concurrency: {choices: [16, 64, 128]}}
  stop: {requests_per_load_unit: 2}
optimization: {target: e2e_latency, constraints: {max_candidate_gpus: 8}}

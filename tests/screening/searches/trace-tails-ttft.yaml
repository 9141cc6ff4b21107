# The quickest first token when a few prompts are fifty times the rest.
engine:
  model: meta-llama/Llama-3.1-8B-Instruct
  hardware: h100_sxm
  mode: aggregated
  workers: {aggregated: {scheduler: {max_batched_tokens: {choices: [2048, 8192, 32768]}, max_sequences: 256}}}
traffic:
  source: {type: trace, format: jsonl, paths: [tails.jsonl]}
  load: {type: trace_timestamps, speedup: 2}
optimization: {target: ttft, constraints: {max_candidate_gpus: 8}}

# A trace's requests from a closed loop, with every scheduler limit searched.
engine: {model: Qwen/Qwen3-32B, hardware: h100_sxm, mode: aggregated}
traffic:
  source: {type: trace, format: jsonl, paths: [prefixes.jsonl], window: [0, 25]}
  load: {type: concurrency, concurrency: 48}
optimization: {target: throughput, constraints: {max_candidate_gpus: 6}}

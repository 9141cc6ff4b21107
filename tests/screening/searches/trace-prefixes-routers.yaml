# Questions about shared documents, more than one worker's cache holds.
engine:
  model: Qwen/Qwen3-32B
  hardware: {choices: [h100_sxm, h200_sxm]}
  mode: aggregated
  workers: {aggregated: {scheduler: {max_sequences: 256}}}
traffic:
  source: {type: trace, format: jsonl, paths: [prefixes.jsonl]}
  load: {type: trace_timestamps}
evaluation: {sla: {ttft_ms: 1500, itl_ms: 60, attainment: 0.9}, cost: {gpu_hour: {h100_sxm: 2.5, h200_sxm: 3.2}}}
optimization: {target: cost, constraints: {max_candidate_gpus: 8}}

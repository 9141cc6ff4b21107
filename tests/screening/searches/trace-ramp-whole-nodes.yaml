# A load that peaks late, on GPUs that are rented by the node.
engine:
  model: Qwen/Qwen3-32B
  hardware: {choices: [h100_sxm, gb200]}
  backend: sglang
  mode: aggregated
  workers: {aggregated: {scheduler: {max_sequences: 256}}}
traffic:
  source: {type: trace, format: jsonl, paths: [ramp.jsonl]}
  load: {type: trace_timestamps, speedup: 3}
evaluation: {sla: {ttft_ms: 800, itl_ms: 40, attainment: 0.95}, cost: {gpu_hour: {h100_sxm: 2.5, gb200: 5.5}}}
optimization: {target: cost, constraints: {max_candidate_gpus: 16, whole_nodes: true}}

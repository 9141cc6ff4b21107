# Requests with up to eight images, by the speed of their streams.
engine:
  model: Qwen/Qwen3-VL-8B-Instruct
  hardware: h100_sxm
  workers:
    aggregated: {scheduler: {max_sequences: 256}}
    encoder: {replicas: {choices: [0, 1, 2, 3]}}
traffic:
  source: {type: trace, format: jsonl, paths: [images.jsonl], images: {width: 768, height: 768}}
  load: {type: trace_timestamps}
evaluation: {sla: {ttft_ms: 1500, attainment: 0.9}}
optimization: {target: throughput_per_user, constraints: {max_candidate_gpus: 6}}

# A few images that come again and again, in bursts.
engine:
  model: Qwen/Qwen3-VL-8B-Instruct
  hardware: h100_sxm
  mode: aggregated
  workers: {aggregated: {scheduler: {max_batched_tokens: {choices: [8192, 16384]}, max_sequences: 256}}}
traffic:
  source: {input_tokens: 100, output_tokens: 30, images: {width: 1024, height: 1024, count: 4, identity: {pool: 24}}}
  load: {type: poisson, requests_per_second: 16, burstiness: 0.5}
  stop: {requests: 400}
evaluation: {sla: {ttft_ms: 1000, itl_ms: 40, attainment: 0.9}}
optimizer: {max_trials: 3}
optimization: {target: min_gpus, constraints: {max_candidate_gpus: 8}}

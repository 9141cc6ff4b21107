# The cheapest token, with the rate of a bursty load searched.
engine:
  model: Qwen/Qwen3-8B
  hardware: {choices: [h100_sxm, l40s]}
  backend: vllm
  mode: aggregated
  workers: {aggregated: {scheduler: {max_batched_tokens: 8192, max_sequences: 256}}}
traffic:
  source: {input_tokens: {lognormal: {mean: 1200, std: 800}}, output_tokens: 30}
  load: {type: poisson, requests_per_second: {range: {min: 4, max: 64, scale: log}}, burstiness: 0.5}
  stop: {requests: 400}
evaluation: {sla: {ttft_ms: 800, itl_ms: 60, attainment: 0.9}, cost: {gpu_hour: {h100_sxm: 3, l40s: 0.9}}}
router: {policy: least_loaded}
optimization: {target: cost_per_token, constraints: {max_candidate_gpus: 2}}

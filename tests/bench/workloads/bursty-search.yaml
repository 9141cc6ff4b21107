# The fewest of 32 GPUs for bursts of long-tailed requests, with everything else searched.
engine: {model: Qwen/Qwen3-14B, hardware: h100_sxm, context_length: 32768, kv_transfer: {bandwidth_gb_per_second: 50}}
traffic:
  source: {input_tokens: {lognormal: {mean: 3000, std: 4000}}, output_tokens: {lognormal: {mean: 300, std: 300}}}
  load: {type: poisson, requests_per_second: 20, burstiness: 0.2}
  stop: {requests: 4000}
evaluation: {sla: {ttft_ms: 1500, itl_ms: 30, attainment: 0.95}}
optimization: {target: min_gpus, constraints: {max_candidate_gpus: 32}}

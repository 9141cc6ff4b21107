# Three GPUs and three backends under an open load, by price.
engine:
  model: meta-llama/Llama-3.1-8B-Instruct
  hardware: {choices: [h100_sxm, l40s, a100_sxm]}
  mode: aggregated
  backend: {choices: [vllm, sglang, trtllm]}
  workers: {aggregated: {scheduler: {max_batched_tokens: 8192, max_sequences: 256}}}
traffic:
  source: {input_tokens: {uniform: [500, 2500]}, output_tokens: {uniform: [20, 60]}}
  load: {type: poisson, requests_per_second: 30}
  stop: {requests: 300}
evaluation: {sla: {ttft_ms: 300, itl_ms: 25}, cost: {gpu_hour: {h100_sxm: 3, l40s: 1.1, a100_sxm: 1.7}}}
optimization: {target: cost, constraints: {max_candidate_gpus: 6, min_goodput_rps: 24}}

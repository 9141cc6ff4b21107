# Two prefill and four decode workers under Poisson load.
engine:
  model: Qwen/Qwen3-8B
  hardware: h200_sxm
  backend: sglang
  mode: disaggregated
  kv_transfer: {bandwidth_gb_per_second: 50}
  workers:
    prefill:
      parallelism: {tensor: 1, replicas: 2}
    decode:
      parallelism: {tensor: 1, replicas: 4}
traffic:
  source: {type: synthetic, input_tokens: 1024, output_tokens: 128}
  load: {type: poisson, requests_per_second: 40}
  stop: {requests: 50000}

# Qwen3-32B with prefill and decode on workers of their own, so that no prompt
# stalls a reply. Each role has its own GPU and layout.

engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  backend: sglang
  mode: disaggregated
  kv_transfer:
    bandwidth_gb_per_second: 50 # a 400 Gb/s link for each GPU
  workers:
    prefill:
      hardware: b200_sxm
      parallelism: {replicas: 2}
    decode:
      parallelism: {tensor: 2}

router: {policy: least_loaded}

traffic:
  source: {input_tokens: 4000, output_tokens: 300}
  load: {type: poisson, requests_per_second: 6}
  stop: {requests: 400}

# 200 workers of each role, whose links carry less KV than the load sends.
engine:
  model: Qwen/Qwen3-8B
  hardware: h100_sxm
  backend: sglang
  mode: disaggregated
  kv_transfer: {bandwidth_gb_per_second: 1}
  workers:
    prefill: {parallelism: {replicas: 200}, scheduler: {max_sequences: 8}}
    decode: {parallelism: {replicas: 200}}
router: {policy: least_loaded}
traffic:
  source: {input_tokens: {uniform: [500, 1500]}, output_tokens: 20}
  load: {type: poisson, requests_per_second: 1200}
  stop: {requests: 4000}

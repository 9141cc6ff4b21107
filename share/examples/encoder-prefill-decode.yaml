# Three pools for Qwen3-VL-8B on vLLM: encoders, prefill workers and decode
# workers. The encoders are analytical, so the report has only means.

engine:
  model: Qwen/Qwen3-VL-8B-Instruct
  hardware: h200_sxm
  backend: vllm
  mode: disaggregated
  kv_transfer: {bandwidth_gb_per_second: 50}
  workers:
    encoder: {mode: analytical, batch_size: 2}
    prefill: {}
    decode: {}

traffic:
  source:
    input_tokens: 256
    output_tokens: 200
    images: {width: 1024, height: 1024}
  load: {type: concurrency, concurrency: 32}
  stop: {requests: 320}

# Qwen3-VL-8B with its vision tower on two cheaper GPUs. The worker gets
# embeddings, and spends its time on the language model alone.

engine:
  model: Qwen/Qwen3-VL-8B-Instruct
  hardware: h200_sxm
  backend: sglang
  workers:
    encoder:
      hardware: l40s
      replicas: 2
      # CPU time for each image. The figure is only plausible.
      frontend: {stages: [{service_ms: 20}]}
      transfer: {bandwidth_gb_per_second: 12}
    aggregated: {}

traffic:
  source:
    input_tokens: 128
    output_tokens: 128
    images:
      mix:
        - {width: 1024, height: 768, weight: 3}
        - {width: 512, height: 512, count: 4} # split between the servers
        - {count: 0} # text passes the pool by
  load: {type: poisson, requests_per_second: 10}
  stop: {requests: 300}

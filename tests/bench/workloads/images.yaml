# closed-loop.yaml with an image for 768 of its 1,024 tokens, behind frontend stages.
engine:
  model: Qwen/Qwen3-VL-8B-Instruct
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 1}
      frontend:
        stages:
          - {workers: 4, service_ms: 45, concurrency_scale: [1, 1.1, 1.2, 1.3]}
          - {service_ms: 4}
          - {service_ms: 2}
traffic:
  source:
    type: synthetic
    input_tokens: 256
    output_tokens: 128
    images: {width: 1024, height: 768}
  load: {type: concurrency, concurrency: 64}
  stop: {requests: 100000}

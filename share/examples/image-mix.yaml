# Bursts of mixed traffic: text, screenshots and sets of photographs, some of
# which come again. Each of the two GPUs has a whole vision tower.

engine:
  model: Qwen/Qwen3-VL-32B-Instruct
  hardware: b200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 2}
      vision: {encoder_parallel: dp, cache_mib: 2048}
      frontend:
        stages:
          - {workers: 8, service_ms: 90}

traffic:
  source:
    input_tokens: {uniform: [50, 400]}
    output_tokens: 200
    images:
      mix:
        - {count: 0, weight: 5}
        - {width: 1920, height: 1080, weight: 3}
        - {width: 4032, height: 3024, count: 4, weight: 1}
      identity: {pool: 50}
      max_pixels: 1310720 # larger images are shrunk to 1,280 tokens
  load: {type: poisson, requests_per_second: 10, burstiness: 0.5}
  stop: {requests: 500}

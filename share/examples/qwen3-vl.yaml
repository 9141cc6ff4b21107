# Qwen3-VL-8B on one H200, answering questions about one photograph each.
#
#   aisim-compile qwen3-vl.yaml | aisim-trace | aisim-replay | aisim-score

engine:
  model: Qwen/Qwen3-VL-8B-Instruct
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 1}
      # CPU time before the scheduler. These figures are only plausible:
      # put those of your own host here.
      frontend:
        stages:
          # Decode and resize the image. Four at once take 1.3 times as long.
          - {workers: 4, service_ms: 45, concurrency_scale: [1, 1.1, 1.2, 1.3]}
          - {service_ms: 4} # send it to the scheduler
          - {service_ms: 2} # receive it there

traffic:
  source:
    input_tokens: 128 # the image adds 768
    output_tokens: 128
    images: {width: 1024, height: 768}
  load: {type: poisson, requests_per_second: 8}
  stop: {requests: 200}

evaluation:
  sla: {ttft_ms: 350, itl_ms: 12}

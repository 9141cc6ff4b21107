# Images, with and without an encoder pool, by goodput for each GPU.
engine:
  model: Qwen/Qwen3-VL-8B-Instruct
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated: {scheduler: {max_batched_tokens: 8192, max_sequences: 256}}
    encoder: {transfer: {bandwidth_gb_per_second: 25}, replicas: {choices: [0, 1, 2, 3]}, batch_size: {choices: [1, 8]}}
traffic:
  source: {input_tokens: 200, output_tokens: 100, images: {width: 1024, height: 1024, count: 2}}
  load: {type: concurrency, concurrency: {choices: [8, 16, 32, 64]}}
  stop: {requests: 128}
evaluation: {sla: {ttft_ms: 500, itl_ms: 20}}
optimization: {target: goodput_per_gpu, constraints: {max_candidate_gpus: 6}}

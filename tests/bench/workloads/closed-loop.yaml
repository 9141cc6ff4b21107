# One worker, kept busy by 64 clients.
engine:
  model: Qwen/Qwen3-8B
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 1}
traffic:
  source: {type: synthetic, input_tokens: 1024, output_tokens: 128}
  load: {type: concurrency, concurrency: 64}
  stop: {requests: 100000}

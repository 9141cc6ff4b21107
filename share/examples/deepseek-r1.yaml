# DeepSeek-R1 on one node: attention by rank, and whole experts on each GPU.
engine:
  model: deepseek-ai/DeepSeek-R1
  hardware: b200_sxm
  backend: sglang
  kvcache_quant_mode: fp8
  workers:
    aggregated:
      parallelism: {attention_data: 8, moe_expert: 8}
traffic:
  source: {input_tokens: 1024, output_tokens: 1024}
  load: {type: concurrency, concurrency: 256}
  stop: {requests: 1024}

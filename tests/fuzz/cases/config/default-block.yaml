# This budget of tokens is below the engine's own block size.
engine:
  model: Qwen/Qwen3-8B
  backend: trtllm
  hardware: b200_sxm
  enable_chunked_prefill: true
  workers: {aggregated: {scheduler: {max_batched_tokens: 2}}}

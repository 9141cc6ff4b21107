# Llama-3.1-8B on vLLM: one GPU, an open load, and prompts that share a system
# prompt. Decodes and chunks of prompts share each pass's budget of tokens.

engine:
  model: meta-llama/Llama-3.1-8B
  hardware: h100_sxm
  backend: vllm
  # The API server's time to tokenize. These figures are only plausible.
  tokenization: {base_ms: 0.5, per_input_token_us: 1.5}
  workers:
    aggregated:
      scheduler: {max_batched_tokens: 2048, max_sequences: 256}

traffic:
  source:
    input_tokens: {uniform: [1000, 3000]}
    output_tokens: {lognormal: {mean: 200, std: 100}}
    cached_prefix_tokens: 512
  load: {type: poisson, requests_per_second: 8}
  stop: {requests: 400}

# closed-loop.yaml with three drafts from the prompt's n-grams, which both tools take on vLLM.
engine:
  model: Qwen/Qwen3-8B
  hardware: h200_sxm
  backend: vllm
  speculation: {kind: ngram, num_speculative_tokens: 3, acceptance_rates: [0.8, 0.7, 0.6]}
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 1}
traffic:
  source: {type: synthetic, input_tokens: 1024, output_tokens: 128}
  load: {type: concurrency, concurrency: 64}
  stop: {requests: 100000}

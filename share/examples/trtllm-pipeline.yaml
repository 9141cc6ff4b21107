# Llama-3.1-70B on TensorRT-LLM, in two pipeline stages of two H100s each. A pass
# crosses both stages, so two are in flight at a time.

engine:
  model: meta-llama/Llama-3.1-70B
  hardware: h100_sxm
  backend: trtllm
  workers:
    aggregated:
      parallelism: {tensor: 2, pipeline: 2}
      scheduler: {max_sequences: 32} # in each pass

traffic:
  source: {input_tokens: 2048, output_tokens: 256}
  load: {type: concurrency, concurrency: 64}
  stop: {requests: 320}

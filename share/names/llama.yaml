# Published models that have the shape of a file in share/models: see docs/reference/names.md.
meta-llama/Llama-3.1-405B-Instruct: meta-llama/Llama-3.1-405B
meta-llama/Meta-Llama-3.1-405B: meta-llama/Llama-3.1-405B
meta-llama/Meta-Llama-3.1-405B-Instruct: meta-llama/Llama-3.1-405B
meta-llama/Llama-3.1-70B-Instruct: meta-llama/Llama-3.1-70B
meta-llama/Meta-Llama-3.1-70B: meta-llama/Llama-3.1-70B
meta-llama/Meta-Llama-3.1-70B-Instruct: meta-llama/Llama-3.1-70B
meta-llama/Llama-3.1-8B-Instruct: meta-llama/Llama-3.1-8B
meta-llama/Meta-Llama-3.1-8B: meta-llama/Llama-3.1-8B
meta-llama/Meta-Llama-3.1-8B-Instruct: meta-llama/Llama-3.1-8B
meta-llama/Llama-3.2-1B-Instruct: meta-llama/Llama-3.2-1B
meta-llama/Llama-3.2-3B-Instruct: meta-llama/Llama-3.2-3B
meta-llama/Llama-4-Maverick-17B-128E: meta-llama/Llama-4-Maverick-17B-128E-Instruct
meta-llama/Llama-4-Scout-17B-16E: meta-llama/Llama-4-Scout-17B-16E-Instruct
meta-llama/Meta-Llama-3-8B: {like: meta-llama/Llama-3.1-8B, max_position_embeddings: 8192}
meta-llama/Meta-Llama-3-8B-Instruct:
  {like: meta-llama/Llama-3.1-8B, max_position_embeddings: 8192}
meta-llama/Meta-Llama-3-70B: {like: meta-llama/Llama-3.1-70B, max_position_embeddings: 8192}
meta-llama/Meta-Llama-3-70B-Instruct:
  {like: meta-llama/Llama-3.1-70B, max_position_embeddings: 8192}
codellama/CodeLlama-7b-hf:
  like: meta-llama/Llama-2-7b-hf
  vocab_size: 32016
  max_position_embeddings: 16384
codellama/CodeLlama-13b-hf:
  like: meta-llama/Llama-2-13b-hf
  vocab_size: 32016
  max_position_embeddings: 16384
codellama/CodeLlama-70b-hf:
  like: meta-llama/Llama-2-70b-hf
  vocab_size: 32016
  max_position_embeddings: 16384
nvidia/Llama-3.1-70B-Instruct-FP8: meta-llama/Llama-3.1-70B
nvidia/Llama-3.3-70B-Instruct-FP8: meta-llama/Llama-3.3-70B-Instruct
meta-llama/Llama-3.1-405B-Instruct-FP8:
  like: meta-llama/Llama-3.1-405B
  quantization_config:
    quant_method: fbgemm_fp8
    modules_to_not_convert: [self_attn, layers.0, layers.125]
meta-llama/Llama-3.1-405B-FP8: meta-llama/Llama-3.1-405B-Instruct-FP8

# A fine-tune, which is assumed to keep the shape of its base.
meta-llama/Llama-Guard-3-8B: meta-llama/Llama-3.1-8B

# Published models that have the shape of a file in share/models: see docs/reference/names.md.
moonshotai/Kimi-K2-Instruct-0905:
  {like: moonshotai/Kimi-K2-Instruct, max_position_embeddings: 262144}
moonshotai/Kimi-K2-Thinking:
  like: moonshotai/Kimi-K2-Instruct-0905
  quantization_config:
    quant_method: compressed-tensors
    config_groups:
      experts: {targets: [experts], weights: {num_bits: 4, type: int, group_size: 32}}
moonshotai/Kimi-K2.6: moonshotai/Kimi-K2.5
moonshotai/Kimi-K2.7-Code: moonshotai/Kimi-K2.5
nvidia/Kimi-K2-Thinking-NVFP4:
  like: moonshotai/Kimi-K2-Instruct-0905
  quantization_config: {quant_algo: NVFP4, kv_cache_quant_algo: FP8, exclude_modules: [self_attn]}
nvidia/Kimi-K2.5-NVFP4:
  like: moonshotai/Kimi-K2.5
  quantization_config: {quant_algo: NVFP4, kv_cache_quant_algo: FP8, exclude_modules: [self_attn]}
nvidia/Kimi-K2.6-NVFP4:
  like: moonshotai/Kimi-K2.5
  quantization_config:
    quant_algo: NVFP4
    kv_cache_quant_algo: FP8
    exclude_modules: [self_attn, shared_experts, layers.0]
nvidia/Kimi-K2.7-Code-NVFP4:
  like: moonshotai/Kimi-K2.5
  quantization_config:
    quant_algo: NVFP4
    kv_cache_quant_algo: FP8
    exclude_modules: [self_attn, shared_experts, layers.0]

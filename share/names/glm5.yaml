# Published models that have the shape of a file in share/models: see docs/reference/names.md.
zai-org/GLM-5.1: zai-org/GLM-5
zai-org/GLM-5.2:
  like: zai-org/GLM-5
  max_position_embeddings: 1048576
  index_topk_freq: 4
  index_skip_topk_offset: 3
zai-org/GLM-5-FP8: zai-org/GLM-5
zai-org/GLM-5.1-FP8: zai-org/GLM-5.1
zai-org/GLM-5.2-FP8: zai-org/GLM-5.2
nvidia/GLM-5-NVFP4: zai-org/GLM-5
nvidia/GLM-5.1-NVFP4:
  like: zai-org/GLM-5.1
  quantization_config:
    quant_algo: NVFP4
    kv_cache_quant_algo: FP8
    exclude_modules: [self_attn, shared_experts, layers.0, layers.1, layers.2]
nvidia/GLM-5.2-NVFP4:
  like: zai-org/GLM-5.2
  quantization_config:
    quant_algo: NVFP4
    kv_cache_quant_algo: FP8
    exclude_modules: [self_attn, shared_experts, layers.0, layers.1, layers.2]

# Published models that have the shape of a file in share/models: see docs/reference/names.md.
nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-NVFP4:
  like: nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16
  quantization_config:
    quant_algo: NVFP4
    kv_cache_quant_algo: FP8
    # Attention, and the Mamba layer before each attention layer.
    exclude_modules: [q_proj, k_proj, v_proj, o_proj,
                      layers.4, layers.11, layers.18, layers.25, layers.32, layers.41]

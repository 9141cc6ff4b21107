# Published models that have the shape of a file in share/models: see docs/reference/names.md.
Qwen/Qwen2.5-0.5B: Qwen/Qwen2.5-0.5B-Instruct
Qwen/Qwen2.5-3B: Qwen/Qwen2.5-3B-Instruct
Qwen/Qwen3-VL-235B-A22B-Thinking: Qwen/Qwen3-VL-235B-A22B-Instruct
Qwen/Qwen3-VL-2B-Thinking: Qwen/Qwen3-VL-2B-Instruct
Qwen/Qwen3-VL-30B-A3B-Thinking: Qwen/Qwen3-VL-30B-A3B-Instruct
Qwen/Qwen3-VL-32B-Thinking: Qwen/Qwen3-VL-32B-Instruct
Qwen/Qwen3-VL-4B-Thinking: Qwen/Qwen3-VL-4B-Instruct
Qwen/Qwen3-VL-8B-Thinking: Qwen/Qwen3-VL-8B-Instruct
Qwen/Qwen2-0.5B: {like: Qwen/Qwen2.5-0.5B-Instruct, max_position_embeddings: 131072}
Qwen/Qwen2-0.5B-Instruct: Qwen/Qwen2.5-0.5B-Instruct
Qwen/Qwen2-1.5B: {like: Qwen/Qwen2.5-1.5B-Instruct, max_position_embeddings: 131072}
Qwen/Qwen2-1.5B-Instruct: Qwen/Qwen2.5-1.5B-Instruct
Qwen/Qwen2-7B: {like: Qwen/Qwen2.5-7B-Instruct, max_position_embeddings: 131072}
Qwen/Qwen2-7B-Instruct: Qwen/Qwen2.5-7B-Instruct
Qwen/Qwen2-72B: {like: Qwen/Qwen2.5-72B-Instruct, max_position_embeddings: 131072}
Qwen/Qwen2-72B-Instruct: Qwen/Qwen2.5-72B-Instruct
Qwen/Qwen2.5-Coder-0.5B-Instruct: Qwen/Qwen2.5-0.5B-Instruct
Qwen/Qwen2.5-Coder-1.5B-Instruct: Qwen/Qwen2.5-1.5B-Instruct
Qwen/Qwen2.5-Coder-3B-Instruct: Qwen/Qwen2.5-3B-Instruct
Qwen/Qwen2.5-Coder-7B-Instruct: Qwen/Qwen2.5-7B-Instruct
Qwen/Qwen2.5-Coder-14B-Instruct: Qwen/Qwen2.5-14B-Instruct
Qwen/Qwen2.5-Coder-32B-Instruct: Qwen/Qwen2.5-32B-Instruct
Qwen/Qwen2.5-Math-1.5B-Instruct: {like: Qwen/Qwen2.5-1.5B, max_position_embeddings: 4096}
Qwen/Qwen2.5-Math-7B-Instruct: {like: Qwen/Qwen2.5-7B, max_position_embeddings: 4096}
Qwen/Qwen2.5-Math-72B-Instruct: {like: Qwen/Qwen2.5-72B, max_position_embeddings: 4096}
Qwen/QwQ-32B: {like: Qwen/Qwen2.5-32B, max_position_embeddings: 40960}
Qwen/QwQ-32B-Preview: {like: Qwen/Qwen2.5-32B, max_position_embeddings: 32768}
Qwen/Qwen3-0.6B-Base: {like: Qwen/Qwen3-0.6B, max_position_embeddings: 32768}
Qwen/Qwen3-1.7B-Base: {like: Qwen/Qwen3-1.7B, max_position_embeddings: 32768}
Qwen/Qwen3-4B-Base: {like: Qwen/Qwen3-4B, max_position_embeddings: 32768}
Qwen/Qwen3-8B-Base: {like: Qwen/Qwen3-8B, max_position_embeddings: 32768}
Qwen/Qwen3-14B-Base: {like: Qwen/Qwen3-14B, max_position_embeddings: 32768}
Qwen/Qwen3-30B-A3B-Base: {like: Qwen/Qwen3-30B-A3B, max_position_embeddings: 32768}
Qwen/Qwen3-4B-Instruct-2507: {like: Qwen/Qwen3-4B, max_position_embeddings: 262144}
Qwen/Qwen3-4B-Thinking-2507: {like: Qwen/Qwen3-4B, max_position_embeddings: 262144}
Qwen/Qwen3-30B-A3B-Instruct-2507: {like: Qwen/Qwen3-30B-A3B, max_position_embeddings: 262144}
Qwen/Qwen3-30B-A3B-Thinking-2507: {like: Qwen/Qwen3-30B-A3B, max_position_embeddings: 262144}
Qwen/Qwen3-235B-A22B-Instruct-2507: {like: Qwen/Qwen3-235B-A22B, max_position_embeddings: 262144}
Qwen/Qwen3-235B-A22B-Thinking-2507: {like: Qwen/Qwen3-235B-A22B, max_position_embeddings: 262144}
Qwen/Qwen3-Coder-30B-A3B-Instruct: {like: Qwen/Qwen3-30B-A3B, max_position_embeddings: 262144}
Qwen/Qwen3.6-27B: Qwen/Qwen3.5-27B
Qwen/Qwen3.8-27B: Qwen/Qwen3.5-27B
Qwen/Qwen3.6-35B-A3B: Qwen/Qwen3.5-35B-A3B
Qwen/Qwen3-32B-FP8:
  like: Qwen/Qwen3-32B
  quantization_config: &blocks {quant_method: fp8, weight_block_size: [128, 128]}
Qwen/Qwen3-30B-A3B-FP8: {like: Qwen/Qwen3-30B-A3B, quantization_config: *blocks}
Qwen/Qwen3-235B-A22B-FP8: {like: Qwen/Qwen3-235B-A22B, quantization_config: *blocks}
Qwen/Qwen3.5-397B-A17B-FP8: Qwen/Qwen3.5-397B-A17B
Qwen/Qwen3-32B-FP8-Static-PerTensor:
  like: Qwen/Qwen3-32B
  quantization_config: {quant_algo: FP8, kv_cache_quant_algo: FP8}
nvidia/Qwen3-235B-A22B-NVFP4: Qwen/Qwen3-235B-A22B
nvidia/Qwen3.5-122B-A10B-NVFP4: Qwen/Qwen3.5-122B-A10B
nvidia/Qwen3.5-397B-A17B-NVFP4: Qwen/Qwen3.5-397B-A17B
nvidia/Qwen3-235B-A22B-FP4: Qwen/Qwen3-235B-A22B
nvidia/Qwen3.6-27B-NVFP4:
  like: Qwen/Qwen3.5-27B
  quantization_config: &mixed
    quant_algo: MIXED_PRECISION
    kv_cache_quant_algo: FP8
    quantized_layers:
      self_attn: {quant_algo: FP8}
      linear_attn: {quant_algo: FP8}
      mlp: {quant_algo: W4A16_NVFP4}
      lm_head: {quant_algo: W4A16_NVFP4}
nvidia/Qwen3.6-35B-A3B-NVFP4: {like: Qwen/Qwen3.5-35B-A3B, quantization_config: *mixed}

# Fine-tunes, which are assumed to keep the shape of their base.
datalab-to/chandra-ocr-2: Qwen/Qwen3.5-4B
moonshotai/Kimi-Dev-72B: Qwen/Qwen2.5-72B

# The weights that a model's name stands for, when its config.json is not at hand.
# The first scheme that applies is taken. docs/reference/names.md explains the keys.
#
# What the NVFP4 schemes leave in 16 bits follows published configurations, where there are
# any. For AWQ, GPTQ, MXFP4 and Llama 4's fp8 it is an assumption about the usual recipe.
schemes:
  # A model that is published in the type that the name states stays as it is.
  - {words: [mxfp4], already: [w4a16_mxfp4]}
  - {words: [nvfp4], already: [nvfp4]}

  - words: [nvfp4a16]
    is: NVFP4 weights with 16-bit activations
    keys: &nvfp4_stored {quantization_config: {quant_algo: W4A16_NVFP4}}
  - {words: [nvfp4], also: [w4a16], is: NVFP4 weights with 16-bit activations, keys: *nvfp4_stored}
  - words: [nvfp4]
    publishers: &red_hat [redhatai, neuralmagic, nm-testing]
    is: NVFP4 weights
    keys:
      quantization_config:
        quant_method: compressed-tensors
        config_groups:
          all:
            targets: [Linear]
            weights: {num_bits: 4, type: float, group_size: 16}
            input_activations: {num_bits: 4}
        ignore: [linear_attn]

  - words: [nvfp4]
    families: [deepseek_v4]
    is: NVFP4 routed experts, and fp8 elsewhere
    keys:
      expert_dtype: null
      quantization_config:
        quant_method: fp8
        weight_block_size: [128, 128]
        quant_algo: MIXED_PRECISION
        quantized_layers: {experts: {quant_algo: NVFP4}}

  # Model Optimizer's other checkpoints declare an fp8 KV cache.
  - words: [nvfp4]
    also: [a4b]
    families: [gemma4_text]
    is: NVFP4 routed experts
    keys:
      quantization_config:
        {quant_algo: NVFP4, kv_cache_quant_algo: FP8, exclude_modules: [self_attn, mlp]}
  - words: [nvfp4]
    families: &qwen_hybrid_experts [qwen3_5_moe_text, qwen3_next]
    is: NVFP4 routed experts
    keys:
      quantization_config:
        quant_algo: NVFP4
        kv_cache_quant_algo: FP8
        exclude_modules: [self_attn, linear_attn, shared_expert]
  - words: [nvfp4]
    families: [glm_moe_dsa, kimi_k2, kimi_k25, minimax_m2, gemma4_text, llama4_text, qwen3_5_text]
    is: NVFP4 weights outside attention
    keys:
      quantization_config:
        {quant_algo: NVFP4, kv_cache_quant_algo: FP8, exclude_modules: [self_attn, linear_attn]}
  - words: [nvfp4]
    families: [deepseek_v3, deepseek_v32]
    is: NVFP4 weights outside attention's input projections
    keys:
      quantization_config:
        quant_algo: NVFP4
        kv_cache_quant_algo: FP8
        exclude_modules: [q_a_proj, q_b_proj, kv_a_proj_with_mqa, kv_b_proj, indexer]
  - words: [nvfp4]
    is: NVFP4 weights
    keys: {quantization_config: {quant_algo: NVFP4, kv_cache_quant_algo: FP8}}

  - words: [mxfp4]
    publishers: [amd]
    is: MXFP4 weights and activations outside attention
    keys:
      quantization_config:
        quant_method: quark
        global_quant_config: {weight: {dtype: fp4}, input_tensors: {dtype: fp4}}
        exclude: ['*self_attn*', '*linear_attn*']
  - words: [mxfp4]
    is: MXFP4 weights outside attention
    keys:
      quantization_config: {quant_method: mxfp4, modules_to_not_convert: [self_attn, linear_attn]}

  - words: [gptq, awq]
    also: [int8, w8a16]
    is: int8 weights with 16-bit activations
    keys: {quantization_config: {quant_method: gptq, bits: 8, group_size: 128}}
  - words: [gptq]
    families: *qwen_hybrid_experts
    is: GPTQ int4 routed experts
    keys:
      quantization_config:
        quant_method: gptq
        bits: 4
        group_size: 128
        modules_to_not_convert: [self_attn, linear_attn, shared_expert]
  - words: [gptq]
    is: GPTQ int4 weights
    keys: {quantization_config: {quant_method: gptq, bits: 4, group_size: 128}}
  # The width of GLM-4.5-Air's dense layer is no multiple of Marlin's tiles.
  - words: [awq]
    publishers: [cpatonn, cyankiwi]
    families: [glm4_moe, glm4v_moe]
    is: int4 attention and routed experts in groups of 32
    keys:
      quantization_config:
        quant_method: compressed-tensors
        config_groups: {all: {targets: [Linear], weights: {num_bits: 4, type: int, group_size: 32}}}
        ignore: [shared_experts, 're:.*mlp\.(gate|up|down)_proj$']
  - words: [awq]
    publishers: [cpatonn, cyankiwi]
    is: int4 weights in groups of 32
    keys:
      quantization_config:
        quant_method: compressed-tensors
        config_groups: {all: {targets: [Linear], weights: {num_bits: 4, type: int, group_size: 32}}}
        ignore: [shared_expert, shared_experts]
  - words: [awq]
    families: *qwen_hybrid_experts
    is: AWQ int4 routed experts
    keys:
      quantization_config:
        quant_method: awq
        bits: 4
        group_size: 128
        zero_point: true
        modules_to_not_convert: [self_attn, linear_attn, shared_expert]
  - words: [awq]
    is: AWQ int4 weights
    keys: {quantization_config: {quant_method: awq, bits: 4, group_size: 128, zero_point: true}}
  - {words: [w4a16, int4], already: [int4_wo]}
  - words: [w4a16, int4]
    is: int4 weights
    keys:
      quantization_config:
        quant_method: compressed-tensors
        config_groups:
          all: {targets: [Linear], weights: {num_bits: 4, type: int, group_size: 128}}

  - {words: [fp8], already: [fp8, fp8_block]}
  - words: [fp8]
    also: [block]
    is: fp8 weights in blocks
    keys: &fp8_block
      expert_dtype: null
      quantization_config: {quant_method: fp8, weight_block_size: [128, 128]}
  - words: [fp8]
    publishers: [nvidia]
    is: fp8 weights
    keys: {quantization_config: {quant_algo: FP8, kv_cache_quant_algo: FP8}}
  - words: [fp8]
    also: [dynamic]
    is: fp8 weights
    keys: &fp8_by_row
      quantization_config:
        quant_method: compressed-tensors
        config_groups:
          all:
            targets: [Linear]
            weights: {num_bits: 8, type: float}
            input_activations: {num_bits: 8}
  - words: [fp8]
    families: [qwen3, qwen3_moe, qwen3_next, qwen3_5_text, qwen3_5_moe_text,
               glm_moe_dsa, deepseek_v3, deepseek_v32, deepseek_v4, minimax_m3, step3p5]
    is: fp8 weights in blocks
    keys: *fp8_block
  - words: [fp8]
    families: [llama4_text]
    is: fp8 routed experts
    keys:
      quantization_config:
        quant_method: compressed-tensors
        config_groups:
          experts:
            targets: [experts]
            weights: {num_bits: 8, type: float}
            input_activations: {num_bits: 8}
  - {words: [fp8], is: fp8 weights, keys: *fp8_by_row}

  - words: [w8a8]
    is: int8 weights and activations
    keys:
      quantization_config:
        quant_method: compressed-tensors
        config_groups:
          all:
            {targets: [Linear], weights: {num_bits: 8, type: int}, input_activations: {num_bits: 8}}
  - words: [w8a16, int8]
    is: int8 weights with 16-bit activations
    keys:
      quantization_config:
        quant_method: compressed-tensors
        config_groups: {all: {targets: [Linear], weights: {num_bits: 8, type: int}}}

  - words: [bf16]
    is: 16-bit weights
    keys: &bf16 {expert_dtype: null, quantization_config: null}

  # Training unpacks MXFP4, and saves what it unpacked.
  - words: [sft, dpo, grpo, ft, finetune, finetuned, tuned, merged, abliterated, uncensored]
    already: [w4a16_mxfp4]
    is: 16-bit weights, as training leaves them
    keys: *bf16

# Published models that have the shape of a file in share/models: see docs/reference/names.md.
deepseek-ai/DeepSeek-R1-0528: deepseek-ai/DeepSeek-R1
deepseek-ai/DeepSeek-V3-0324: deepseek-ai/DeepSeek-V3
deepseek-ai/DeepSeek-V3.1: deepseek-ai/DeepSeek-V3
deepseek-ai/DeepSeek-V3.2-Exp: deepseek-ai/DeepSeek-V3.2
nvidia/DeepSeek-V3.1-NVFP4: deepseek-ai/DeepSeek-V3
nvidia/DeepSeek-V3.2-NVFP4: deepseek-ai/DeepSeek-V3.2
deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B:
  like: Qwen/Qwen2.5-1.5B
  tie_word_embeddings: false
deepseek-ai/DeepSeek-R1-Distill-Qwen-7B: Qwen/Qwen2.5-7B
deepseek-ai/DeepSeek-R1-Distill-Qwen-14B: Qwen/Qwen2.5-14B
deepseek-ai/DeepSeek-R1-Distill-Qwen-32B: Qwen/Qwen2.5-32B
deepseek-ai/DeepSeek-R1-Distill-Llama-8B: meta-llama/Llama-3.1-8B
deepseek-ai/DeepSeek-R1-Distill-Llama-70B: meta-llama/Llama-3.1-70B
deepseek-ai/DeepSeek-R1-0528-Qwen3-8B: {like: Qwen/Qwen3-8B, max_position_embeddings: 131072}

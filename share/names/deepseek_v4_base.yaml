# DeepSeek-V4's base models have their experts in fp8: see docs/reference/names.md.
deepseek-ai/DeepSeek-V4-Flash-Base: {like: deepseek-ai/DeepSeek-V4-Flash, expert_dtype: null}
deepseek-ai/DeepSeek-V4-Pro-Base: {like: deepseek-ai/DeepSeek-V4-Pro, expert_dtype: null}

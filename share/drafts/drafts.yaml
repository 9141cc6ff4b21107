# What aisim assumes of a drafter when it is not told. docs/reference/drafts.md explains both lists.
# `models` are shell patterns, in lower case, for a model's model_type or its name.

# The models whose checkpoints have an MTP layer. A config.json that counts its own
# MTP layers goes before this list. A light layer has a dense MLP and a window.
mtp_layers:
  - models: [deepseek_v3, deepseek_v32, deepseek_v4, glm4_moe, glm4_moe_lite, glm_moe_dsa,
             glm5_next, qwen3_next, 'qwen3_5*', ernie4_5_moe, mimo, 'minimax_m3*', kimi_k3,
             '*nemotron-3-super*', '*nemotron-3-ultra*', '*nemotron-3.5*']
  - {models: [mimo_v2_flash, step3p5, step3p7], light: true}
  # What this one's config.json counts is a DSpark drafter.
  - {models: [deepseek_v41], absent: true}

# Acceptance lengths for 1, 2, 3... drafts. The first entry that applies counts. A length
# that its source did not measure lies on a smooth curve through those that it did.
acceptance:
  # SemiAnalysis InferenceX, on SPEED-Bench's coding prompts with thinking on.
  - {kinds: [mtp], models: [deepseek_v4], lengths: [1.79, 2.27, 2.49, 2.54, 2.55, 2.55]}
  - {kinds: [mtp], models: [glm_moe_dsa, glm5_next],
     lengths: [1.84, 2.5, 2.99, 3.35, 3.61, 3.79, 3.91]}
  - {kinds: [mtp], models: ['qwen3_5*'], lengths: [1.93, 2.73, 3.39, 3.95, 4.41, 4.77, 5.04]}
  - {kinds: [dflash, dspark], lengths: [1.84, 2.51, 3.01, 3.37, 3.61, 3.69, 3.73]}

  # The DeepSeek-V3 report for one draft, and LMSYS for two and three.
  - {kinds: [mtp], lengths: [1.85, 2.18, 2.44, 2.55, 2.6]}

  # InferenceX's Kimi K2.5 with EAGLE3. vLLM's figures for gpt-oss-20b and Llama-3.1-8B on
  # MT-Bench are within an eighth of these.
  - {kinds: [eagle3], lengths: [1.83, 2.43, 2.88, 3.21, 3.46, 3.61, 3.71]}

  # No source: each draft is taken to be accepted with a chance of 0.65, or 0.7.
  - {kinds: [eagle], lengths: [1.65, 2.07]}
  - {kinds: [draft_model], lengths: [1.7, 2.19]}

  # No source either. vLLM measured 2.96 with five drafts on code edits, which repeat their
  # prompts. Most text does not, and a lookup that finds nothing yields 1.
  - {kinds: [ngram], lengths: [1.25, 1.4]}

# Conversations on two replicas of Qwen3-32B, each split over two H100s. Every
# turn extends the last, and a third of each opening prompt is one of four
# system prompts.

engine:
  model: Qwen/Qwen3-32B
  hardware: h100_sxm
  backend: sglang
  context_length: 32768
  workers:
    aggregated:
      parallelism: {tensor: 2, replicas: 2}
      scheduler: {policy: lpm, mixed_chunk: true}

traffic:
  source:
    type: synthetic-session
    new_input_tokens_per_turn: {uniform: [200, 1000]}
    output_tokens_per_turn: {lognormal: {mean: 250, std: 150}}
    session:
      turns: 5
      inter_turn_delay_ms: 4000
      shared_prefix_ratio: 0.33
      prefix_groups: 4
  load: {type: concurrency, concurrency: 48}
  stop: {sessions_per_load_unit: 4}

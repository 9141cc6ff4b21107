# Conversations on one worker, whose histories outgrow the GPU's cache between turns,
# and come back from the host's.
engine:
  model: Qwen/Qwen3-8B
  hardware: h100_sxm
  backend: vllm
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 1}
      kv_cache:
        block_size: 64
        host_offload: {num_host_blocks: 28000, d2h_bandwidth_gbps: 32, h2d_bandwidth_gbps: 32}
traffic:
  source:
    type: synthetic-session
    new_input_tokens_per_turn: 1024
    output_tokens_per_turn: 128
    session: {turns: 5, inter_turn_delay_ms: 20000}
  load: {type: concurrency, concurrency: 192}
  stop: {sessions: 2000}

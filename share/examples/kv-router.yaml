# Conversations on four vLLM replicas, behind a router that knows their caches.
# Compare its reuse with another policy's:
#
#   aisim-compile kv-router.yaml --set router.policy=round_robin | ...

engine:
  model: Qwen/Qwen3-8B
  hardware: h100_sxm
  backend: vllm
  workers:
    aggregated:
      parallelism: {replicas: 4}

router:
  policy: kv_router # or round_robin, least_loaded, cache_aware

traffic:
  source:
    type: synthetic-session
    new_input_tokens_per_turn: {uniform: [500, 2500]}
    output_tokens_per_turn: {lognormal: {mean: 200, std: 100}}
    session: {turns: 6, inter_turn_delay_ms: 3000}
  load: {type: concurrency, concurrency: 64}
  stop: {sessions: 200}

# Conversations that start in bursts, so the router decides what is reused.
engine:
  model: Qwen/Qwen3-8B
  hardware: {choices: [h100_sxm, a100_sxm]}
  backend: sglang
  mode: aggregated
  workers: {aggregated: {scheduler: {max_batched_tokens: 8192, max_sequences: 256}}}
traffic:
  source:
    type: synthetic-session
    new_input_tokens_per_turn: {uniform: [500, 3000]}
    output_tokens_per_turn: 8
    session: {turns: 2, inter_turn_delay_ms: 500, shared_prefix_ratio: 0.6, prefix_groups: 6}
  load: {type: poisson, sessions_per_second: 10, burstiness: 0.4}
  stop: {sessions: 100}
evaluation: {sla: {ttft_ms: 600, attainment: 0.8}, cost: {gpu_hour: {h100_sxm: 3, a100_sxm: 1.7}}}
optimizer: {max_trials: 3}
optimization: {target: cost, constraints: {max_candidate_gpus: 6}}

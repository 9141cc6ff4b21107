# Two minutes of Mooncake's conversations, by price.
engine:
  model: Qwen/Qwen3-32B
  hardware: {choices: [h200_sxm, b200_sxm]}
  backend: vllm
  mode: aggregated
  context_length: 131072
  workers: {aggregated: {scheduler: {max_batched_tokens: 8192, max_sequences: 256}}}
traffic:
  source: {type: trace, paths: [data/traces/mooncake-conversation.jsonl.zst], window: [0, 120]}
  load: {type: trace_timestamps}
evaluation: {sla: {ttft_ms: 5000, itl_ms: 50, attainment: 0.8}, cost: {gpu_hour: {h200_sxm: 3.2, b200_sxm: 5.5}}}
optimization: {target: cost, constraints: {max_candidate_gpus: 16}}

# The fewest prefill and decode workers for a trace with sharp bursts.
engine:
  model: Qwen/Qwen3-14B
  hardware: h100_sxm
  backend: vllm
  mode: disaggregated
  workers:
    prefill: {scheduler: {max_batched_tokens: 8192, max_sequences: {choices: [1, 8]}}}
    decode: {scheduler: {max_sequences: 256}}
traffic:
  source: {type: trace, format: jsonl, paths: [bursts.jsonl]}
  load: {type: trace_timestamps, speedup: 2}
evaluation: {sla: {ttft_ms: 1500, itl_ms: 14, attainment: 0.95}}
optimization: {target: min_gpus, constraints: {max_candidate_gpus: 10}}

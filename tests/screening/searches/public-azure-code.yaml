# Five minutes of Azure's code trace, in both modes.
engine:
  model: meta-llama/Llama-3.3-70B-Instruct
  hardware: h200_sxm
  backend: vllm
  context_length: 16384
  workers:
    aggregated: {scheduler: {max_sequences: 256}}
    prefill: {parallelism: {tensor: {choices: [2, 4]}}, scheduler: {max_batched_tokens: 8192, max_sequences: 8}}
    decode: {parallelism: {tensor: 2}, scheduler: {max_sequences: 256}}
traffic:
  source: {type: trace, paths: [data/traces/azure-2023-code.csv.zst], window: [0, 300]}
  load: {type: trace_timestamps}
evaluation: {sla: {ttft_ms: 3000, itl_ms: 80, attainment: 0.9}}
optimization: {target: min_gpus, constraints: {max_candidate_gpus: 16}}

# Prefill and decode workers with long-tailed lengths, by goodput.
engine:
  model: meta-llama/Llama-3.1-70B-Instruct
  hardware: b200_sxm
  mode: disaggregated
  backend: {choices: [trtllm, sglang]}
  kv_transfer: {bandwidth_gb_per_second: 100}
  workers:
    prefill: {scheduler: {max_batched_tokens: 16384, max_sequences: {choices: [1, 8]}}}
    decode: {scheduler: {max_sequences: 256}}
traffic:
  source: {input_tokens: {lognormal: {mean: 3000, std: 1500}}, output_tokens: {lognormal: {mean: 300, std: 100}}}
  load: {type: concurrency, concurrency: 40}
  stop: {requests: 150}
evaluation: {sla: {e2e_ms: 6000}}
optimization: {target: goodput, constraints: {max_candidate_gpus: 7}}

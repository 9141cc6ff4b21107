# A dense model in both modes, under a strict SLA, with the load searched.
engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  kv_transfer: {bandwidth_gb_per_second: 50}
  workers:
    aggregated: {scheduler: {max_sequences: 256}}
    prefill: {scheduler: {max_batched_tokens: 8192, max_sequences: {choices: [1, 8]}}}
    decode: {scheduler: {max_sequences: 256}}
traffic:
  source: {input_tokens: {uniform: [1000, 3000]}, output_tokens: {lognormal: {mean: 200, std: 80}}}
  load: {type: concurrency, concurrency: {choices: [16, 32, 64]}}
  stop: {requests: 200}
evaluation: {sla: {ttft_ms: 1500, itl_ms: 30}}
optimization: {target: throughput_per_gpu, strict_sla: true, constraints: {max_candidate_gpus: 4}}

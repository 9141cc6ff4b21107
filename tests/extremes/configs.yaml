# Small runs that between them have each topology, backend, load and numeric key.
sglang:
  engine:
    model: Qwen/Qwen3-VL-8B-Instruct
    hardware: h200_sxm
    backend: sglang
    context_length: 4096
    calibration: {constants: [{name: gemm, value: 1}, {name: launch_us, value: 1}]}
    workers:
      aggregated:
        parallelism: {replicas: 2, tensor: 1}
        scheduler: {max_batched_tokens: 512, max_sequences: 4, policy: lpm, mixed_chunk: true,
                    prefill_decode_interval: 1, receive_interval: 2}
        kv_cache: {block_size: 4, capacity: {memory_fraction: 0.8, cuda_graph_reserved_bytes: 1}}
        host_loop: true
        frontend: {stages: [{workers: 2, service_ms: 4, concurrency_scale: [1, 2]}, {workers: 1, service_ms: 1}]}
        vision: {cache_mib: 100}
  router: {policy: kv_router, overlap_score_credit: 1, prefill_load_scale: 1, temperature: 1}
  traffic:
    source:
      input_tokens: {uniform: [50, 400]}
      output_tokens: {lognormal: {mean: 8, std: 4}}
      cached_prefix_tokens: 16
      seed: 1
      images: {mix: [{width: 300, height: 200, count: 2, weight: 1}, {count: 0, weight: 1}],
               identity: {pool: 2}, min_pixels: 4096, max_pixels: 1000000}
    load: {type: poisson, requests_per_second: 50, burstiness: 1, seed: 1, max_concurrency: 4, warmup_requests: 1}
    stop: {requests: 6, max_virtual_time_seconds: 1000}
  evaluation: {sla: {ttft_ms: 100, itl_ms: 20, attainment: 0.5}, cost: {gpu_hour: 2}}

vllm-experts:
  engine:
    model: openai/gpt-oss-20b
    hardware: h200_sxm
    backend: vllm
    tokenization: {workers: 1, base_ms: 1, per_input_token_us: 1}
    workers:
      aggregated:
        context_length: 4096
        parallelism: {replicas: 1, attention_data: 2, moe_expert: 2, moe_tensor: 1}
        scheduler: {max_batched_tokens: 512, max_sequences: 4, prefill_schedule_interval: 2}
        kv_cache: {block_size: 16, bytes_per_token: 1000, capacity: {type: fixed, bytes: 20000000}}
  router: {policy: cache_aware}
  traffic:
    source:
      type: synthetic-session
      new_input_tokens_per_turn: 200
      output_tokens_per_turn: 8
      session: {turns: 2, inter_turn_delay_ms: 5, shared_prefix_ratio: 0.3, prefix_groups: 2}
    load: {type: constant_rate, sessions_per_second: 3}
    stop: {sessions_per_load_unit: 1}

trtllm-capacity:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: trtllm
    workers:
      aggregated:
        parallelism: {pipeline: 2}
        scheduler: {max_batched_tokens: 512, max_sequences: 4, policy: max_utilization,
                    batch_wait_passes: 2, batch_wait_ratio: 0.5}
        kv_cache: {block_size: 32, capacity: {type: fixed, blocks: 30}}
        timing: {type: fixed, prefill_ms: 10, decode_ms: 2}
  traffic: {source: {input_tokens: 300, output_tokens: 8}, load: {type: capacity}, stop: {requests: 8}}
  evaluation: {sla: {e2e_ms: 100}}

split-native:
  engine:
    model: Qwen/Qwen3-VL-8B-Instruct
    hardware: h200_sxm
    backend: sglang
    mode: disaggregated
    kv_transfer: {bandwidth_gb_per_second: 50, bytes_per_token: 1000}
    workers:
      encoder: {mode: native, replicas: 2, tensor: 1, batch_size: 2, host_profile: builtin,
                transfer: {bandwidth_gb_per_second: 12}, timing: {type: fixed, forward_ms: 1, vision_ms: 1}}
      prefill: {parallelism: {replicas: 2}, timing: &fixed {type: fixed, prefill_ms: 10, decode_ms: 2}}
      decode: {parallelism: {replicas: 2}, timing: *fixed}
  router: {policy: least_loaded}
  traffic:
    source: {input_tokens: 100, output_tokens: 8, images: {width: 512, height: 512, count: 2}}
    load: {concurrency: 3}
    stop: {requests_per_load_unit: 2}

split-analytical:
  engine:
    model: Qwen/Qwen3.5-27B
    hardware: h200_sxm
    backend: vllm
    mode: disaggregated
    workers:
      encoder: {mode: analytical, replicas: 1, batch_size: 2, latency_correction: 1, rate_degradation: 0.9}
      prefill: {timing: {type: polynomial}}
      decode: {timing: {type: polynomial}}
  traffic:
    source: {input_tokens: 100, output_tokens: 8, images: {width: 512, height: 512, count: 1}}
    load: {concurrency: 3}
    stop: {requests: 6}

trace:
  engine:
    model: google/gemma-3-4b-it
    hardware: h200_sxm
    backend: vllm
    workers: {aggregated: {timing: {type: fixed, prefill_ms: 10, decode_ms: 2, vision_ms: 1}}}
  traffic:
    source: {type: trace, paths: [trace.jsonl], block_size: 64, window: [0, 100], images: {width: 64, height: 64}}
    load: {type: trace_timestamps, speedup: 2}

search:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: sglang
    mode: aggregated
    workers:
      aggregated:
        parallelism: {replicas: {choices: [1, 2]}, tensor: 1}
        scheduler: {max_batched_tokens: 512, max_sequences: {range: {min: 2, max: 4, step: 2}}}
  traffic:
    source: {input_tokens: 100, output_tokens: 8}
    load: {type: kv_capacity_fraction, fraction: 0.001}
    stop: {requests: 4}
  evaluation: {sla: {ttft_ms: 100, itl_ms: 20}, cost: {gpu_hour: {h200_sxm: 2}}}
  optimization: {target: cost, constraints: {max_candidate_gpus: 4, min_candidate_gpus: 1, min_goodput_rps: 1}}
  optimizer: {max_trials: 2, seed: 1}

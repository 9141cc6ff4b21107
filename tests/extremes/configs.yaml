# Small runs that between them have each topology, backend and load. keys.py checks that
# they have each numeric key.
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
  engine: &trtllm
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

trtllm:
  engine: *trtllm
  traffic: {source: {input_tokens: 300, output_tokens: 8}, load: {concurrency: 4}, stop: {requests: 8}}

split-native:
  engine:
    model: Qwen/Qwen3-VL-8B-Instruct
    hardware: h200_sxm
    backend: sglang
    mode: disaggregated
    kv_transfer: {bandwidth_gb_per_second: 50, bytes_per_token: 1000}
    workers:
      encoder: {mode: native, replicas: 2, tensor: 1, batch_size: 2, cpu_cores: 2, host_profile: builtin,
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
  optimizer: {max_trials: 2, seed: 1, max_seconds: 5}

offload-vllm:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: vllm
    context_length: 1024
    workers:
      aggregated:
        parallelism: {replicas: 2}
        stream_interval: 2
        api_servers: 2
        scheduler: {cuda_graph_max_rows: 8, prefill_graph_tokens: 64}
        kv_cache:
          block_size: 16
          capacity: {type: fixed, blocks: 70}
          host_offload: {num_host_blocks: 60, scope: cluster_shared, latency_to_first_byte_ms: 1,
                         d2h_bandwidth_gbps: 20, h2d_bandwidth_gbps: 20,
                         shared_d2h_bandwidth_gbps: 30, shared_h2d_bandwidth_gbps: 30}
          g3_offload: {num_g3_blocks: 500, scope: cluster_shared, latency_to_first_byte_ms: 1,
                       read_bandwidth_gbps: 5, write_bandwidth_gbps: 5,
                       shared_read_bandwidth_gbps: 8, shared_write_bandwidth_gbps: 8}
  traffic: &turns
    source:
      type: synthetic-session
      new_input_tokens_per_turn: 400
      output_tokens_per_turn: 4
      session: {turns: 2, inter_turn_delay_ms: 500}
    load: {concurrency: 6}
    stop: {sessions: 6}

offload-lmcache:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: vllm
    workers:
      aggregated:
        kv_cache: {host_offload: {connector: lmcache, size_gib: 1, chunk_tokens: 256}, g3_offload: {size_gib: 2}}
  traffic: *turns

offload-sglang:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: sglang
    workers: {aggregated: {kv_cache: {capacity: {max_tokens: 1500}, hicache: {ratio: 2}}}}
  traffic: *turns

draft-tree:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: sglang
    speculation:
      {kind: eagle3, num_speculative_tokens: 3, acceptance_length: 2, acceptance_drafts: 3, seed: 1,
       draft_tensor: 1, tree: {branches: 2, verified_tokens: 6},
       draft_config: {num_hidden_layers: 1, hidden_size: 4096, intermediate_size: 8192, head_dim: 128,
                      num_attention_heads: 32, num_key_value_heads: 8, draft_vocab_size: 32000}}
  traffic: &brief {source: {input_tokens: 100, output_tokens: 12}, load: {concurrency: 3}, stop: {requests: 4}}

draft-schedule:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: vllm
    speculation:
      {kind: dflash, num_speculative_tokens: 2, acceptance_rates: [0.8, 0.5], draft_config: {block_size: 8},
       schedule: [{up_to: 1, num_speculative_tokens: 2}, {up_to: 2, num_speculative_tokens: 1}]}
  traffic: *brief

draft-params:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: trtllm
    speculation:
      {kind: eagle3, expected_accepted_tokens: 1,
       params: {tree_shape: [1, 2], verify_token_budget: 4, draft_tp_size: 1, num_draft_layers: 1}}
  traffic: *brief

video:
  engine:
    model: Qwen/Qwen3-VL-8B-Instruct
    hardware: h200_sxm
    backend: vllm
    max_images: 4
    max_clips: 2
    min_pixels: 4096
    max_pixels: 1000000
    video: {fps: 1, max_frames: 8, max_pixels: 1000000}
    workers:
      aggregated:
        cpu_cores: 4
        vision: {processor_cache_gib: 1, decode_threads: 2, processor_threads: 2}
  traffic:
    source:
      input_tokens: 20
      output_tokens: 4
      video: {width: 320, height: 240, seconds: 4, fps: 10, count: 1, identity: {pool: 2}}
    load: {concurrency: 2}
    stop: {requests: 3}

sizes:
  engine:
    model: Qwen/Qwen3.5-27B
    hardware: h200_sxm
    backend: sglang
    workers: {aggregated: {kv_cache: {state_ratio: 0.5, state_cache: {bytes_per_request: 1000000}}}}
  traffic:
    source:
      input_tokens: 20
      output_tokens: 4
      images: {sizes: [{width: 64, height: 64, count: 2}, {width: 320, height: 240, frames: 8, fps: 2},
                       {width: 64, height: 64, seconds: 2}]}
    scale: {input_tokens: 1.5, output_tokens: 1.5, images: 1.5, rate: 2}
    load: {concurrency: 2}
    stop: {requests: 3}

context:
  engine:
    model: deepseek-ai/DeepSeek-V3
    hardware: b200_sxm
    backend: sglang
    mode: disaggregated
    workers:
      prefill: {parallelism: {prefill_context: 8, moe_expert: 8}}
      decode: {parallelism: {tensor: 8, decode_context: 2, moe_expert: 8}, timing: {redundant_experts: 8}}
  traffic: *brief

windows:
  engine:
    model: openai/gpt-oss-20b
    hardware: h200_sxm
    backend: sglang
    workers: {aggregated: {kv_cache: {window_ratio: 0.5}}}
  traffic: *brief

state:
  engine:
    model: Qwen/Qwen3.5-27B
    hardware: h200_sxm
    backend: sglang
    nextn: 2
    nextn_accepted: 1
    workers: {aggregated: {kv_cache: {state_slots: 40}}}
  traffic: *brief

draft-chain:
  engine:
    model: Qwen/Qwen3.5-27B
    hardware: h200_sxm
    backend: vllm
    speculation: {kind: mtp, params: {depth: 2}}
    workers: {aggregated: {kv_cache: {prefix_match_unit: 16}}}
  traffic: *brief

draft-count:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: vllm
    speculation: {kind: eagle3, params: {num_draft_tokens: 2}}
  traffic: *brief

draft-lengths:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: sglang
    speculation: {kind: eagle3, params: {num_speculative_tokens: 2}}
  traffic:
    source:
      type: synthetic-session
      new_input_tokens_per_turn: {lognormal: {mean: 100, std: 20}}
      output_tokens_per_turn: {uniform: [2, 8]}
      session: {turns: 2}
    scale: {reuse: 0.5}
    load: {concurrency: 2}
    stop: {sessions: 2}

clips:
  engine: &vision
    model: &vlm Qwen/Qwen3-VL-8B-Instruct
    hardware: h200_sxm
    backend: sglang
  traffic:
    source:
      input_tokens: 20
      output_tokens: 4
      images:
        mix:
          - {width: 320, height: 240, frames: 8, fps: 2}
          - {width: 320, height: 240, seconds: 4, count: 1}
    load: {concurrency: 2}
    stop: {requests: 3}

clip-frames:
  engine: *vision
  traffic:
    source: {input_tokens: 20, output_tokens: 4, video: {width: 320, height: 240, frames: 8}}
    load: {concurrency: 2}
    stop: {requests: 3}

clip-seconds:
  engine: *vision
  traffic:
    source: {input_tokens: 20, output_tokens: 4, images: {width: 320, height: 240, seconds: 4}}
    load: {concurrency: 2}
    stop: {requests: 3}

clip-image:
  engine: *vision
  traffic:
    source: {input_tokens: 20, output_tokens: 4, images: {width: 320, height: 240, frames: 8, fps: 2}}
    load: {concurrency: 2}
    stop: {requests: 3}

frontend-rows:
  engine:
    <<: *vision
    workers:
      aggregated:
        frontend:
          interpolate: true
          rows:
            - stages: [{workers: 2, service_ms: 4, concurrency_scale: [1, 1.5]}]
              measured_for: &measured {model: *vlm, frontend: python, feature_transport: shm, width: 256, height: 256,
                                       count: 1, min_pixels: 4096, max_pixels: 1000000}
            - stages: [{workers: 2, service_ms: 9, concurrency_scale: [1, 1.5]}]
              measured_for: {<<: *measured, width: 512, count: 2}
  traffic:
    source: {input_tokens: 20, output_tokens: 4, images: {width: 300, height: 200, min_pixels: 4096, max_pixels: 1000000}}
    load: {concurrency: 2}
    stop: {requests: 3}

upkeep-hpa:
  engine: &pair
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: vllm
    workers: {aggregated: {parallelism: {replicas: 2}, timing: {type: fixed, prefill_ms: 500, decode_ms: 100}}}
  router: {retries: 1, health_check: {interval_seconds: 1, failures: 2}}
  faults: [{at_seconds: 2, replica: 0, detect_seconds: 1, restart_seconds: 2}, {at_seconds: 7, node: 0, restart_seconds: 1}]
  autoscaler:
    {metric: running, target: 1, other_metrics: [{metric: queue, target: 2}], min_replicas: 1, max_replicas: 4,
     startup_seconds: 1, interval_seconds: 1, grace_seconds: 1, tolerance: 0.1,
     behavior: {scale_up: {window_seconds: 1, period_seconds: 1, pods: 1, percent: 50},
                scale_down: {window_seconds: 1, period_seconds: 1, pods: 1, percent: 50}}}
  traffic: &ramp
    source: {input_tokens: 100, output_tokens: 8}
    load: {schedule: [[0, 1], [5, 3], [10, 1]]}
    stop: {requests: 20}
  evaluation: {sla: {ttft_ms: 1000, max_itl_ms: 700}, cost: {gpu_hour: 2}}

upkeep-planner:
  engine:
    model: Qwen/Qwen3-8B
    hardware: h200_sxm
    backend: sglang
    mode: disaggregated
    workers: {prefill: {startup_seconds: 1}, decode: {}}
  autoscaler:
    {policy: planner, ttft_ms: 500, itl_ms: 50, max_gpus: 8, interval_seconds: 2, startup_seconds: 1,
     load_scaling: true, load_interval_seconds: 1,
     prefill: {prefill_tokens_per_second: 100}, decode: {decode_tokens_per_second: 10}}
  traffic: *ramp

upkeep-roles:
  engine:
    model: Qwen/Qwen3-30B-A3B
    hardware: h200_sxm
    backend: sglang
    mode: disaggregated
    redundant_experts: 0
    workers: {prefill: {}, decode: {}}
  autoscaler:
    {interval_seconds: 1, prefill: {target: 1, min_replicas: 1, max_replicas: 3, startup_seconds: 1},
     decode: {metric: running, target: 1, min_replicas: 1, max_replicas: 3, startup_seconds: 1}}
  traffic: *ramp

upkeep-rates:
  engine: *pair
  autoscaler: {policy: planner, interval_seconds: 2, prefill_tokens_per_second: 100, decode_tokens_per_second: 10}
  traffic: *ramp

agents:
  engine: *pair
  traffic: {source: {type: trace, paths: [weka.jsonl]}, load: {type: trace_timestamps, agentic_lanes: 1}}

upkeep-peer:
  engine: *pair
  planner: {policy: enabled, target: sla, throughput_adjustment_interval_seconds: 2, enable_load_scaling: true,
            load_adjustment_interval_seconds: 1, max_num_gpus: 4, min_workers: 1}
  traffic: *ramp
  evaluation: {sla: {ttft_ms: 1000, itl_ms: 200}}

scenarios:
  engine: *pair
  traffic:
    source: {type: trace, paths: [trace.jsonl], block_size: 64, peak: 1}
    load: {type: trace_timestamps}
  evaluation: {sla: {ttft_ms: 1000}}
  scenarios:
    more: {traffic.scale: {rate: 2, reuse: 0.5}}
    lost: {faults: [{at_seconds: 0.1, replica: 0, restart_seconds: 1}]}

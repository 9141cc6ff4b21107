engine:
  model: Qwen/Qwen3-VL-8B-Instruct
  hardware: h200_sxm
  mode: disaggregated
  backend: sglang
  context_length: max
  enable_chunked_prefill: true
  workers:
    prefill:
      parallelism:
        replicas: 1
        tensor: 1
        pipeline: 1
        attention_data: 1
      scheduler:
        max_batched_tokens: 8192
        max_sequences: 4
        policy: fcfs
        mixed_chunk: false
        skip_finishing_rows: false
        prefill_decode_interval: 0
        prefill_schedule_interval: 1
        async_scheduling: true
      kv_cache:
        block_size: 1
        prefix_caching: true
        decode_radix_cache: false
        bytes_per_token: auto
        capacity:
          type: fixed
          blocks: 10000
      timing:
        type: fixed
        prefill_ms: 10
        decode_ms: 2
      host_loop: false
      vision:
        cache_mib: 100
        encoder_parallel: tp
    decode:
      parallelism:
        replicas: 1
        tensor: 1
        pipeline: 1
        attention_data: 1
      scheduler:
        max_batched_tokens: 8192
        max_sequences: 8
        policy: fcfs
        mixed_chunk: false
        skip_finishing_rows: false
        prefill_decode_interval: 0
        prefill_schedule_interval: 1
        async_scheduling: true
      kv_cache:
        block_size: 1
        prefix_caching: true
        decode_radix_cache: false
        bytes_per_token: auto
        capacity:
          type: fixed
          blocks: 10000
      timing:
        type: fixed
        prefill_ms: 10
        decode_ms: 2
      host_loop: false
      vision:
        cache_mib: 100
        encoder_parallel: tp
    encoder:
      mode: native
      tensor: 1
      replicas: 1
      batch_size: 2
      latency_correction: 1
      rate_degradation: 0.9
      frontend:
        stages:
        - workers: 2
          service_ms: 26.214400000000005
          concurrency_scale: [1, 1.4999999999999996]
        - workers: 1
          service_ms: 4
        - workers: 1
          service_ms: 2
        measured_for:
          model: Qwen/Qwen3-VL-8B-Instruct
          frontend: python
          feature_transport: shm
          height: 512
          width: 512
          count: 1
          encoding: png
          min_pixels: null
          max_pixels: null
        digest: ae7b8f5d8bc9252e
        environment:
          cpu: Fake CPU
          sglang_version: 0.5.19
          python: 3.12.3
      transfer:
        bandwidth_gb_per_second: 12
      timing:
        type: fixed
        forward_ms: 1
        vision_ms: 5
  database_mode: SILICON
  kv_transfer:
    bandwidth_gb_per_second: 50
    bytes_per_token: auto
    timing_mode: destination_missing
    first_token: decode
traffic:
  source:
    type: synthetic
    input_tokens: 64
    output_tokens: 4
    cached_prefix_tokens: 0
    images:
      width: 512
      height: 512
      count: 1
      encoding: png
      identity: unique
    seed: 42
  load:
    type: concurrency
    concurrency: 3
    warmup_requests: 0
  stop:
    requests: 4
evaluation:
  sla: {}
router:
  policy: round_robin
  overlap_score_credit: 1
  prefill_load_scale: 1
  temperature: 0

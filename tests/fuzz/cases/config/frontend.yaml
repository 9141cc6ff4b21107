engine:
  model: &model Qwen/Qwen3-VL-2B-Instruct
  hardware: h200_sxm
  backend: sglang
  workers:
    aggregated:
      timing: {type: fixed, prefill_ms: 20, decode_ms: 5, vision_ms: 3}
      frontend:
        interpolate: true
        rows:
          - stages: [{workers: 2, service_ms: 4, concurrency_scale: [1, 1.5]}]
            measured_for: &small {model: *model, frontend: python, feature_transport: shm, width: 256, height: 256}
          - stages: [{workers: 2, service_ms: 9, concurrency_scale: [1, 1.5]}]
            measured_for: {<<: *small, width: 512, count: 2}
traffic:
  source: {images: {mix: [{width: 300, height: 200, weight: 2}, {count: 0}]}}
  load: {concurrency: 2}
  stop: {requests_per_load_unit: 4}

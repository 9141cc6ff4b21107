# What a running server adds to its kernels' times. docs/calibration.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench and the SGLang project measured (see docs/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 1.03}
  - {name: arithmetic, generation: blackwell, value: 1.32}
  - {name: gemm, value: 1.11}
  - {name: experts, value: 1.02}
  - {name: collective, value: 1.05}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.445}
  - {name: shared_excess, value: 0.382}
  - {name: experts_excess, value: 1.17}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 2.34}
  - {name: collective_excess, value: 1.27}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 1.61}
  - {name: decode_attention, value: 0.942}
  - {name: decode_attention, backend: trtllm, value: 1.15}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 1.98}
  - {name: elementwise, backend: trtllm, value: 0.489}
  - {name: elementwise, backend: trtllm, before: '1.1', value: 1.77}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  - {name: pass_ms, value: 0.0708}
  - {name: row_us, value: 1.16}
  - {name: row_us, backend: sglang, value: 14.5}
  - {name: launch_us, value: 56.2}
  - {name: launch_us, backend: sglang, value: 153}

  # Between the client and the scheduler.
  - {name: request_ms, value: 11.8}
  - {name: token_us, value: 1.96}
  - {name: handoff_ms, value: 194}

  # Images. TensorRT-LLM was not measured, and has SGLang's.
  - {name: preprocess_us, value: 10.6}
  - {name: feature_us, value: 3.49}
  - {name: feature_us, backend: vllm, value: 8.12}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 17.4}
  - {name: broadcast_us, value: 4.48}
  - {name: broadcast_us, backend: sglang, before: '0.5.10', value: 19.4}
  - {name: ipc_feature_us, value: 0.546}
  - {name: image_ms, value: 0.894}
  - {name: tower, value: 1.17}

# What a running server adds to its kernels' times. docs/calibration.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench and the SGLang project measured (see docs/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 0.997}
  - {name: arithmetic, generation: blackwell, value: 1.28}
  - {name: gemm, value: 1.14}
  - {name: experts, value: 1.04}
  - {name: collective, value: 1.22}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.511}
  - {name: shared_excess, value: 0.367}
  - {name: experts_excess, value: 1.13}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 2.38}
  - {name: collective_excess, value: 1.45}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 1.62}
  - {name: decode_attention, value: 0.849}
  - {name: decode_attention, backend: trtllm, value: 1.09}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 1.79}
  - {name: elementwise, backend: trtllm, value: 0.616}
  - {name: elementwise, backend: trtllm, before: '1.1', value: 1.4}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  - {name: pass_ms, value: 0.0774}
  - {name: row_us, value: 1.17}
  - {name: row_us, backend: sglang, value: 8.48}
  - {name: launch_us, value: 54.9}
  - {name: launch_us, backend: sglang, value: 153}

  # Between the client and the scheduler.
  - {name: request_ms, value: 12}
  - {name: token_us, value: 2.09}
  - {name: handoff_ms, value: 188}

  # Images. TensorRT-LLM was not measured, and has SGLang's.
  - {name: preprocess_us, value: 10.3}
  - {name: feature_us, value: 3.83}
  - {name: feature_us, backend: vllm, value: 8.6}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 18}
  - {name: broadcast_us, value: 4.33}
  - {name: broadcast_us, backend: sglang, before: '0.5.10', value: 19.1}
  - {name: ipc_feature_us, value: 0.578}
  - {name: image_ms, value: 0.785}
  - {name: tower, value: 1.12}

# What a running server adds to its kernels' times. docs/calibration.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench and the SGLang project measured (see docs/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 1.03}
  - {name: arithmetic, generation: blackwell, value: 1.31}
  - {name: gemm, value: 1.11}
  - {name: experts, value: 1.02}
  - {name: collective, value: 1.04}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.457}
  - {name: shared_excess, value: 0.368}
  - {name: experts_excess, value: 1.17}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 2.31}
  - {name: collective_excess, value: 1.26}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 1.63}
  - {name: decode_attention, value: 0.947}
  - {name: decode_attention, backend: trtllm, value: 1.15}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 1.94}
  - {name: elementwise, backend: trtllm, value: 0.464}
  - {name: elementwise, backend: trtllm, before: '1.1', value: 1.75}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  - {name: pass_ms, value: 0.0776}
  - {name: row_us, value: 1.17}
  - {name: row_us, backend: sglang, value: 13.5}
  - {name: launch_us, value: 56.3}
  - {name: launch_us, backend: sglang, value: 190}

  # Between the client and the scheduler.
  - {name: request_ms, value: 11.8}
  - {name: token_us, value: 2.01}
  - {name: handoff_ms, value: 190}

  # Images. TensorRT-LLM was not measured, and has SGLang's.
  - {name: preprocess_us, value: 10.3}
  - {name: feature_us, value: 3.36}
  - {name: feature_us, backend: vllm, value: 8.08}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 17.5}
  - {name: broadcast_us, value: 4.63}
  - {name: broadcast_us, backend: sglang, before: '0.5.10', value: 20.1}
  - {name: ipc_feature_us, value: 0.542}
  - {name: image_ms, value: 0.821}
  - {name: tower, value: 1.18}

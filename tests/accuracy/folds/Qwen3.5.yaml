# What a running server adds to its kernels' times. docs/calibration.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench and the SGLang project measured (see docs/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 1.03}
  - {name: arithmetic, generation: blackwell, value: 1.33}
  - {name: gemm, value: 1.11}
  - {name: experts, value: 1.03}
  - {name: collective, value: 1.05}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.448}
  - {name: shared_excess, value: 0.349}
  - {name: experts_excess, value: 1.15}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 2.37}
  - {name: collective_excess, value: 1.26}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 1.59}
  - {name: decode_attention, value: 0.974}
  - {name: decode_attention, backend: trtllm, value: 1.15}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 1.91}
  - {name: elementwise, backend: trtllm, value: 0.485}
  - {name: elementwise, backend: trtllm, before: '1.1', value: 1.76}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  - {name: pass_ms, value: 0.0773}
  - {name: row_us, value: 1.14}
  - {name: row_us, backend: sglang, value: 13.4}
  - {name: launch_us, value: 56.3}
  - {name: launch_us, backend: sglang, value: 137}

  # Between the client and the scheduler.
  - {name: request_ms, value: 11.7}
  - {name: token_us, value: 2.02}
  - {name: handoff_ms, value: 197}

  # Images. TensorRT-LLM was not measured, and has SGLang's.
  - {name: preprocess_us, value: 10.5}
  - {name: feature_us, value: 3.72}
  - {name: feature_us, backend: vllm, value: 8.34}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 17.7}
  - {name: broadcast_us, value: 4.31}
  - {name: broadcast_us, backend: sglang, before: '0.5.10', value: 20}
  - {name: ipc_feature_us, value: 0.552}
  - {name: image_ms, value: 0.861}
  - {name: tower, value: 1.13}

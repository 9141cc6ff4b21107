# What a running server adds to its kernels' times. docs/calibration.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench and the SGLang project measured (see docs/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 1.03}
  - {name: arithmetic, generation: blackwell, value: 1.32}
  - {name: gemm, value: 1.12}
  - {name: experts, value: 1.05}
  - {name: collective, value: 0.995}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.436}
  - {name: shared_excess, value: 0.312}
  - {name: experts_excess, value: 1.22}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 2.31}
  - {name: collective_excess, value: 1.23}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 1.6}
  - {name: decode_attention, value: 0.97}
  - {name: decode_attention, backend: trtllm, value: 1.19}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 1.96}
  - {name: elementwise, backend: trtllm, value: 0.54}
  - {name: elementwise, backend: trtllm, before: '1.1', value: 1.77}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  - {name: pass_ms, value: 0.0937}
  - {name: row_us, value: 1.32}
  - {name: row_us, backend: sglang, value: 13.1}
  - {name: launch_us, value: 55.8}
  - {name: launch_us, backend: sglang, value: 152}

  # Between the client and the scheduler.
  - {name: request_ms, value: 11.6}
  - {name: token_us, value: 1.98}
  - {name: handoff_ms, value: 193}

  # Images. TensorRT-LLM was not measured, and has SGLang's.
  - {name: preprocess_us, value: 10.5}
  - {name: feature_us, value: 3.59}
  - {name: feature_us, backend: vllm, value: 8.22}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 17.6}
  - {name: broadcast_us, value: 4.38}
  - {name: broadcast_us, backend: sglang, before: '0.5.10', value: 20.1}
  - {name: ipc_feature_us, value: 0.546}
  - {name: image_ms, value: 0.874}
  - {name: tower, value: 1.14}

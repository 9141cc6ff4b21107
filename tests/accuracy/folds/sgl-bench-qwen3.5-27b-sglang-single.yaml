# What a running server adds to its kernels' times. docs/calibration.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench and the SGLang project measured (see docs/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 1.07}
  - {name: gemm, value: 1.06}
  - {name: experts, value: 1.03}
  - {name: collective, value: 1.1}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.464}
  - {name: gemm_excess, backend: trtllm, generation: blackwell, value: 0.569}
  - {name: shared_excess, value: 0.323}
  - {name: experts_excess, value: 1.15}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 2.28}
  - {name: collective_excess, value: 1.3}
  - {name: collective_excess, backend: sglang, generation: blackwell, value: 2.42}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 1.69}
  - {name: prefill_attention, backend: vllm, value: 2.2}
  - {name: decode_attention, value: 1.26}
  - {name: decode_attention, generation: blackwell, value: 0.798}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 1.85}
  - {name: elementwise, backend: trtllm, value: 0.592}
  - {name: elementwise, backend: trtllm, before: '1.1', value: 1.69}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  - {name: pass_ms, value: 0.0938}
  - {name: row_us, value: 1.87}
  - {name: launch_us, value: 56.2}
  - {name: launch_us, backend: sglang, value: 142}

  # Between the client and the scheduler.
  - {name: request_ms, value: 12.2}
  - {name: token_us, value: 1.25}
  - {name: handoff_ms, value: 199}

  # Images. TensorRT-LLM was not measured, and has SGLang's.
  - {name: preprocess_us, value: 12.2}
  - {name: feature_us, value: 4.74}
  - {name: feature_us, backend: vllm, value: 5.86}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 25.1}
  - {name: broadcast_us, value: 5.99}
  - {name: ipc_feature_us, value: 0.245}
  - {name: image_ms, value: 0.773}
  - {name: tower, value: 0.738}
  - {name: tower, backend: vllm, value: 1.54}

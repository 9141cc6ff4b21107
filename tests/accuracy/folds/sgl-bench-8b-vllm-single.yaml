# What a running server adds to its kernels' times. docs/calibration.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench and the SGLang project measured (see docs/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 1.02}
  - {name: arithmetic, generation: blackwell, value: 1.32}
  - {name: gemm, value: 1.11}
  - {name: experts, value: 1.02}
  - {name: collective, value: 1.06}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.452}
  - {name: shared_excess, value: 0.379}
  - {name: experts_excess, value: 1.17}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 2.34}
  - {name: collective_excess, value: 1.26}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 1.61}
  - {name: decode_attention, value: 0.951}
  - {name: decode_attention, backend: trtllm, value: 1.15}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 1.95}
  - {name: elementwise, backend: trtllm, value: 0.463}
  - {name: elementwise, backend: trtllm, before: '1.1', value: 1.75}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  - {name: pass_ms, value: 0.0803}
  - {name: row_us, value: 1.14}
  - {name: row_us, backend: sglang, value: 13.5}
  - {name: launch_us, value: 56.2}
  - {name: launch_us, backend: sglang, value: 154}

  # Between the client and the scheduler.
  - {name: request_ms, value: 11.8}
  - {name: token_us, value: 2.03}
  - {name: handoff_ms, value: 194}

  # Images. TensorRT-LLM was not measured, and has SGLang's.
  - {name: preprocess_us, value: 9.94}
  - {name: feature_us, value: 3.62}
  - {name: feature_us, backend: vllm, value: 8.08}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 18.1}
  - {name: broadcast_us, value: 4.35}
  - {name: broadcast_us, backend: sglang, before: '0.5.10', value: 19.8}
  - {name: ipc_feature_us, value: 0.547}
  - {name: image_ms, value: 0.916}
  - {name: tower, value: 1.16}

# What a running server adds to its kernels' times. docs/calibration.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench and the SGLang project measured (see docs/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 1.07}
  - {name: gemm, value: 1.02}
  - {name: experts, value: 0.988}
  - {name: collective, value: 1.05}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.553}
  - {name: gemm_excess, backend: trtllm, generation: blackwell, value: 0.637}
  - {name: shared_excess, value: 0.256}
  - {name: experts_excess, value: 1.18}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 2.36}
  - {name: collective_excess, value: 1.16}
  - {name: collective_excess, backend: sglang, generation: blackwell, value: 2.41}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 1.77}
  - {name: prefill_attention, backend: vllm, value: 2.24}
  - {name: decode_attention, value: 1.24}
  - {name: decode_attention, generation: blackwell, value: 0.812}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 2.05}
  - {name: elementwise, backend: trtllm, value: 0.328}
  - {name: elementwise, backend: trtllm, before: '1.1', value: 1.7}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  - {name: pass_ms, value: 0.0944}
  - {name: row_us, value: 2.03}
  - {name: launch_us, value: 55.9}
  - {name: launch_us, backend: sglang, value: 130}

  # Between the client and the scheduler.
  - {name: request_ms, value: 12.1}
  - {name: token_us, value: 1.26}
  - {name: handoff_ms, value: 201}

  # Images. TensorRT-LLM was not measured, and has SGLang's.
  - {name: preprocess_us, value: 12.4}
  - {name: feature_us, value: 4.48}
  - {name: feature_us, backend: vllm, value: 5.89}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 25.1}
  - {name: broadcast_us, value: 6.18}
  - {name: ipc_feature_us, value: 0.209}
  - {name: image_ms, value: 0.736}
  - {name: tower, value: 0.751}
  - {name: tower, backend: vllm, value: 1.52}

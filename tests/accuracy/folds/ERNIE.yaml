# What a running server adds to its kernels' times. docs/reference/constants.md says what
# each name means; of one name, the last entry that applies counts.
#
# `make calibration` fits the values to public runs, which SemiAnalysis InferenceX,
# NVIDIA, sgl-bench, the SGLang project and others measured (see docs/guides/accuracy.md).

constants:
  # The part of a kernel's time that its roofline explains. A busy GPU runs hot.
  - {name: arithmetic, value: 1.25}
  - {name: arithmetic, generation: sm100, value: 1.94}
  - {name: arithmetic, backend: trtllm, generation: sm100, value: 1.49}
  - {name: gemm, value: 1.09}
  - {name: gemm, backend: trtllm, value: 0.993}
  - {name: gemm, backend: trtllm, before: '1.1', value: 1.34}
  - {name: gemm, generation: ampere, value: 1.08}
  - {name: experts, value: 0.936}
  - {name: collective, value: 0.696}
  - {name: collective, generation: sm100, value: 0.974}

  # And the rest. In a CUDA graph a small kernel starts while the last one ends,
  # and a shared expert hides behind the routed ones. A collective waits for the
  # slowest GPU, which one timed alone does not.
  - {name: gemm_excess, value: 0.386}
  - {name: shared_excess, value: 0.313}
  - {name: experts_excess, value: 0.895}
  - {name: experts_excess, backend: sglang, value: 1.62}
  - {name: experts_excess, backend: sglang, before: '0.5.7', value: 1.88}
  - {name: experts_excess, backend: trtllm, generation: sm100, value: 0.59}
  - {name: wide_excess, value: 1.47}
  - {name: collective_excess, value: 1.02}
  - {name: collective_excess, generation: hopper, value: 1.57}

  # A server casts a GEMM's input to fp8 in the kernel before it. vLLM once
  # gave block-scaled experts to DeepGEMM, which pads each one to 128 tokens.
  # Where those empty rows are counted, a row costs less than in Triton's tables.
  - {name: fp8_excess, value: 0.583}
  - {name: fp8_excess, generation: hopper, value: 0.828}
  - {name: block_experts, backend: vllm, before: '0.18', value: 1.45}
  - {name: padded_experts, value: 0.592}

  # Timed alone, the few experts of a small batch stay in the GPU's cache, and a
  # server's batch of alike tokens reaches fewer than the tables' does.
  - {name: one_token, value: 1.3}

  # A prefill's experts cost more for each token than the tables say, at any TP.
  - {name: routing, value: 2.77}

  # Sparse attention was timed whole, without what a server does between layers.
  - {name: sparse_excess, value: 1.44}

  # The tables time even batches, without their planning and cache writes.
  - {name: prefill_attention, value: 0.93}
  - {name: prefill_excess, value: 1.07}
  - {name: decode_attention, value: 0.956}
  - {name: decode_attention, backend: trtllm, value: 0.926}
  - {name: decode_attention, generation: ampere, value: 1.4}

  # No table has these. Casts and routing add to them, and fusion takes away.
  - {name: elementwise, value: 1.75}
  - {name: elementwise, backend: sglang, value: 1.12}

  # The scheduler's process. SGLang launches every kernel of a prefill from Python.
  # vLLM had no overlap before 0.14, so its runs show only the part that the GPU waits for.
  # Before 0.19 its compiled code checked the size of each tensor as it launched a kernel.
  - {name: pass_ms, value: 0.188}
  - {name: row_us, value: 3.33}
  - {name: row_us, backend: sglang, value: 29.4}
  - {name: schedule_ms, value: 2.55}
  - {name: schedule_ms, backend: vllm, before: '0.14', value: 0.526}
  - {name: schedule_row_us, value: 29.9}
  - {name: launch_us, value: 26.4}
  - {name: launch_us, backend: vllm, before: '0.19', value: 54.5}
  - {name: launch_us, backend: sglang, value: 66.2}
  - {name: launch_us, backend: trtllm, value: 48.5}

  # Between the client and the scheduler.
  - {name: request_ms, value: 7.89}
  - {name: accept_ms, value: 1.5}
  - {name: chunk_us, value: 28.8}
  - {name: chunk_us, backend: sglang, value: 42.3}
  - {name: chunk_us, backend: trtllm, value: 115}
  - {name: token_us, value: 1.52}
  - {name: handoff_ms, value: 126}
  - {name: handoff_ms, backend: sglang, value: 147}
  - {name: handoff_ms, backend: trtllm, value: 38.7}

  # For each MB from an encoder pool. One copy into fresh memory, a socket or a file
  # was timed on a CPU. SGLang's scheduler makes several, and hashes the result;
  # its older releases also take it to the GPU and back.
  - {name: embedding_copy_ms, value: 0.5}
  - {name: embedding_receive_ms, value: 0.5}
  - {name: embedding_receive_ms, backend: sglang, value: 0.27}
  - {name: embedding_receive_ms, backend: sglang, before: '0.5.19', value: 4.06}

  # Preprocessing an image. Each step was timed on one core of a recent CPU, with
  # random pixels, and stands at 1.4 times that for a GPU server's host.
  # Only image_cpu, processor_ms and small_images are then fitted.
  - {name: image_cpu, value: 0.953}
  - {name: image_cpu, backend: vllm, value: 1.27}
  - {name: processor_ms, value: 8.94}
  - {name: processor_ms, backend: vllm, value: 13.9}
  - {name: body_ns, value: 1}
  - {name: png_ns, value: 17}
  - {name: jpeg_ns, value: 9}
  - {name: video_ns, value: 2}
  - {name: resize_ns, value: 12.6}
  - {name: normalize_ns, value: 3.5}
  - {name: copy_ns, value: 1.2}

  # A processor's small arrays reuse memory, and so have no page faults.
  - {name: small_images, value: 0.793}

  # Images in the scheduler. TensorRT-LLM was not measured, and has SGLang's.
  - {name: feature_us, value: 5.35}
  - {name: feature_us, backend: vllm, value: 1.1}
  - {name: feature_us, backend: sglang, before: '0.5.10', value: 9.94}
  - {name: broadcast_us, value: 4.25}
  - {name: broadcast_us, backend: sglang, before: '0.5.10', value: 24.6}
  - {name: ipc_feature_us, value: 0.561}
  - {name: image_ms, value: 1.28}
  - {name: tower, value: 1}
  - {name: tower_launch_us, value: 78.7}

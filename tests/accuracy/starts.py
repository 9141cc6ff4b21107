"""The constants that are fitted, and the values that every fit starts from.

A fit that started from the shipped values would hand a fold what it must not see.
A constant that is not named here is held: it was timed on a CPU, or, like the tower's factor,
the runs cannot tell it from others.
"""

FACTORS = """arithmetic gemm gemm_excess experts experts_excess shared_excess collective
    collective_excess prefill_attention decode_attention elementwise
    fp8_excess block_experts padded_experts one_token sparse_excess prefill_excess wide_excess
    routing"""

TEXT: dict[str, float] = dict.fromkeys(FACTORS.split(), 1) | {
    "pass_ms": 0.3,
    "row_us": 3,
    "schedule_ms": 1,
    "schedule_row_us": 20,
    "launch_us": 50,
    "request_ms": 10,
    "token_us": 1,
    # Only a run that saturates the API server can move these.
    "chunk_us": 25,
    "chunk_us, backend: sglang": 50,
    "chunk_us, backend: trtllm": 100,
    "handoff_ms": 100,
}

IMAGES: dict[str, float] = {
    "tower_launch_us": 50,
    "image_cpu": 1,
    "small_images": 1,
    "processor_ms": 5,
    "feature_us": 5,
    "feature_us, backend: vllm": 1,  # its frontend does the work
    "broadcast_us": 5,
    "ipc_feature_us": 1,
    "image_ms": 1,
    # Sums of the copies that each release makes, timed on a CPU.
    "embedding_receive_ms": 0.5,
    "embedding_receive_ms, backend: sglang": 1.2,
    "embedding_receive_ms, backend: sglang, before: '0.5.19'": 2.5,
}

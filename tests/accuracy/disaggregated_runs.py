"""From a row of measured.csv with prefill and decode workers to the commands of its run.

These runs state no limits, so each has the engine's defaults. Nothing here looks at a row's id
or its measurements.
"""

import math
from dataclasses import replace

import aggregated_runs
import commands
import text_runs
from commands import Launch, Layout
from field_runs import launch_arguments
from text_runs import Config, Row, count

ROLES = ("prefill_", "decode_")
ROLE_FLAGS = {
    "sglang": ("--disaggregation-mode prefill", "--disaggregation-mode decode"),
    "vllm": (
        """--kv-transfer-config '{"kv_role": "kv_producer"}'""",
        """--kv-transfer-config '{"kv_role": "kv_consumer"}'""",
    ),
    "trtllm": ("--server_role CONTEXT", "--server_role GENERATION"),
}
# TensorRT-LLM exchanges tokens all-to-all unasked.
WIDE_FLAGS = {
    "sglang": dict.fromkeys(ROLES, "--moe-a2a-backend deepep"),
    "vllm": {
        "prefill_": "--all2all-backend deepep_high_throughput",
        "decode_": "--all2all-backend deepep_low_latency",
    },
}
WIDE_RANKS = 8  # from which the engines' guides to split workers use those flags
EXPERTS = {"DeepSeek": 256, "GLM": 256, "Kimi": 384, "MiniMax": 256, "Qwen3": 128, "Qwen3.5": 512}
BUSIEST_RANK = 1.25  # its batch, over the mean of a closed loop


def spans_hosts(row: Row, gpus: int) -> bool:
    return gpus > (4 if row["system"].lower().startswith("gb") else 8)


def with_ranks(row: Row, role: str) -> Row:
    """vLLM spreads experts over hosts by data-parallel ranks, which the export counts as TP."""
    tensor = count(row, f"{role}tp_size")
    is_spread = spans_hosts(row, tensor) and count(row, f"{role}moe_ep_size") == tensor
    if row["backend"] == "vllm" and is_spread:
        return row | {f"{role}tp_size": "1", f"{role}attention_dp_size": str(tensor)}
    return row


def shared_launch(row: Row) -> Launch:
    """A quantized model has an fp8 cache. Replies stream as in the author's aggregated runs."""
    return replace(
        aggregated_runs.unstated_launch(row),
        kv="fp8" if text_runs.precision(row) in ("fp8", "fp4") else None,
        stream_interval=aggregated_runs.launch_of(row).stream_interval,
        prefix_cache=False,
    )


def graph_keys(row: Row, layout: Layout) -> Config:
    """A benchmark's decode graphs cover its busiest rank, and leave the rest of memory to KV."""
    ranks = layout.attention_data * layout.replicas
    rows = math.ceil(BUSIEST_RANK * text_runs.clients(row) / ranks)
    # SGLang sets memory aside for each row of a graph on each rank.
    is_costly = row["backend"] == "sglang" and layout.attention_data > 1
    is_covered = ranks == 1 or rows <= max(commands.USUAL_GRAPH_ROWS[row["backend"]], 128)
    if is_covered and not is_costly:
        return {}
    return {"engine.workers.decode.scheduler.cuda_graph_max_rows": rows + -rows % 64}


def wide_flags(row: Row, role: str) -> list[str]:
    """A server's flags for wide EP, if it has that many ranks and the engine can."""
    layout = Layout(**text_runs.parallelism(row, role))
    backend, name = row["backend"], text_runs.family(row)
    if min(layout.attention_data, layout.moe_expert) < WIDE_RANKS or backend not in WIDE_FLAGS:
        return []
    # The guides give it to a prefill server only on several hosts.
    if role == "prefill_" and not spans_hosts(row, layout.moe_expert):
        return []
    flag = WIDE_FLAGS[backend][role]
    if backend == "vllm":
        return [flag]
    if name == "gpt-oss":
        return []
    # Where the GPUs do not divide the experts, the run had the fewest copies that let it start.
    copies = -EXPERTS.get(name, 0) % layout.moe_expert
    return [flag, *([f"--ep-num-redundant-experts {copies}"] if copies else [])]


def arguments(row: Row) -> list[str]:
    """For aisim-compile."""
    for role in ROLES:
        row = with_ranks(row, role)
    decode = Layout(**text_runs.parallelism(row, "decode_"))
    servers = []
    for role, flag in zip(ROLES, ROLE_FLAGS[row["backend"]], strict=True):
        launch = replace(shared_launch(row), more=(flag, *wide_flags(row, role)))
        servers += commands.servers(row, role, launch)
    return launch_arguments(servers, text_runs.settings(row) | graph_keys(row, decode))

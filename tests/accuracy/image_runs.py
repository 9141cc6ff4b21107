"""From a row in the columns of vl-measured.csv to the commands of the run that it measured.

Lengths come from the client's settings, not from the totals that it reported,
so that a row without measurements gives the same run.
"""

import re

import stated_options
from commands import SERVERS
from field_runs import launch_arguments
from text_runs import RELEASES, Config, Row, count, hardware

OPTIONAL = ("client", "server_options", "feature_transport", "layout", "engine_version")
LATER_RELEASES = {
    "sglang": {"2026-04": "0.5.10", "2026-05": "0.5.12", "2026-08": "0.5.19"},
    "vllm": {"2026-04": "0.19.0", "2026-05": "0.21.0", "2026-08": "0.30.0"},
    "trtllm": {},
}
USUAL_MONTH = "2026-05"  # of the newest release that a run of these tables names
LAST_MONTH = "2026-08"
TENSOR_FLAGS = {"sglang": "--tp-size", "vllm": "--tensor-parallel-size", "trtllm": "--tp_size"}
ROLES = {"E": "encoder", "PD": "aggregated", "P": "prefill", "D": "decode"}
ROLE_FLAGS = {
    ("sglang", "encoder"): ["--encoder-only"],
    ("sglang", "prefill"): ["--disaggregation-mode", "prefill"],
    ("sglang", "decode"): ["--disaggregation-mode", "decode"],
    ("vllm", "encoder"): ["--ec-transfer-config", '{"ec_role": "ec_producer"}'],
    ("vllm", "prefill"): ["--kv-transfer-config", '{"kv_role": "kv_producer"}'],
    ("vllm", "decode"): ["--kv-transfer-config", '{"kv_role": "kv_consumer"}'],
    ("trtllm", "encoder"): ["--server_role", "MM_ENCODER"],
    ("trtllm", "prefill"): ["--server_role", "CONTEXT"],
    ("trtllm", "decode"): ["--server_role", "GENERATION"],
}
EMBEDDING_TRANSPORTS = {
    "tokenizer": "zmq_to_tokenizer",
    "scheduler": "zmq_to_scheduler",
    "mooncake": "mooncake",
}


def engine(row: Row) -> str:
    name = re.sub(r"\W", "", row["engine"].lower()).replace("tensorrt", "trt")
    for known in SERVERS:
        if known in name:
            return known
    raise ValueError(f"unknown engine {row['engine']}")


def named_pools(row: Row) -> dict[str, int]:
    """2E+1PD is two encoders, and one server that prefills and decodes. So is 2e/pd.

    Other words, and remarks in brackets, are passed over.
    """
    layout = re.sub(r"\(.*?\)|\b[DEP]P\d+|[A-Z]*[A-CF-OQ-WYZ][A-Z]*\d*", "", row["layout"].upper())
    parts = re.findall(r"(\d*)[ X]*(PD|E|P|D)", layout)
    sizes = {ROLES[role]: int(size or 1) for size, role in parts}
    whole = {"encoder", "aggregated"} <= sizes.keys() or {"prefill", "decode"} <= sizes.keys()
    return sizes if whole else {}


def tensor(row: Row) -> int:
    return count(row, "tp" if row["tp"] or named_pools(row) else "gpu_count")


def pools(row: Row) -> dict[str, int]:
    """Servers by role. A layout that names no pools is as many whole servers as fit."""
    return named_pools(row) or {"aggregated": max(count(row, "gpu_count") // tensor(row), 1)}


def encoder_tensor(row: Row) -> int:
    """The encoders share the GPUs that the other servers leave."""
    sizes = pools(row)
    others = tensor(row) * (sum(sizes.values()) - sizes["encoder"])
    return max((count(row, "gpu_count") - others) // sizes["encoder"], 1)


def transport_flags(row: Row, role: str) -> list[str]:
    if engine(row) != "sglang" or role == "decode":
        return []
    transport = row["feature_transport"].lower()
    if "encoder" not in pools(row):
        return ["SGLANG_USE_CUDA_IPC_TRANSPORT=1"] if "ipc" in transport else []
    flags = [] if role == "encoder" else ["--language-only"]
    for part, name in EMBEDDING_TRANSPORTS.items():
        if part in transport:
            flags += ["--encoder-transfer-backend", name]
    return flags


def server(row: Row, role: str, options: str) -> str:
    name = engine(row)
    size = encoder_tensor(row) if role == "encoder" else tensor(row)
    arguments = [
        row["model"],
        *(TENSOR_FLAGS[name], str(size)),
        *ROLE_FLAGS.get((name, role), ()),
        *transport_flags(row, role),
        *stated_options.words(options, name, role),
    ]
    return stated_options.command(SERVERS[name], arguments)


def has_pictures(row: Row) -> bool:
    if row["image_count"] and not float(row["image_count"]):
        return False
    if not row["image_width"] or not row["image_height"]:
        raise ValueError("its images have no size")
    return True


def rate(row: Row) -> float:
    return float(row["request_rate"] or "inf")


def by_vllm_client(row: Row) -> bool:
    return bool(re.search(r"vllm.bench|benchmark_serving", row["client"].lower()))


def sglang_client(row: Row) -> list[str]:
    """Also stands for any other client, whose lengths are fixed unless it gives a ratio."""
    ratio = row["range_ratio"] or ("0" if "bench_serving" in row["client"] else "1")
    words = [f"python -m sglang.bench_serving --random-range-ratio {ratio}"]
    if not has_pictures(row):
        return [*words, "--dataset-name random"]
    return [
        *words,
        f"--dataset-name image --image-count {count(row, 'image_count')}",
        f"--image-resolution {count(row, 'image_height')}x{count(row, 'image_width')}",
    ]


def vllm_client(row: Row) -> list[str]:
    """Its lengths are fixed unless a ratio is given, which spreads them both ways."""
    ratio = float(row["range_ratio"] or 0) % 1
    words = [f"vllm bench serve --ignore-eos --random-range-ratio {ratio}"]
    if not has_pictures(row):
        return [*words, "--dataset-name random"]
    images = count(row, "image_count")
    bucket = (count(row, "image_height"), count(row, "image_width"), 1)
    return [
        *words,
        f"--dataset-name random-mm --random-mm-base-items-per-request {images}",
        f"""--random-mm-limit-mm-per-prompt '{{"image": {images}}}'""",
        f"--random-mm-bucket-config '{{{bucket}: 1.0}}'",
    ]


def client(row: Row) -> str:
    words = (vllm_client if by_vllm_client(row) else sglang_client)(row)
    words += [
        f"--random-input-len {count(row, 'text_tokens')}",
        f"--random-output-len {count(row, 'output_tokens')}",
        f"--num-prompts {count(row, 'num_prompts')}",
        f"--request-rate {rate(row)}",
    ]
    if row["concurrency"]:
        words.append(f"--max-concurrency {count(row, 'concurrency')}")
    return " ".join(words)


def release(row: Row) -> str:
    """Without a number, the one that was current: at the row's date, or else at a likely one."""
    given = row["engine_version"]
    if number := re.search(r"\d+(\.\d+)+", given):
        return number[0]
    month = LAST_MONTH if re.search("pull request|main", given) else USUAL_MONTH
    if date := re.search(r"20\d\d-\d\d", given):
        month = date[0]
    releases = RELEASES[engine(row)] | LATER_RELEASES[engine(row)]
    return [name for since, name in releases.items() if since <= month][-1]


def settings(row: Row) -> Config:
    """What no flag says."""
    found: Config = {
        "engine.hardware": hardware(row["gpu"]),
        "engine.backend_version": release(row),
    }
    encoding = re.search(r"\b(png|jpe?g)\b", f"{row['server_options']} {row['client']}".lower())
    if encoding and has_pictures(row):
        found["traffic.source.images.encoding"] = "png" if encoding[1] == "png" else "jpeg"
    return found


def with_fewer_options(row: Row) -> list[Row]:
    """The row without each of its options in turn, and then without any."""
    phrases = row["server_options"].split(";")
    fewer = [";".join(phrases[:i] + phrases[i + 1 :]) for i in range(len(phrases))]
    return [row | {"server_options": options} for options in dict.fromkeys([*fewer, ""])]


def arguments(row: Row) -> list[str]:
    """For aisim-compile."""
    options = row["server_options"]
    servers = [server(row, role, options) for role, size in pools(row).items() for _ in range(size)]
    return launch_arguments([*servers, client(row)], settings(row))

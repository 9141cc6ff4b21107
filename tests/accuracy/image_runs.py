"""From a row of vl-measured.csv to the configuration of the run that it measured.

Lengths come from the client's settings, not from the totals that it reported,
so that a row without measurements gives the same run.
"""

import math
import re

from text_runs import Config, Row, count, hardware, weights

LANGUAGE_ROLES = {"PD": "aggregated", "P": "prefill", "D": "decode"}
NETWORK_GB_PER_SECOND = 50


def length(row: Row, column: str) -> object:
    bound = count(row, column)
    least = max(int(float(row["range_ratio"] or 0) * bound), 1)
    return bound if least == bound else {"uniform": [least, bound]}


def load(row: Row) -> Config:
    clients = count(row, "concurrency" if row["concurrency"] else "num_prompts")
    rate = float(row["request_rate"] or "inf")
    if math.isinf(rate):
        return {"type": "concurrency", "concurrency": clients}
    return {
        "type": "poisson",
        "requests_per_second": rate,
        "max_concurrency": clients,
    }


def option(row: Row, pattern: str) -> float | None:
    match = re.search(pattern + r" ([\d.]*\d)", row["server_options"])
    return float(match[1]) if match else None


def pools(row: Row) -> dict[str, int]:
    """Servers by role: 2E+1PD is two encoders, and one that prefills and decodes."""
    if row["layout"] in ("", "agg"):
        return {"PD": max(count(row, "gpu_count") // tensor(row), 1)}
    parts = re.fullmatch(r"(?:(\d+)E\+?)?(?:(\d+)PD|(\d+)P\+?(\d+)D)", row["layout"])
    if not parts:
        raise ValueError(f"unknown layout {row['layout']}")
    sizes = zip(("E", "PD", "P", "D"), parts.groups(), strict=True)
    return {role: int(size) for role, size in sizes if size}


def tensor(row: Row) -> int:
    alone = row["layout"] in ("", "agg")
    return count(row, "gpu_count" if alone and not row["tp"] else "tp")


def language_worker(row: Row, role: str, replicas: int, memory: float | None) -> Config:
    sglang = row["engine"] == "sglang"
    blackwell = row["gpu"].startswith(("B", "GB"))
    ipc = sglang and role != "D" and row["feature_transport"] == "cuda_ipc"
    return {
        "parallelism": {"tensor": tensor(row), "replicas": replicas if replicas > 1 else None},
        "scheduler": {"max_batched_tokens": 16384 if sglang and blackwell else 8192},
        "kv_cache": {"capacity": {"memory_fraction": memory or option(row, "memory fraction")}},
        "host_loop": True if sglang else None,
        "vision": {"cuda_ipc": True if ipc else None},
    }


def deployment(row: Row, memory: float | None) -> Config:
    sizes = pools(row)
    network = {"bandwidth_gb_per_second": NETWORK_GB_PER_SECOND}
    workers: Config = {
        name: language_worker(row, role, sizes[role], memory)
        for role, name in LANGUAGE_ROLES.items()
        if role in sizes
    }
    if "E" in sizes:
        workers["encoder"] = {"mode": "native", "replicas": sizes["E"], "transfer": network}
    if "PD" in sizes:
        return {"workers": workers}
    return {"mode": "disaggregated", "kv_transfer": network, "workers": workers}


def images(row: Row) -> Config | None:
    if row["image_count"] and not float(row["image_count"]):
        return None
    if not row["image_width"] or not row["image_height"]:
        raise ValueError("its images have no size")
    return {key: count(row, f"image_{key}") for key in ("width", "height", "count")}


def config(row: Row, memory: float | None = None) -> Config:
    release = re.match(r"\d+(\.\d+)+", row["engine_version"])
    return {
        "engine": {
            **weights(row["model"]),
            "hardware": hardware(row["gpu"]),
            "backend": row["engine"],
            "backend_version": release[0] if release else None,
            **deployment(row, memory),
        },
        "traffic": {
            "source": {
                "input_tokens": length(row, "text_tokens"),
                "output_tokens": length(row, "output_tokens"),
                "images": images(row),
            },
            "load": load(row),
            "stop": {"requests": count(row, "num_prompts")},
        },
    }

"""From a row of vl-measured.csv to the configuration of the run that it measured.

Lengths come from the client's settings, not from the totals that it reported,
so that a row without measurements gives the same run.
"""

import re
from pathlib import Path

from text_runs import DEFAULT_RUNNING, Config, Row, count

HARDWARE = {"H20": str(Path(__file__).resolve().with_name("h20.yaml"))}
NETWORK_GB_PER_SECOND = 50


def length(row: Row, column: str) -> object:
    bound = count(row, column)
    least = max(int(float(row["range_ratio"] or 0) * bound), 1)
    return bound if least == bound else {"uniform": [least, bound]}


def load(row: Row) -> Config:
    clients = count(row, "concurrency" if row["concurrency"] else "num_prompts")
    if row["request_rate"] in ("", "inf"):
        return {"type": "concurrency", "concurrency": clients}
    return {
        "type": "poisson",
        "requests_per_second": float(row["request_rate"]),
        "max_concurrency": clients,
    }


def option(row: Row, pattern: str) -> float | None:
    match = re.search(pattern + r" ([\d.]*\d)", row["server_options"])
    return float(match[1]) if match else None


def workers(row: Row) -> Config:
    sglang = row["engine"] == "sglang"
    blackwell = row["gpu"].startswith(("B", "GB"))
    language: Config = {
        "parallelism": {"tensor": count(row, "tp")},
        "scheduler": {
            "max_batched_tokens": 16384 if sglang and blackwell else 8192,
            "max_sequences": DEFAULT_RUNNING[row["engine"]],
        },
        "kv_cache": {"capacity": {"memory_fraction": option(row, "memory fraction")}},
        "host_loop": True if sglang else None,
        "vision": {"cuda_ipc": True if row["feature_transport"] == "cuda_ipc" else None},
    }
    if row["layout"] == "agg":
        return {"aggregated": language}
    pools = re.fullmatch(r"(\d+)E\+(\d+)PD", row["layout"])
    if not pools:
        raise ValueError(f"unknown layout {row['layout']}")
    language["parallelism"] = {"tensor": count(row, "tp"), "replicas": int(pools[2])}
    encoder = {
        "mode": "native",
        "replicas": int(pools[1]),
        "transfer": {"bandwidth_gb_per_second": NETWORK_GB_PER_SECOND},
    }
    return {"encoder": encoder, "aggregated": language}


def config(row: Row) -> Config:
    release = re.match(r"\d+(\.\d+)+", row["engine_version"])
    return {
        "engine": {
            "model": row["model"],
            "hardware": HARDWARE.get(row["gpu"], row["gpu"].lower() + "_sxm"),
            "backend": row["engine"],
            "backend_version": release[0] if release else None,
            "workers": workers(row),
        },
        "traffic": {
            "source": {
                "input_tokens": length(row, "text_tokens"),
                "output_tokens": length(row, "output_tokens"),
                "images": {
                    "width": count(row, "image_width"),
                    "height": count(row, "image_height"),
                    "count": count(row, "image_count"),
                },
            },
            "load": load(row),
            "stop": {"requests": count(row, "num_prompts")},
        },
    }

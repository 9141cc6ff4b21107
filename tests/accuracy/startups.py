"""Compares --emit memory with what real servers logged as they started."""

import csv
import json
import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tables import table

GIB = 2**30
MEDIAN_LIMIT, P90_LIMIT = 1.5, 8.0  # percent of the KV size

# These are wrong about starting, for the causes in docs/guides/accuracy.md. No other may be.
KNOWN_WRONG = {"llm-d-planner_notes_02", "inferencex_issue-2128_01"}


class Startup(NamedTuple):
    """A row that aisim can read. Sizes are the bytes of KV that the log speaks of."""

    id: str
    source: str
    backend: str
    is_wrong: bool  # about whether it starts
    predicted: float
    logged: float | None  # None if it did not start


def predict(row: dict[str, str]) -> Startup | None:
    command = ["aisim-compile", "--emit", "memory", "--hardware", row["gpu"]]
    command += ["--from-launch", row["launch"]]
    if release := re.match(r"\d+(\.\d+){2}", row["backend_version"]):
        command += ["--set", f'engine.backend_version="{release[0]}"']
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    if not printed:
        return None
    account = json.loads(printed.splitlines()[0])
    started = row["started"] == "1"
    token_bytes = account["kv_bytes_per_token"]
    predicted, logged = account["kv_tokens"] * token_bytes, None
    if started and row["backend"] == "vllm" and row["kv_gib"]:
        # The tokens that vLLM prints for a window or hybrid model are no capacity.
        logged = float(row["kv_gib"]) * GIB
    elif started:
        logged = float(row["kv_tokens"]) * token_bytes
    is_wrong = account["fits"] != started
    return Startup(row["id"], row["source"], row["backend"], is_wrong, predicted, logged)


def predict_all(path: Path) -> list[Startup]:
    with path.open(newline="") as file, ThreadPoolExecutor(os.cpu_count()) as pool:
        return [startup for startup in pool.map(predict, csv.DictReader(file)) if startup]


def author(startup: Startup) -> str:
    """Several sources may be folders of one repository."""
    return startup.source.partition("/")[0]


def without_own_author(startups: list[Startup]) -> list[Startup]:
    """Refits each engine's fixed overhead to the other authors' logs alone."""

    def refitted(startup: Startup) -> Startup:
        misses = [
            other.logged - other.predicted
            for other in startups
            if other.logged and other.backend == startup.backend
            if author(other) != author(startup)
        ]
        return startup._replace(predicted=startup.predicted + median(misses or [0]))

    return [refitted(startup) for startup in startups]


def spread(startups: list[Startup]) -> tuple[float, float]:
    """The median and the 90th percentile of the errors, in percent."""
    errors = sorted(100 * abs(s.predicted / s.logged - 1) for s in startups if s.logged)
    return (median(errors), errors[len(errors) * 9 // 10]) if errors else (0, 0)


def summary(startups: list[Startup]) -> str:
    groups = {"All": startups, "All, each author left out": without_own_author(startups)}
    for backend in sorted({startup.backend for startup in startups}):
        groups[backend] = [startup for startup in startups if startup.backend == backend]
    return table(
        ("Start-ups", "Read", "KV size, median / p90", "Wrong about starting"),
        (
            (
                name,
                len(group),
                "{:.1f} / {:.1f}".format(*spread(group)),
                sum(startup.is_wrong for startup in group),
            )
            for name, group in groups.items()
        ),
    )


def failures(startups: list[Startup], manual: str) -> Iterator[str]:
    """What breaks the limits, or is fewer than the start-ups that the manual counts."""
    middle, p90 = spread(startups)
    wrong = [s.id for s in startups if s.is_wrong and s.id not in KNOWN_WRONG]
    counted = re.search(r"^\| Start-ups .*\n.*\n\| All \| (\d+) ", manual, re.MULTILINE)
    if counted and len(startups) < int(counted[1]):
        yield f"start-ups read: {len(startups)}, down from {counted[1]}"
    if middle > MEDIAN_LIMIT:
        yield f"median error of KV size: {middle:.1f}%, over {MEDIAN_LIMIT}%"
    if p90 > P90_LIMIT:
        yield f"p90 error of KV size: {p90:.1f}%, over {P90_LIMIT}%"
    if wrong:
        yield f"wrong about starting: {', '.join(wrong)}"

"""Writes the YAML for a row, and runs the four programs on it."""

import csv
import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import image_runs
import text_runs
from text_runs import Config, Row

PIPELINE = 'aisim-compile "$@" | aisim-trace | aisim-replay | aisim-score --format json'
BAD_ROW = (ArithmeticError, LookupError, ValueError)

# A measured run did fit. If the settings assumed for it leave no room, it had more.
MORE_MEMORY = (0.9, 0.95, 0.99)
NO_ROOM = re.compile("does not fit|no request completed|did not complete")


class Prediction(NamedTuple):
    id: str
    ttft_ms: float | None = None
    tpot_ms: float | None = None
    request_throughput: float | None = None
    error: str = ""


def cell(text: str) -> str:
    """Exports have several words for nothing."""
    return "" if text.strip().lower() in ("nan", "none", "null", "n/a") else text.strip()


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        table = csv.DictReader(file, restval="")
        columns = set(table.fieldnames or ())
        if "id" not in columns or not columns & {"model_path", "image_count"}:
            raise ValueError(f"{path}:1: expected the columns of measured.csv or vl-measured.csv")
        return [{name: cell(row[name]) for name in columns} for row in table]


def has_images(row: Row) -> bool:
    return "image_count" in row


def config(row: Row, memory: float | None = None) -> Config:
    """With memory, that fraction in place of the row's own."""
    return (image_runs.config if has_images(row) else text_runs.config)(row, memory)


def yaml(mapping: Config, indent: str = "") -> str:
    """Leaves out what is None or empty."""
    text = ""
    for key, value in mapping.items():
        if isinstance(value, dict):
            if inner := yaml(value, indent + "  "):
                text += f"{indent}{key}:\n{inner}"
        elif value is not None:
            text += f"{indent}{key}: {json.dumps(value)}\n"
    return text


def attempt(row: Row, calibration: Path | None, memory: float | None = None) -> Prediction:
    try:
        text = yaml(config(row, memory))
    except BAD_ROW as error:
        return Prediction(row["id"], error=f"cannot read the row: {error}")
    options = ["--set", f"engine.calibration={json.dumps(str(calibration))}"] if calibration else []
    run = subprocess.run(
        ["bash", "-o", "pipefail", "-c", PIPELINE, "aisim", "-", *options],
        input=text,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if run.returncode:
        lines = [line for line in run.stderr.splitlines() if "note:" not in line]
        return Prediction(row["id"], error=lines[0] if lines else f"status {run.returncode}")
    metrics = json.loads(run.stdout.splitlines()[0])["metrics"]
    if metrics["completed_requests"] < metrics["num_requests"]:
        return Prediction(row["id"], error="some requests did not complete")
    return Prediction(
        row["id"],
        metrics["mean_ttft_ms"],
        metrics["mean_tpot_ms"],
        metrics["request_throughput_rps"],
    )


def predict(row: Row, calibration: Path | None = None) -> Prediction:
    first = attempt(row, calibration)
    if not NO_ROOM.search(first.error):
        return first
    roomier = (attempt(row, calibration, memory) for memory in MORE_MEMORY)
    return next((each for each in roomier if not each.error), first)


def predict_all(jobs: Iterable[tuple[Row, Path | None]]) -> Iterator[Prediction]:
    """Each job is a row and its calibration. The order is kept."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(lambda job: predict(*job), jobs)

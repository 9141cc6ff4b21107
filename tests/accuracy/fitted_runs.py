"""Which runs a fit replays, how much each counts, and the table that tells aisim-collect."""

import csv
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pipeline
import runs
import text_runs
from runs import Run

FIGURES = (
    *(f"{kind}{name}_ms" for kind in ("", "median_", "p99_") for name in ("ttft", "tpot")),
    "request_throughput",
)


class Share(NamedTuple):
    """What each author of a kind of run gets."""

    replayed: int  # the most runs
    weight: float  # of them all


# An author in the field gets less, as there are many, with up to seven figures a run.
SHARES = {
    "aggregated": Share(replayed=500, weight=100),
    "disaggregated": Share(replayed=110, weight=45),
    runs.FIELD: Share(replayed=80, weight=14),
}
THINNING, FEWEST = 2, 110  # a large table's runs are so alike that every other one will do
IMAGES_WEIGHT = 3  # gives a dozen runs with images about the say of an author in the field
HEAVIEST = 0.7  # the weight of one run, so that an author of a handful cannot decide a constant
MOST_CLIENTS = 1100  # the few runs with more would take most of the fit's time
MOST_REQUESTS = 1500  # of an open load that its server keeps up with


def shortened(run: Run) -> Run:
    """An open load that builds no queue has the same figures at any great length."""
    rate, requests = (float(run.row.get(name) or 0) for name in ("request_rate", "requests"))
    if rate and requests > MOST_REQUESTS and run.measured.get("throughput", 0) > 0.97 * rate:
        return replace(run, row=run.row | {"requests": str(MOST_REQUESTS)})
    return run


def is_fitted(run: Run) -> bool:
    if run.kind == runs.FIELD:
        return bool(run.measured.keys() - {"power"})
    return run.kind in SHARES and text_runs.clients(run.row) <= MOST_CLIENTS


def setup(run: Run) -> tuple[object, ...]:
    """Sorts alike runs together, and a sweep by its load."""
    return run.group, run.backend, run.gpu, run.measured.get("throughput", 0), run.id


def spread(own: list[Run], most: int) -> list[Run]:
    """At most so many runs, evenly over an author's set-ups."""
    ordered = sorted(own, key=setup)
    size = min(most, len(ordered))
    return [ordered[(2 * i + 1) * len(ordered) // (2 * size)] for i in range(size)]


def of_text(measured: list[Run]) -> list[tuple[Run, float]]:
    """Runs with their weights. The authors of each kind count equally."""
    timed = [shortened(run) for run in measured if is_fitted(run)]
    weighed = []
    for (kind, _), own in runs.grouped(timed, lambda run: (run.kind, run.author)).items():
        kept = spread(own, min(SHARES[kind].replayed, max(len(own) // THINNING, FEWEST)))
        weighed += [(run, min(SHARES[kind].weight / len(kept), HEAVIEST)) for run in kept]
    return weighed


def of_images(measured: list[Run]) -> list[tuple[Run, float]]:
    weights = runs.author_weights(measured)
    return [(run, IMAGES_WEIGHT * weights[run.id]) for run in measured if run.kind == "images"]


def figures(run: Run) -> dict[str, float | None]:
    """By the table's columns."""
    found = {
        runs.latency_column(run.row, name): run.measured.get(name) for name in ("ttft", "tpot")
    }
    if run.kind == runs.FIELD:
        found |= {f"{name}_ms": run.measured.get(name) for name in runs.TAILS}
    elif run.kind != "images" and text_runs.by_nvidia(run.row):
        del found["ttft_ms"]  # it hangs on a step's limit, which these runs do not state
    return found | {"request_throughput": run.measured.get("throughput")}


def write_prediction(run: Run, folder: Path) -> str | None:
    """Returns the file's name, or None if aisim refuses the run."""
    name = run.id.replace("/", "-") + ".yaml"
    try:
        (folder / name).write_text(pipeline.configuration(run.row))
    except ValueError:
        return None
    return name


def write_table(weighed: list[tuple[Run, float]], folder: Path) -> Path:
    """A text run is left out with its family, and again with its author."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        names = list(pool.map(lambda pair: write_prediction(pair[0], folder), weighed))
    path = folder / "runs.csv"
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, ("prediction", "group", "second_group", "weight", *FIGURES))
        table.writeheader()
        for (run, weight), name in zip(weighed, names, strict=True):
            second = "" if run.kind == "images" else run.author
            cells = {"prediction": name, "group": run.group, "second_group": second}
            if name:
                table.writerow({**cells, "weight": weight, **figures(run)})
    return path

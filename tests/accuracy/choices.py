"""How often the layout that is predicted to be best really is."""

from collections.abc import Callable, Iterator
from itertools import combinations
from statistics import median

import pipeline
import text_runs
from runs import Answers, Figures, Run, grouped
from text_runs import count

Score = Callable[[Run, Figures], float]
Question = tuple[list[Run], Score]


def columns(run: Run, names: str) -> tuple[str, ...]:
    return tuple(run.row[name] for name in names.split())


def layout(run: Run) -> str:
    if pipeline.has_images(run.row):
        return str(columns(run, "tp layout feature_transport engine"))
    return str([text_runs.parallelism(run.row, role) for role in ("", "prefill_", "decode_")])


def gpus(run: Run) -> int:
    total = 0
    for role in ("",) if run.kind == "aggregated" else ("prefill_", "decode_"):
        sizes = text_runs.parallelism(run.row, role)
        row = {key: str(size) for key, size in sizes.items()}
        total += (
            count(row, "replicas")
            * count(row, "tensor")
            * count(row, "pipeline")
            * count(row, "attention_data")
        )
    return total


def workload(run: Run) -> tuple[object, ...]:
    """All that layouts must have in common, but for the load."""
    if pipeline.has_images(run.row):
        return columns(run, "model gpu kind image_count image_width text_tokens output_tokens")
    return (run.kind, *columns(run, "model_path precision system backend backend_version isl osl"))


def loaded_workload(run: Run) -> tuple[object, ...]:
    if pipeline.has_images(run.row):
        return (*workload(run), *columns(run, "concurrency request_rate"))
    return (*workload(run), text_runs.clients(run.row))


def contests(runs: list[Run], key: Callable[[Run], tuple[object, ...]]) -> list[list[Run]]:
    return [group for group in grouped(runs, key).values() if len(set(map(layout, group))) > 1]


def per_gpu(run: Run, figures: Figures) -> float:
    return figures["throughput"] / gpus(run)


def fastest(_: Run, figures: Figures) -> float:
    """At one concurrency, throughput is the inverse of latency."""
    return figures["throughput"]


def within(tpot_ms: float) -> Score:
    """If no run meets the limit, the nearest is best."""
    return lambda run, figures: (
        per_gpu(run, figures) if figures["tpot"] <= tpot_ms else -figures["tpot"]
    )


def questions(runs: list[Run]) -> dict[str, list[Question]]:
    at_one_load = contests(runs, loaded_workload)
    return {
        "Most throughput for each GPU, at one concurrency": [(g, per_gpu) for g in at_one_load],
        "Lowest latency, at one concurrency": [(g, fastest) for g in at_one_load],
        "Most throughput for each GPU within a TPOT limit, at any concurrency": [
            (group, within(median(run.measured["tpot"] for run in group)))
            for group in contests(runs, workload)
        ],
    }


def is_best(question: Question, picked: Run) -> bool:
    group, score = question
    return layout(picked) == layout(max(group, key=lambda run: score(run, run.measured)))


def is_right(question: Question, given: Answers) -> bool:
    group, score = question
    return is_best(question, max(group, key=lambda run: score(run, given[run.id])))


def gap_errors(runs: list[Run], given: Answers) -> Iterator[float]:
    """For each pair of layouts under one load: how far their predicted ratio is off."""
    for group in contests([run for run in runs if run.id in given], loaded_workload):
        metric = "throughput" if all("throughput" in run.measured for run in group) else "ttft"
        for a, b in combinations(group, 2):
            if layout(a) != layout(b):
                low, high = sorted(given[r.id][metric] / r.measured[metric] for r in (a, b))
                yield 1 - low / high

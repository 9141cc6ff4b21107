"""The errors that aisim means to stay within on left-out runs, and whether it does."""

from collections.abc import Iterator
from statistics import mean, median
from typing import NamedTuple

import tables
from runs import FIELD, Answers, Run, errors


class Target(NamedTuple):
    """The least share of runs answered, or the most error, in percent."""

    kind: str
    metric: str  # or "answered"
    limit: float
    statistic: str = "median"
    is_gate: bool = True  # False while it is not met; then only the manual's figure holds it


TARGETS = (
    Target(FIELD, "answered", 90),
    Target(FIELD, "tpot", 9),
    Target(FIELD, "ttft", 17, is_gate=False),
    Target(FIELD, "p99_ttft", 22, is_gate=False),
    Target(FIELD, "throughput", 7, is_gate=False),
    Target(FIELD, "power", 12),
    Target("aggregated", "answered", 98),
    Target("aggregated", "tpot", 6, is_gate=False),
    Target("aggregated", "tpot", 11, "mean", is_gate=False),
    Target("aggregated", "ttft", 12, is_gate=False),
    Target("aggregated", "ttft", 22, "mean", is_gate=False),
    Target("disaggregated", "answered", 95),
    Target("disaggregated", "tpot", 10, is_gate=False),
    Target("disaggregated", "ttft", 28, is_gate=False),
    Target("disaggregated", "throughput", 9, is_gate=False),
    Target("disaggregated", "throughput", 17, "mean", is_gate=False),
    Target("images", "tpot", 15),
    Target("images", "tpot", 35, "mean", is_gate=False),
    Target("images", "ttft", 18),
    Target("images", "throughput", 10),
)


def title(target: Target) -> str:
    if target.metric == "answered":
        return "Answered"
    return f"{tables.HEADING_OF[target.metric]}, {target.statistic}"


def figure(target: Target, runs: list[Run], given: Answers) -> float:
    """With no errors to judge, it is infinite."""
    own = tables.of_kind(runs, target.kind)
    if target.metric == "answered":
        return 100 * mean(run.id in given for run in own)
    found = errors(own, given, target.metric) or [float("inf")]
    return round(mean(found) if target.statistic == "mean" else median(found), 1)


def is_met(target: Target, value: float) -> bool:
    return value >= target.limit if target.metric == "answered" else value <= target.limit


def table(runs: list[Run], left_out: dict[str, Answers]) -> str:
    def cell(target: Target, given: Answers) -> str:
        value = figure(target, runs, given)
        return f"{value:.1f}" + ("" if is_met(target, value) else " (missed)")

    rows = (
        (
            tables.TITLES[target.kind],
            title(target),
            target.limit,
            *(cell(target, given) for given in left_out.values()),
        )
        for target in TARGETS
    )
    return tables.table(("Runs", "Figure, %", "Target", *left_out), rows)


def failures(runs: list[Run], left_out: dict[str, Answers]) -> Iterator[str]:
    for target in TARGETS:
        for name, given in left_out.items():
            value = figure(target, runs, given)
            if target.is_gate and not is_met(target, value):
                what = f"{tables.TITLES[target.kind]}, {name}: {title(target)}"
                yield f"{what} is {value:.1f}, and its target is {target.limit}"

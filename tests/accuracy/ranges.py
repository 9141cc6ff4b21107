"""Error ranges from the residuals of left-out runs, and how well they hold."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from statistics import quantiles
from typing import NamedTuple

import choices
from runs import FIELD, METRICS, TAILS, Answers, Run, grouped, tails

CLASSES = ("aggregated", "burst", "disaggregated", "images")
RANGED = (*METRICS, *TAILS, "power")

BEYOND = 0.1  # the share of a new source's runs past each end of a range
FULL_RUNS = 30  # so many of an author's runs count in full
LEAST_SOURCES = 3  # for a figure that only some runs state


class Residual(NamedTuple):
    """Measured over predicted, and what compile widened this run's range by."""

    source: str  # what is left out together
    author: str
    kind: str
    ratio: float
    widening: float

    def is_within(self, low: float, high: float) -> bool:
        return low / (1 + self.widening) <= self.ratio <= high * (1 + self.widening)


def class_of(run: Run, given: Answers) -> str:
    """As aisim-score chooses. It cannot tell a tidy benchmark from a stranger's server."""
    if run.kind not in ("aggregated", FIELD):
        return run.kind
    return "burst" if given[run.id].get("burst") else "aggregated"


def classes(runs: list[Run], given: Answers) -> dict[str, list[Run]]:
    return grouped((run for run in runs if run.id in given), lambda run: class_of(run, given))


def source_of(run: Run) -> str:
    """Nearly all disaggregated runs are of one author and family, so they go by their cluster."""
    return {FIELD: run.author, "disaggregated": run.gpu}.get(run.kind, run.group)


def residuals(runs: list[Run], given: Answers, metric: str) -> list[Residual]:
    sides = [side for side in ("ttft", "tpot") if metric.endswith((side, "throughput"))]
    return [
        Residual(
            source_of(run),
            run.author,
            run.kind,
            measured[metric] / given[run.id][metric],
            max((given[run.id].get(f"{side}_widening", 0) for side in sides), default=0),
        )
        for run in runs
        if metric in (measured := tails(run.row) | run.measured) and metric in given[run.id]
    ]


def weights(own: list[Residual]) -> list[float]:
    """An author's runs share a host and habits, so their weight grows only as √n."""
    counts = Counter(each.author for each in own)
    return [min(1, math.sqrt(FULL_RUNS / counts[each.author])) for each in own]


def quantile(values: Iterable[float], weighed: list[float], share: float) -> float:
    left = share * sum(weighed)
    for value, weight in sorted(zip(values, weighed, strict=True)):
        left -= weight
        if left <= 0:
            return round(value, 2)
    raise ValueError("no runs")


def range_of(own: list[Residual]) -> tuple[float, float]:
    """The pair that holds 80% once compile has widened it. It always holds the prediction."""
    sources = len({each.source for each in own})
    beyond = BEYOND * sources / (sources + 1)  # a few understate how far the next is off
    weighed = weights(own)
    low = quantile((each.ratio * (1 + each.widening) for each in own), weighed, beyond)
    high = quantile((each.ratio / (1 + each.widening) for each in own), weighed, 1 - beyond)
    return min(low, 1.0), max(high, 1.0)


def held_unseen(own: list[Residual]) -> list[tuple[Residual, bool]]:
    """Each source against the range that the other sources give."""
    ranges = {
        source: range_of(others)
        for source in {each.source for each in own}
        if (others := [each for each in own if each.source != source])
    }
    return [(each, each.is_within(*ranges[each.source])) for each in own if each.source in ranges]


def checked(runs: list[Run], given: Answers) -> dict[str, list[Residual]]:
    """By metric, for those that enough of these runs state."""
    return {
        metric: own
        for metric in RANGED
        if (own := residuals(runs, given, metric))
        and (metric in METRICS or len({each.source for each in own}) >= LEAST_SOURCES)
    }


def rewritten(text: str, runs: list[Run], given: Answers) -> str:
    """The text of ranges.yaml, with new figures for the classes of these runs."""
    for name, own in classes(runs, given).items():
        # Only the tidy runs have rival layouts, and none of them is a burst.
        rivals = [run for run in runs if run.kind == name.replace("burst", "aggregated")]
        lines = [f"{key}: {list(range_of(each))}" for key, each in checked(own, given).items()]
        lines.append(f"margin: {quantiles(choices.gap_errors(rivals, given), n=10)[7]:.2f}")
        section = "\n  ".join([f"{name}:", *lines])
        text = re.sub(rf"^{name}:(\n  .*)*", section, text, flags=re.MULTILINE)
    return text

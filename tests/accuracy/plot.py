"""Predicted against measured, as an SVG. Runs are binned, so no measurement can be read off."""

from collections import Counter
from collections.abc import Iterator
from math import floor, log10

from runs import Answers, Run

SIDE, MARGIN, BINS = 240, 50, 60
DECADES = {"tpot": (0, 4), "ttft": (1, 5)}  # of milliseconds


def label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{text}</text>'


def panel(title: str, runs: list[Run], given: Answers, metric: str) -> Iterator[str]:
    low, high = DECADES[metric]

    def bin_of(ms: float) -> int:
        return min(max(floor((log10(ms) - low) / (high - low) * BINS), 0), BINS - 1)

    yield label(SIDE / 2, -8, f"{title}: {metric.upper()}")
    yield label(SIDE / 2, SIDE + 30, "measured, ms")
    yield f'<g transform="rotate(-90)">{label(-SIDE / 2, -34, "predicted, ms")}</g>'
    for decade in range(low, high + 1):
        at = (decade - low) / (high - low) * SIDE
        text = f"{10**decade}" if decade < 3 else f"{10 ** (decade - 3)}k"
        yield f'<path d="M{at:g} 0V{SIDE}M0 {at:g}H{SIDE}" stroke="#ddd"/>'
        yield label(at, SIDE + 14, text) + label(-4, SIDE - at + 4, text, "end")
    bins = Counter(
        (bin_of(run.measured[metric]), bin_of(given[run.id][metric]))
        for run in runs
        if metric in run.measured and metric in given.get(run.id, ())
    )
    size = SIDE // BINS
    for shade in range(1, 5):
        squares = "".join(
            f"M{x * size} {SIDE - y * size}h{size}v-{size}h-{size}z"
            for (x, y), runs_in_bin in sorted(bins.items())
            if min(runs_in_bin.bit_length(), 4) == shade
        )
        yield f'<path d="{squares}" fill="#0b5394" opacity="{shade / 4}"/>'
    yield f'<path d="M0 {SIDE}L{SIDE} 0" stroke="#c33"/>'


def svg(columns: list[tuple[str, list[Run], Answers]]) -> str:
    step = SIDE + MARGIN + 20
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{step * len(columns)}" '
        f'height="{step * len(DECADES)}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for x, (title, runs, given) in enumerate(columns):
        for y, metric in enumerate(DECADES):
            lines.append(f'<g transform="translate({MARGIN + x * step} {28 + y * step})">')
            lines += [*panel(title, runs, given, metric), "</g>"]
    return "\n".join([*lines, "</svg>\n"])

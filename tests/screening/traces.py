"""Makes up traces of 500 requests, each with a shape that its mean request hides."""

import json
import math
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Any

REQUESTS = 500
RATE = 8  # requests a second, roughly, of every trace
BLOCK_TOKENS = 512

Row = dict[str, Any]


def length(dice: Random, median: float, sigma: float) -> int:
    return min(30000, max(2, round(dice.lognormvariate(math.log(median), sigma))))


def row(dice: Random, seconds: float, prompt: int, **more: Any) -> Row:
    reply = length(dice, 30, 0.7)
    return {
        "arrival_ms": round(1000 * seconds),
        "input_tokens": prompt,
        "output_tokens": reply,
    } | more


def arrivals(dice: Random, rate_at: Callable[[float], float] = lambda _: RATE) -> Iterator[float]:
    seconds = 0.0
    while True:
        yield seconds
        seconds += dice.expovariate(rate_at(seconds))


def bursts(dice: Random) -> Iterator[Row]:
    """Two seconds in every twelve bring most of the requests."""
    for seconds in arrivals(dice, lambda now: RATE * (4 if 5 < now % 12 < 7 else 0.5)):
        yield row(dice, seconds, length(dice, 1500, 0.8))


def ramp(dice: Random) -> Iterator[Row]:
    """The rate peaks late, so the start of the trace flatters a fleet."""
    for seconds in arrivals(
        dice, lambda now: RATE * (0.5 + 2 * math.exp(-(((now - 50) / 10) ** 2)))
    ):
        yield row(dice, seconds, length(dice, 1500, 0.5))


def tails(dice: Random) -> Iterator[Row]:
    """One prompt in 25 is fifty times as long as the rest."""
    for seconds in arrivals(dice):
        yield row(dice, seconds, length(dice, 20000 if dice.random() < 0.04 else 400, 0.3))


def prefixes(dice: Random) -> Iterator[Row]:
    """Each prompt is one of 30 documents, some of them popular, and a question of its own."""
    documents = [[100 * i + block for block in range(dice.randint(4, 16))] for i in range(30)]
    weights = [1 / (rank + 3) for rank in range(len(documents))]
    for question, seconds in zip(count(10000), arrivals(dice)):
        document = dice.choices(documents, weights)[0]
        prompt = BLOCK_TOKENS * len(document) + dice.randint(20, 400)
        yield row(dice, seconds, prompt, hash_ids=[*document, question])


def images(dice: Random) -> Iterator[Row]:
    """Most requests have one image or none, and a few have eight."""
    for seconds in arrivals(dice):
        yield row(dice, seconds, length(dice, 200, 0.6), images=dice.choice([0, 1, 1, 1, 2, 8]))


SHAPES = {shape.__name__: shape for shape in (bursts, ramp, tails, prefixes, images)}


def write(shape: str, seed: int, path: Path) -> None:
    rows = islice(SHAPES[shape](Random(seed)), REQUESTS)
    path.write_text("".join(json.dumps(request) + "\n" for request in rows))

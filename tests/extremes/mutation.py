"""Changes to one place in a tree of JSON values."""

import copy
import re
from collections.abc import Iterator
from typing import Any

Place = tuple[str | int, ...]
Change = tuple[Place, Any]

DELETE = "<deleted>"
REVERSE = "<reversed>"
HUGE = 2**63 - 1
NUMBER = r"-?[\d.]+(?:e[+-]?\d+)?"
RANGE = re.compile(rf"(?:from|above) ({NUMBER}) (?:to|and up to) ({NUMBER})")


def places(tree: Any, at: Place = ()) -> Iterator[Change]:
    """Every place with its value; but of a list, only the first and the last."""
    keys: list[Any] = []
    if isinstance(tree, dict):
        keys = list(tree)
    elif isinstance(tree, list) and tree:
        keys = list(range(len(tree))) if not at else sorted({0, len(tree) - 1})
    for key in keys:
        yield (*at, key), tree[key]
        yield from places(tree[key], (*at, key))


def dotted(place: Place) -> str:
    return ".".join(map(str, place))


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def extremes(refusal: str) -> list[Any]:
    """The ends of the range that a refusal of HUGE states, or else those of the machine's types."""
    stated = RANGE.search(refusal)
    if not stated:
        return [-1, 0, 1e-300, 1, 2**31 - 1, 2**53, 1e308]
    low, high = (
        min(int(end), HUGE) if end.is_integer() else end for end in map(float, stated.groups())
    )
    return [low, high] if "integer" in refusal or low else [0, 1e-300, high]


def affordable(place: Place, value: Any) -> Any:
    """Work follows the decode steps and the workers, so with other extremes they are fewer."""
    names = dotted(place)
    if "output_tokens" in names:
        return min(value, 10**5)
    if re.search("replicas|max_(num_)?gpus|min_workers", names):
        return min(value, 1024)
    return value


def damages(value: Any) -> list[Any]:
    """What a slip of the hand may leave in the value's place."""
    if isinstance(value, bool):
        return [DELETE, None, not value, "x"]
    if isinstance(value, list):
        return [DELETE, None, [], value[:1], value + value[-1:], REVERSE, 1]
    if isinstance(value, dict):
        return [DELETE, None, {}, [1]]
    return [DELETE, None, -1, "x"]


def changed(tree: Any, changes: list[Change]) -> Any:
    tree = copy.deepcopy(tree)
    for place, value in changes:
        parent = tree
        for key in place[:-1]:
            parent = parent[key]
        if value == DELETE:
            del parent[place[-1]]
        else:
            parent[place[-1]] = parent[place[-1]][::-1] if value == REVERSE else value
    return tree


def describe(changes: list[Change]) -> str:
    return " ".join(f"{dotted(place)}={str(value)[:40]}" for place, value in changes)

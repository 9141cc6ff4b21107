"""Finds the numeric keys of `aisim-compile --list keys` that no configuration gives a number."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from typing import Any

HEADING = re.compile(r"## `([\w.\[\]]+)`")
ROW = re.compile(r"\| `(\w+)` \| (.*?) \|")
# A mapping that has the keys of an earlier one links to them.
SAME_KEYS = re.compile(r"See \[`([\w.\[\]]+)`\]")


def dotted(mapping: str, key: str) -> str:
    return f"{mapping}.{key}".lstrip(".").replace("[]", "")


def read_listing(listing: str) -> tuple[set[str], dict[str, str]]:
    """The numeric keys, and where the keys of each linked mapping are listed."""
    numeric = set()
    listed_under = {}
    mapping = ""
    for line in listing.splitlines():
        if heading := HEADING.match(line):
            mapping = heading[1]
        elif row := ROW.match(line):
            key = dotted(mapping, row[1])
            if "integer" in row[2] or "number" in row[2]:
                numeric.add(key)
            if link := SAME_KEYS.search(line):
                listed_under[key] = dotted("", link[1])
    return numeric, listed_under


def given(tree: Any, key: str, listed_under: dict[str, str]) -> Iterator[str]:
    """The keys that hold a number, or a list of them, in the tree."""
    if isinstance(tree, dict):
        for name, value in tree.items():
            yield from given(value, dotted(listed_under.get(key, key), name), listed_under)
    elif isinstance(tree, list):
        for value in tree:
            yield from given(value, key, listed_under)
    elif type(tree) in (int, float):
        yield key


def missing(configs: Iterable[Any]) -> list[str]:
    listing = subprocess.check_output(["aisim-compile", "--list", "keys"], text=True)
    numeric, listed_under = read_listing(listing)
    if not numeric:
        raise SystemExit("aisim-compile --list keys has no row that takes a number")
    return sorted(numeric.difference(given(list(configs), "", listed_under)))

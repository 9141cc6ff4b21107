"""Runs programs one after another, and judges how they end."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

CPU_SECONDS = 10
# ASan cannot start under a limit on memory.
LIMITS = f"ulimit -S -c 0 -t {CPU_SECONDS}" + (
    "" if "ASAN_OPTIONS" in os.environ else " -v 1048576"
)
TRACE_LINES = 40
NOT_A_NUMBER = re.compile(r"[\s:,\[]-?(nan|inf)\b")


@dataclass
class Outcome:
    refusal: str = ""  # the error, if the input was refused
    fault: str = ""  # what went wrong, if a program is at fault
    output: str = ""


def run_one(command: str, text: str, folder: Path) -> Outcome:
    # A count of 10^12 requests is legal, so only the first ones are taken.
    cut = f" | head -n {TRACE_LINES}" if "aisim-trace" in command else ""
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", f"{LIMITS}; {command}{cut}"],
        input=text,
        capture_output=True,
        errors="replace",
        cwd=folder,
        check=False,
    )
    status = 0 if cut and done.returncode == 141 else done.returncode
    said = " ".join(done.stderr.splitlines()[:3])[:400]
    if status not in (0, 1, 2) or (status and not said.startswith("aisim")):
        return Outcome(fault=f"{command}: status {status}: {said}")
    if not status and not done.stdout and " -o " not in command:
        return Outcome(fault=f"{command}: status 0, but no output: {said}")
    if "out of memory" in said:
        return Outcome(fault=f"{command}: {said}")
    if odd := NOT_A_NUMBER.search(done.stdout):
        return Outcome(
            fault=f"{command} wrote {done.stdout[max(0, odd.start() - 40) : odd.end()]!r}"
        )
    return Outcome(refusal=done.stderr if status else "", output=done.stdout)


def run(commands: list[str], text: str, folder: Path) -> Outcome:
    """Each command reads what the one before it wrote."""
    outcome = Outcome(output=text)
    for command in commands:
        outcome = run_one(command, outcome.output, folder)
        if outcome.fault or outcome.refusal:
            break
    return outcome

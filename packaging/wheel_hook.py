"""Has the Makefile build the wheel's files, and tells hatchling where they go."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

JOBS_MAX = 8  # a cluster's login node is shared


def files_under(folder: Path, base: Path) -> dict[str, str]:
    """Maps each file's path to its name in the wheel, which is relative to base."""
    return {str(path): str(path.relative_to(base)) for path in folder.rglob("*") if path.is_file()}


class MakeHook(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux":
            sys.exit("aisim runs only on Linux")
        if not shutil.which("make"):
            sys.exit("building aisim needs GNU make; a wheel from 'make wheel' does not")

        self.stage = tempfile.TemporaryDirectory()
        prefix = Path(self.stage.name)
        jobs = min(len(os.sched_getaffinity(0)), JOBS_MAX)
        make = [
            "make",
            "-s",
            f"-j{jobs}",
            "libraries",
            "wheel-files",
            "DESTDIR=",
            f"PREFIX={prefix}",
        ]
        if subprocess.call(make, cwd=self.root) != 0:
            sys.exit("make failed, for the reason above")

        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"
        build_data["shared_scripts"] = files_under(prefix / "bin", prefix / "bin")
        build_data["shared_data"] = files_under(prefix / "share", prefix)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()

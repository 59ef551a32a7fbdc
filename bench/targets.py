"""Where the timed targets are."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from frame import Bench, Skipped

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Target:
    file: Path
    environment: dict[str, str] = field(default_factory=dict)


FindTarget = Callable[[Bench], Target]


def manifest_of(bench: Bench, name: str) -> dict[str, str]:
    manifest: dict[str, str] = json.loads((bench.build / f"lib/mxconform/{name}.json").read_text())
    if manifest["missing"]:
        raise Skipped(f"needs `make sdks SDKS={name}`")
    return manifest


def built_in(name: str) -> FindTarget:
    def find(bench: Bench) -> Target:
        manifest = manifest_of(bench, name)
        file = bench.build / "lib/mxconform" / manifest["file"]
        if not manifest["python"]:
            return Target(file)
        folder = Path(manifest["python"]).parent
        return Target(file, {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"})

    return find


def ours(name: str) -> FindTarget:
    """One that this folder builds."""
    return lambda bench: Target(bench.build / f"bench/{name}.so")

"""How a measurement is declared and timed. main.py finds every one in this folder.

@measurement("reports", "`verify`, a small result")
def verify(bench: Bench) -> Comparison:
    saved = bench.saved("reference", "--tier", "quick")  # set-up is not timed
    return Comparison(bench.mxconform("verify", saved), "the aim", aim(0.5))
"""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


class Skipped(Exception):
    """What a measurement needs is not installed. The message says how to get it."""


class Failed(Exception):
    """A command did not end as declared, so its time means nothing."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float  # workers included


# Does the work once. It is called several times, so it resets whatever it needs to.
Timed = Callable[[], Cost]


@dataclass(frozen=True)
class Comparison:
    ours: Timed
    beside: str  # what `baseline` is, for the table
    baseline: Timed
    clock: Literal["cpu", "wall"] = "cpu"


def command(*words: object, status: int = 0, environment: Mapping[str, str] = {}) -> Timed:
    arguments = [str(word) for word in words]
    variables = {**os.environ, **environment}

    def timed() -> Cost:
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                arguments, stdout=subprocess.DEVNULL, stderr=errors, env=variables
            )
            _, ended, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(ended)
            if process.returncode != status:
                errors.seek(0)
                raise Failed(
                    f"{shlex.join(arguments)}: exit status {process.returncode}, not {status}\n"
                    + errors.read().decode(errors="replace")
                )
        return Cost(wall, usage.ru_utime + usage.ru_stime)

    return timed


def in_process(action: Callable[[], object]) -> Timed:
    def timed() -> Cost:
        wall, cpu = time.perf_counter(), time.process_time()
        action()
        return Cost(time.perf_counter() - wall, time.process_time() - cpu)

    return timed


def aim(seconds: float) -> Timed:
    return lambda: Cost(seconds, seconds)


@dataclass
class Bench:
    build: Path
    scratch: Path  # shared by all measurements, and removed at the end
    _saved: dict[tuple[object, ...], Path] = field(default_factory=dict)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def mxconform(
        self, *words: object, status: int = 0, environment: Mapping[str, str] = {}
    ) -> Timed:
        return command(self.build / "bin/mxconform", *words, status=status, environment=environment)

    def run(self, *words: object, status: int = 0, environment: Mapping[str, str] = {}) -> Timed:
        """`mxconform run`, with its results in a folder of their own."""
        out = self.folder()
        return self.mxconform("run", *words, "--out", out, status=status, environment=environment)

    def saved(self, *words: object, status: int = 0) -> Path:
        """The results of `mxconform run`, made once for all who ask. Leave them unchanged."""
        if words not in self._saved:
            out = self.folder()
            self.mxconform("run", *words, "--out", out, status=status)()
            self._saved[words] = out
        return self._saved[words]


Prepare = Callable[[Bench], Comparison]


@dataclass(frozen=True)
class Measurement:
    interface: str
    work: str
    prepare: Prepare


MEASUREMENTS: list[Measurement] = []


def measurement(interface: str, work: str) -> Callable[[Prepare], Prepare]:
    """Declares a row. `interface` is C, C++, Python, Rust, files, reports or program."""

    def declare(prepare: Prepare) -> Prepare:
        MEASUREMENTS.append(Measurement(interface, work, prepare))
        return prepare

    return declare

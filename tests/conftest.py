"""Fixtures for the tests that drive the built program as a user would."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from long_runs import OBEDIENT, SWEEP, timeless

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("MXCONFORM_BUILD", "build")
PROGRAM = BUILD / "bin" / "mxconform"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def result(self):
        return json.loads((self.out / "result.json").read_text())

    @property
    def findings(self):
        return [finding for case in self.result["cases"] for finding in case["findings"]]

    def case(self, name):
        (found,) = (case for case in self.result["cases"] if case["case"] == name)
        return found


@pytest.fixture
def mxconform(tmp_path):
    """Runs the program in a scratch folder, where `run` leaves its results."""

    def run(*arguments, **options):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            **options,
        )
        is_replay = {"--input", "--index", "mxconform-replay"} & set(arguments)
        out = tmp_path / ("mxconform-replay" if is_replay else "mxconform-results")
        return Outcome(done.returncode, done.stdout, done.stderr, out)

    return run


@pytest.fixture(scope="session")
def compile_adapter(tmp_path_factory):
    """Builds C or C++ source into a shared library, and returns its path."""

    def build(source, *flags, language="c++"):
        folder = tmp_path_factory.mktemp("adapter")
        compiler, standard = ("cc", "c11") if language == "c" else ("c++", "c++17")
        subprocess.run(
            [compiler, f"-std={standard}", "-shared", "-fPIC", "-I", ROOT / "adapters/include"]
            + [*flags, "-x", language, "-", "-o", folder / "mine.so"],
            input=source,
            text=True,
            check=True,
        )
        return folder / "mine.so"

    return build


@pytest.fixture(scope="session")
def obedient(compile_adapter):
    return compile_adapter(OBEDIENT)


@pytest.fixture(scope="session")
def unbroken_sweep(tmp_path_factory):
    """The plain run that resumed and sharded ones must equal."""
    out = tmp_path_factory.mktemp("unbroken")
    done = subprocess.run([PROGRAM, "run", *SWEEP, "--out", out], capture_output=True, check=False)
    assert done.returncode == 1
    return timeless(out)

"""One pytest test for each operation of a target. docs/gate.md is the manual."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--mxconform",
        default=os.environ.get("MXCONFORM", "mxconform"),
        metavar="PROGRAM",
        help="the mxconform program (default: $MXCONFORM, or the one on PATH)",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "mxconform(target, *arguments, baseline=None): repeat the test for each operation",
    )


class _Target:
    """What a marker names. Its paths are relative to the test's file."""

    def __init__(self, test: pytest.Item) -> None:
        marker = test.get_closest_marker("mxconform")
        if marker is None or not marker.args or set(marker.kwargs) - {"baseline"}:
            pytest.fail(
                f"{test.name} needs @pytest.mark.mxconform(target, *arguments, baseline=None)",
                pytrace=False,
            )
        self.name, *self.arguments = map(str, marker.args)
        baseline = marker.kwargs.get("baseline")
        self._baseline = [] if baseline is None else ["--baseline", str(baseline)]
        self._folder = test.path.parent
        program: str = test.config.getoption("--mxconform")
        started_in = test.config.invocation_params.dir
        self._program = str(started_in / program) if os.sep in program else program

    def run(self, *words: str) -> str:
        # A Python adapter runs in the environment that pytest runs in.
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        done = subprocess.run(
            [self._program, *words, *self._baseline],
            cwd=self._folder,
            env=os.environ | {"PATH": path, "VIRTUAL_ENV": sys.prefix},
            capture_output=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            pytest.fail(done.stdout + done.stderr, pytrace=False)
        return done.stdout


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "check_operation" in metafunc.fixturenames:
        target = _Target(metafunc.definition)
        operations = target.run("list", target.name, "--names").splitlines()
        metafunc.parametrize("check_operation", operations, indirect=True)


@pytest.fixture
def check_operation(request: pytest.FixtureRequest, tmp_path: Path) -> Callable[[], None]:
    """Runs one operation of the marked target, and fails the test with its findings."""
    target = _Target(request.node)

    def check() -> None:
        only = ["--only", request.param, "--out", str(tmp_path)]
        print(target.run("run", target.name, *only, *target.arguments))

    return check

"""A shell like a user's: the program is on its PATH, and so are the compilers of `make sdks`."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, PROGRAM, Outcome
from device_builds import NO_GPU, SDK

ROCM, HIP_TOOLS = SDK / "hip-host/usr", SDK / "hip-tools"
# ROCm is not installed, so clang stands in for hipcc, with a runtime that finds no device.
COMPILERS = {
    "nvcc": [SDK / "nvcc/bin/nvcc"],
    "hipcc": [
        *[SDK / "clang/bin/clang++-21", f"--rocm-path={ROCM}", "-isystem", ROCM / "include"],
        *[f"--rocm-device-lib-path={HIP_TOOLS}/bitcode", f"-B{HIP_TOOLS}/bin", "-no-hip-rt"],
        *["-L", BUILD / "tests/hip-without-device", "-Wl,--no-as-needed", "-lamdhip64"],
    ],
    "cargo": ["env", f"PATH={SDK}/cubecl/bin:{os.environ['PATH']}", "cargo"],
}


def is_installed(sdk):
    return (SDK / sdk / ".installed").exists()


def require_sdk(name):
    if not is_installed(name):
        required = os.environ.get("MXCONFORM_REQUIRE_SDKS") == "1"
        (pytest.fail if required else pytest.skip)(f"run: make sdks SDKS={name}")


class Shell:
    def __init__(self, folder):
        self.folder = folder
        tools = folder / ".tools"
        tools.mkdir()
        for name, command in COMPILERS.items():
            (tools / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
            (tools / name).chmod(0o755)
        path = [tools, PROGRAM.parent, Path(sys.executable).parent, os.environ["PATH"]]
        self.environment = NO_GPU | {"PATH": os.pathsep.join(map(str, path)), "MAKEFLAGS": ""}

    def run(self, commands, **variables):
        """Stops at the first command that fails."""
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", commands],
            cwd=self.folder,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        return Outcome(done.returncode, done.stdout, done.stderr, self.folder / "mxconform-results")

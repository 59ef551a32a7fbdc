"""scripts/install-packages.sh, with a stand-in for apt."""

import os
import subprocess

import pytest
from conftest import ROOT

TOOLS = {
    "dpkg-query": "exit 0",
    "sudo": 'exec "$@"',
    # Each of its commands fails once.
    "apt-get": 'echo "$1" >> calls; [ -e "$1" ] && exit 0; touch "$1"; echo "$ERROR" >&2; exit 100',
}
LOCKED = "E: Could not get lock /var/lib/apt/lists/lock. It is held by process 7 (apt-get)"


@pytest.mark.parametrize(
    ("error", "status", "calls"),
    [(LOCKED, 0, ["update", "update", "install", "install"]), ("E: No network", 100, ["update"])],
)
def test_it_waits_for_a_lock_and_for_nothing_else(tmp_path, error, status, calls):
    for name, script in TOOLS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "packages.txt").write_text("wanted\n")
    done = subprocess.run(
        [ROOT / "scripts/install-packages.sh", "packages.txt"],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{tmp_path}:{os.defpath}", "ERROR": error},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, (tmp_path / "calls").read_text().split()) == (status, calls)
    assert (error in done.stderr) == (status != 0)

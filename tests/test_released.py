"""What each released version saved, in tests/released, still opens."""

import json

import pytest
from conftest import ROOT

RELEASES = sorted((ROOT / "tests/released").iterdir())
TINY_FP4 = ROOT / "examples/gate/tiny_fp4"


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_saved_result_opens_whole(mxconform, release, command):
    outcome = mxconform("report", release / command, "--out", "mxconform-results")
    assert outcome.stderr == ""
    assert outcome.result == json.loads((release / command / "result.json").read_text())


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_baseline_and_a_result_still_match_their_target(mxconform, compile_adapter, release):
    adapter = compile_adapter((TINY_FP4 / "adapter.cpp").read_text(), "-I", TINY_FP4)
    outcome = mxconform("run", adapter, "--tier", "quick", "--baseline", release / "known.toml")
    assert (outcome.status, "Known faults: 1" in outcome.stdout) == (0, True), outcome.stdout
    compared = mxconform("diff", release / "run", outcome.out)
    assert compared.status == 0, compared.stdout + compared.stderr

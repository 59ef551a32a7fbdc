"""The design in examples/rtl, through both simulators, by its own Makefile."""

import os
import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT, Outcome

EXAMPLE = ROOT / "examples/rtl"
ENCODERS = ["encode/f32/e4m3/sat", "encode/f32/e4m3/ovf"]
QUANTIZER = "quantize/f32/e4m3/floor"
THE_PLANTED_FAULT = "reading only the top 22 bits of the mantissa"


def make(target, out, *variables):
    done = subprocess.run(
        ["make", "-C", EXAMPLE, target, f"OUT={out}", f"MXCONFORM={PROGRAM}", *variables],
        env=os.environ | {"MAKEFLAGS": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    return Outcome(done.returncode, done.stdout, done.stderr, out / target)


def rows_that_differ(run):
    return int(re.search(r"^(\d+) rows differ", run.stdout, re.MULTILINE)[1])


def test_under_verilator_the_design_passes_and_the_converter_sees_every_input(tmp_path):
    run = make("verilator", tmp_path)
    assert run.status == 0, run.stdout + run.stderr
    cases = run.result["cases"]
    assert {case["verdict"] for case in cases} == {"pass"}
    swept = {case["operation"]: case["checked"] for case in cases if case["case"] == "every-input"}
    assert swept == dict.fromkeys(ENCODERS, 2**32)
    engines = {offer["name"]: offer["engine"] for offer in run.result["target"]["operations"]}
    assert engines == dict.fromkeys([*ENCODERS, QUANTIZER], "simulation")


def test_under_verilator_the_planted_fault_is_found_and_named(tmp_path):
    run = make("verilator", tmp_path, "FAULT=1", "TIER=quick")
    assert run.status != 0
    assert THE_PLANTED_FAULT in run.stdout, run.stderr
    failed = {case["operation"] for case in run.result["cases"] if case["verdict"] == "fail"}
    assert failed == {*ENCODERS, QUANTIZER}


@pytest.mark.parametrize("target", ["icarus-encode", "icarus-quantize"])
def test_under_icarus_the_design_passes_every_vector(target, tmp_path):
    run = make(target, tmp_path)
    assert run.status == 0, run.stdout + run.stderr
    assert rows_that_differ(run) == 0
    assert sum(case["checked"] for case in run.result["cases"]) == 2000
    assert run.result["target"]["name"] == "example-rtl"


@pytest.mark.parametrize("target", ["icarus-encode", "icarus-quantize"])
def test_under_icarus_the_masks_and_check_both_find_the_planted_fault(target, tmp_path):
    run = make(target, tmp_path, "FAULT=1")
    assert run.status != 0
    assert rows_that_differ(run) > 0
    assert run.result["formats"]["mxfp8-e4m3"] == "nonconformant"

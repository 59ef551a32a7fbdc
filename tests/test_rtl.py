"""The design in examples/rtl, through both simulators, by its own Makefile."""

import os
import subprocess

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

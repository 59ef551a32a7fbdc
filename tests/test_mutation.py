"""A sample of bench/mutation: tier quick catches mutants, and the tool says so when it does not."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from conftest import BUILD, ROOT

FOLDER = ROOT / "bench" / "mutation"
sys.path.insert(0, str(FOLDER))

from examine import Examiner, Outcome
from measure import print_table
from mutate import subjects_of

# Tier quick has no row of 139 codes.
NEEDLE = """
// @ unpack/e2m1
static void unpack(const mxconform_tensor* in, const mxconform_tensor* out, size_t length) {
  for (size_t row = 0; row < in[0].rows; ++row) {
    for (size_t i = 0; i < length; ++i) {
      uint32_t code = (U8(in[0], row, i / 2) >> (i % 2 * 4)) & 15;
      U8(out[0], row, i) = length == 139 ? code % 16 : code;
    }
  }
}
"""


@pytest.fixture
def examine(tmp_path):
    """The outcomes of the mutants that make one change to one operation."""

    def outcomes(path, operation, change):
        (subject,) = (s for s in subjects_of(path) if s.operation.startswith(operation))
        examiner = Examiner(subject, BUILD, tmp_path)
        return [examiner.examine(m.number) for m in subject.mutants if m.change == change]

    return outcomes


def test_quick_misses_none_of_a_seeded_sample(tmp_path):
    out = tmp_path / "mutants.jsonl"
    # A survivor of the others costs a sweep of 2^32 inputs, or seconds of exact sums.
    only = ["encode/f16*", "encode/f64*", "decode*", "scaled*", "pack*", "*quantize*", "affine*"]
    subprocess.run(
        [sys.executable, FOLDER / "measure.py", FOLDER / "integer.c", "--build", BUILD]
        + ["--out", out, "--sample", "6", "--jobs", "1", *(f"--only={glob}" for glob in only)],
        check=True,
    )
    outcomes = Counter(json.loads(line)["outcome"] for line in out.read_text().splitlines())
    assert outcomes.total() == 9 * 6
    assert outcomes["missed"] == 0
    assert outcomes["failed"] >= 36


@pytest.mark.parametrize(
    ("operation", "change", "outcome", "case"),
    [
        ("affine", "0x7fffff -> 0x7ff7ff", Outcome.FAILED, "single-bits"),
        ("affine", "exponent < 256 -> exponent <= 256", Outcome.FAILED, "single-bits"),
        ("encode/f32/e4m3/ovf", "0x7fffff -> 0x7ff7ff", Outcome.FAILED, "small-odds"),
        ("encode/f32/e4m3/ovf", "0xfffff -> 0xffbff", Outcome.FAILED, "small-odds"),
        ("dequantize", "3 -> 4", Outcome.FAILED, "whole-tiles"),
        ("dequantize", "31 -> 30", Outcome.FAILED, "whole-tiles"),
        ("quantize/f32", "0xff -> 0xef", Outcome.FAILED, "special-sizes"),
    ],
)
def test_a_fault_that_one_case_alone_shows_is_caught(examine, operation, change, outcome, case):
    verdicts = examine(FOLDER / "integer.c", operation, change)
    assert (outcome, case) in ((found, evidence.split(":")[0]) for found, evidence in verdicts)


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ("16 -> 15", Outcome.MISSED),
        ("16 -> 17", Outcome.EQUIVALENT),
        ("++i -> i += 2", Outcome.FAILED),
    ],
)
def test_a_wrong_survivor_is_told_from_a_harmless_one(examine, tmp_path, change, outcome):
    (tmp_path / "needle.c").write_text(NEEDLE)
    ((found, _),) = examine(tmp_path / "needle.c", "unpack", change)
    assert found == outcome


def test_behaviour_maps_tell_an_equivalent_mutant_from_a_legal_one(examine):
    def outcome(change):
        return examine(FOLDER / "integer.c", "decode/e4m3", change)[0][0]

    assert outcome("magnitude < 8 -> magnitude <= 8") == Outcome.EQUIVALENT
    assert outcome("0x7fc00000 -> 0x7fc00001") == Outcome.LEGAL  # another NaN


@pytest.mark.parametrize(
    ("operation", "change", "rows"),
    [
        ("dot/e4m3/e4m3", "the sum steps -> wraps at 41 bits", "full-scale"),
        ("dot/e4m3/e4m3", "steps * 0x1p-18 -> as f16", "full-scale"),
        ("dot/e4m3/e5m2", "the sum total -> 12 fraction bits", "large positive"),
        ("gemm", "the sum quarters -> saturates at 13 bits", "full-scale"),
    ],
)
def test_float64_sums_show_a_narrow_adder_with_no_judge(tmp_path, operation, change, rows):
    (subject,) = (s for s in subjects_of(FOLDER / "integer.c") if s.operation.startswith(operation))
    examiner = Examiner(subject, BUILD, tmp_path)
    (mutant,) = (m for m in subject.mutants if m.change == change)
    outcome, evidence = examiner.differential(examiner.compile_alone(mutant.number))
    assert (outcome, f"float64: {rows} rows" in evidence) == (Outcome.FAILED, True), evidence
    assert examiner.differential(examiner.original)[0] == Outcome.SAME


def test_only_exit_status_1_is_counted_as_caught(capsys):
    row = {"operation": "dot/e4m3/e4m3/f32", "line": 1, "change": "1 -> 2", "evidence": ""}
    print_table([row | {"outcome": outcome.value} for outcome in Outcome])
    printed = capsys.readouterr().out
    assert "exits 1 for 1 of the 3 with wrong results" in printed
    assert "With the 2 that crash or hang, and exit 3: 1 of 5" in printed


def test_the_differential_run_sees_a_bias_that_no_single_result_shows(tmp_path):
    (subject,) = (s for s in subjects_of(FOLDER / "integer.c") if "stochastic" in s.operation)
    examiner = Examiner(subject, BUILD, tmp_path)

    def outcome(change):
        (mutant,) = (m for m in subject.mutants if m.change == change)
        return examiner.differential(examiner.compile_alone(mutant.number))[0]

    # Of a 20-bit random number with 16 bits declared, bit 10 is lost, and then bit 0.
    assert outcome("0xfffff -> 0xffbff") == Outcome.FAILED
    assert outcome("0xfffff -> 0xffffe") == Outcome.LEGAL

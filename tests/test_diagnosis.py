"""Each faulty target's diagnosis is held against what that target was written to do."""

import pytest

CAUSES = {
    "ties-away": "rounding ties away from zero",
    "double-round-f16": "rounding twice, through f16",
    "double-round-bf16": "rounding twice, through bf16",
    "double-round-f32": "rounding twice, through f32",
    "sticky-dropped": "forgetting the bits that are shifted out for a subnormal result",
    "truncates": "rounding toward zero",
    "upward-by-magnitude": "rounding away from zero",
    "overflow-before-rounding": "testing for overflow before rounding",
    "other-overflow-mode": "the other overflow mode",
    "infinity-kept": "saturating finite values only",
    "minus-zero-lost": "converting -0 as +0",
    "minus-zero-lost-fp8": "converting -0 as +0",
    "inputs-flushed": "reading subnormal f16 inputs as zero",
    "results-flushed": "flushing subnormal results to zero",
    "fnuz-for-ocp": "e4m3fnuz instead",
    "nan-as-480": "decoding NaN and Inf codes as ordinary numbers",
    "infinity-as-nan": "decoding Inf as NaN",
    "subnormal-as-normal": "giving subnormal codes a leading one",
    "minus-zero-decodes-positive": "decoding -0 as +0",
}

# No other conversion explains these, and none may be named.
PATTERNS = {
    "carry-lost": "should give a power of two",
    "top-binade-saturates": "gives the largest magnitude",
    "sticky-bit-missed": "gives the next smaller magnitude",
    "low-nan-is-infinity": "is Inf or NaN",
    "shift-wraps": "should give zero",
    "high-bits-set": "gives more bits than a code has",
    "sign-leaks": "is negative",
    "lane-ties-away": "of 64",
    "tail-ties-away": "stands after its batch's last whole vector",
    "unaligned-ties-away": "is in a batch that is not aligned",
    "unaligned-head-lost": "is the first of its batch",
    "stochastic-negatives-truncated": "is negative",
    "writes-before-output": "lies before the output",
    "writes-past-output": "comes with an odd number of rows",
    "dot-nan-scale-lost": "has a NaN scale",
    "dot-scale-0-is-zero": "has a scale code 0",
    "dot-subnormals-flushed": "has a subnormal factor in each product",
    "result-through-bf16": "is off by less than 2^-8 of",
    "scale-0-is-zero": "is under the scale 0x00",
    "scale-255-is-inf": "is under the scale 0xff",
}


def diagnoses(mxconform, fault):
    """Those of each operation."""
    found = {}
    for case in mxconform("run", f"faulty:{fault}", "--tier", "quick", "--jobs", 1).result["cases"]:
        found.setdefault(case["operation"], []).extend(f["diagnosis"] for f in case["findings"])
    assert found
    return found.values()


@pytest.mark.parametrize(("fault", "cause"), CAUSES.items())
def test_a_cause_that_explains_every_input_is_named(mxconform, fault, cause):
    for texts in diagnoses(mxconform, fault):
        named = [text for text in texts if " this matches " in text]
        assert named
        assert all(cause in text for text in named), named


@pytest.mark.parametrize(("fault", "pattern"), PATTERNS.items())
def test_other_faults_get_a_pattern_and_no_name(mxconform, fault, pattern):
    for texts in diagnoses(mxconform, fault):
        assert any(pattern in text for text in texts), texts
        assert not any(" this matches " in text for text in texts), texts


def test_only_a_sweep_claims_every_input(mxconform):
    run = mxconform("run", "faulty:ties-away", "--case", "boundaries", "--case", "every-input")
    (sampled,) = run.case("boundaries")["findings"]
    assert sampled["diagnosis"].startswith(f"On all {run.case('boundaries')['planned']:,} inputs")
    (swept,) = run.case("every-input")["findings"]
    assert swept["diagnosis"] == "On every input this matches rounding ties away from zero."


def test_one_batch_of_a_case_names_no_cause(mxconform):
    run = mxconform("run", "faulty:truncates", "--case", "boundaries", "--index", 1)
    assert run.findings
    assert not any("matches" in finding["diagnosis"] for finding in run.findings)

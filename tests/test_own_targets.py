"""Tests the suite from both sides: every fault is caught, and every legal choice passes."""

import subprocess

import pytest
from conftest import PROGRAM

QUICK = ("--tier", "quick", "--jobs", 1)
LEVELS = ["must", "declaration", "should", "convention"]

# Each fault under the gravest level that it breaks. "must" makes a format nonconformant.
FAULTS = {
    "must": """
        ties-away double-round-f16 double-round-bf16 sticky-dropped sticky-bit-missed truncates
        carry-lost top-binade-saturates overflow-before-rounding other-overflow-mode infinity-kept
        low-nan-is-infinity shift-wraps minus-zero-lost-fp8 inputs-flushed results-flushed
        fnuz-for-ocp int8-two-minimums int8-wraps high-bits-set
        nan-as-480 infinity-as-nan subnormal-as-normal sign-leaks max-one-short
        pair-swapped stale-output tail-skipped long-batch-remainder tail-ties-away lane-ties-away
        block-lane-ties-away unaligned-ties-away unaligned-head-lost nan-spreads noise
        scale-0-is-zero scale-255-is-inf scale-255-is-finite int8-unscaled products-flushed
        scale-through-f16 scale-wraps scale-always-nan block-ties-away block-double-round
        block-inputs-flushed block-minus-zero-lost scale-mantissa-misread
        swizzle-ignored first-scale-reused
        small-n-raw-scale bf16-accumulator result-through-bf16 wrong-block-scale last-block-dropped
        block-repeated lane-dropped addend-ignored dot-subnormals-flushed dot-nan-element-lost
        dot-skips-zeros dot-nan-scale-lost late-nan-scale-lost zero-block-skipped
        dot-scale-0-is-zero scale-sum-wraps opposite-infinities
        adder-wraps-fp4 adder-wraps-fp8 adder-wraps-int8 long-sum-hides-nan long-k-cut
        long-sum-zero-in-bf16
    """,
    "declaration": """
        double-round-f32 upward-by-magnitude e8m0-power-raised
        stochastic-biased stochastic-nearest stochastic-coin stochastic-short stochastic-moves-exact
        stochastic-subnormals-nearest stochastic-shift-clamped stochastic-negatives-truncated
        stochastic-off-by-one writes-past-output writes-before-output writes-input
        elements-all-zero zero-block-stale
        amax-via-bf16 float-log2 scale-one-low amax-signed amax-skips-lane amax-not-reset
        nan-leaks-to-next-block other-scale-rule ceil-raises-powers amax-output-bf16
        reciprocal-output-flushed no-clamp tiny-block-nan reciprocal-254 scale-cut-to-bf16
        nvfp4-scale-truncated nvfp4-scale-unrounded tensor-scale-ignored
        e8m0-wraps e8m0-wraps-below e8m0-unsaturated e8m0-other-tie-rule
        scale-always-one scale-far-too-large scale-two-steps-high scale-two-steps-low
        scale-one-step-low amax-of-half-block amax-output-hides-specials reciprocal-output-nan
        tiny-block-erased zero-block-nan zero-block-nan-scale nan-swallowed
        nan-swallowed-in-one-lane infinity-block-erased infinity-block-junk
        subnormal-scale-flushed subnormal-scale-misread tensor-scale-through-f16
        tensor-scale-floored huge-products-wrap padding-unwritten padding-overwritten
        affine-symmetric affine-first-offset
        nibbles-swapped fp6-bytes-reversed odd-element-dropped tail-joins-next-row
        tail-reads-past-row tail-writes-past-row ragged-ties-away ragged-scale-0-is-zero
        long-row-cut swizzle-stride swizzle-tiles-transposed padding-consumed stride-ignored
        second-stride-ignored output-stride-ignored
        k-tail-overread f16-accumulator short-accumulator one-bit-short inexact-accumulator
        other-model blocks-added-in-f16 ragged-tail-dropped one-operand-swapped
        last-tile-unwritten block-sum-through-f16 undeclared-f16-accumulator twelve-fraction-bits
        never-promoted result-truncated own-model-truncated long-sum-huge long-sum-zero
        long-sum-negated long-sum-loses-block long-sum-grows long-sum-shrinks
        long-sum-shrinks-slightly long-sum-biased long-sum-runs-in-result small-tensor-scales-lost
        addend-through-f16
        float-scale-cut-to-bf16 scale-cut-to-power-of-two scale-divides tile-scales-transposed
        neighbouring-row-scale amax-misses-last-row amax-misses-ragged-edge
    """,
    "convention": "minus-zero-lost minus-zero-decodes-positive dequantize-minus-zero-lost",
}
LEVEL_OF = {name: level for level, names in FAULTS.items() for name in names.split()}

# Each legal variant, the topic on which its choice is recorded, and how that record starts.
# None where the choice leaves no trace in the results.
CHOICES = {
    "nan-positive": ("NaN code", "0x7f"),
    "nan-negative": ("NaN code", "0xfd"),
    "nan-payload": ("NaN code", "0x7d"),
    "nan-decodes-signalling": None,
    "nan-to-largest": ("NaN with the sign set converts to", "0x7 (6)"),
    "nan-to-signed-largest": ("NaN with the sign set converts to", "0xf (-6)"),
    "nan-to-any-code": ("NaN converts to", "0x01"),
    "int8-symmetric": ("-2 and below convert to", "0x81"),
    "directed-overflow-finite": ("overflow when rounding toward zero", "the largest value"),
    "e8m0-ties-even": ("a tie between powers of two goes", "toward zero"),
    "follows-host-rounding": ("results change with the host's", "rounding mode"),
    "e8m0-ties-unnamed": ("a tie between powers of two goes", "away from zero"),
    "e8m0-ties-down": ("a tie between powers of two goes", "toward zero"),
    "e8m0-nan-unless-positive": ("a negative value converts to", "0xff"),
    "e8m0-nan-out-of-range": ("a value below 2^-127 converts to", "0xff"),
    "e8m0-negatives-smallest": ("a negative value converts to", "0x00"),
    "stochastic-few-bits": None,
    "stochastic-low-bits": None,
    "stochastic-inverted": None,
    "stochastic-shared-bits": None,
    "stochastic-self-seeded": None,
    "rule-floor": ("scale rule", "matches floor on"),
    "rule-ceil": ("scale rule", "matches ceil on"),
    "rule-even": ("scale rule", "matches even on"),
    "rule-rceil": ("scale rule", "matches rceil on"),
    "rule-rceil-f32": ("scale rule", "matches rceil computed in float32, with a reciprocal"),
    "rule-of-its-own": ("scale rule", "no known rule"),
    "rule-one-above-floor": ("scale rule", "no known rule"),
    "rule-with-headroom": ("scale rule", "no known rule"),
    "rule-least-error": None,
    "rule-least-absolute-error": None,
    "nvfp4-nan-saturates": ("scale of a block with NaN", "0x00"),
    "rule-amax-floor": ("scale rule", "no known rule"),
    "nan-saturates": ("scale of a block with NaN", "0x00"),
    "nvfp4-scale-normal": ("scale of a block below the smallest scale", "0x08"),
    "nvfp4-scales-combined": None,
    "padding-left-alone": ("padding of the scale table", "what was there before the call"),
    "pto-ocp": ("scale of a block with Inf", "0xf7"),
    "pto-nv": ("scale of a block with Inf", "0xfe"),
    "specials-in-elements": ("Inf in a block converts to", "0x7c (Inf)"),
    "nan-block-any-codes": None,
    "zero-block-unit-scale": ("scale of a zero block", "0x7f"),
    "tiny-block-normal-scale": ("scale of a block below the smallest scale", "0x01"),
    "tiny-block-flushed": None,
    "products-toward-zero": ("a value between two results goes", "toward zero"),
    "products-away-from-zero": ("a value between two results goes", "away from zero"),
    "nvfp4-by-reciprocal": None,
    "own-layout": None,
    "declared-shapes": None,
    "result-rounded": None,
    "unsigned-negatives-zero": None,
    "unsigned-negatives-nan": None,
    "float-scale-by-reciprocals": None,
    "float-scale-by-ratio": None,
    "float-scale-amax-floor": None,
}
# Legal, but against a "should" or a convention.
WARNED = {
    "tiny-block-flushed",
    "rule-with-headroom",
    "rule-least-error",
    "rule-least-absolute-error",
    "nvfp4-nan-saturates",
    "rule-amax-floor",
    "nan-saturates",
}


def variants_of(family):
    """Those that take no argument; the planted faults are tested with the sweeps."""
    listed = subprocess.run([PROGRAM, "list", family], capture_output=True, text=True, check=True)
    names = [
        line.split()[0] for line in listed.stdout.splitlines() if line.startswith(family + ":")
    ]
    return [name.partition(":")[2] for name in names if "=" not in name]


LEGAL = variants_of("legal")
ACCUMULATORS = [name for name in LEGAL if name.startswith("sum-")]


def recorded(outcome, topic):
    choices = (case["choices"].get(topic) for case in outcome.result["cases"])
    return {value for choice in choices if choice for value in choice["values"]}


def test_every_variant_has_an_expectation():
    assert sorted(variants_of("faulty")) == sorted(LEVEL_OF)
    assert sorted(LEGAL) == sorted([*CHOICES, *ACCUMULATORS])


@pytest.mark.parametrize("name", LEVEL_OF)
def test_a_fault_is_caught_in_each_operation_and_at_its_level(mxconform, name):
    outcome = mxconform("run", f"faulty:{name}", *QUICK)
    level = LEVEL_OF[name]
    verdict, status = ("fail", 1) if level in ("must", "declaration") else ("warn", 0)
    cases = outcome.result["cases"]
    assert outcome.status == status, outcome.stdout
    assert min((finding["level"] for finding in outcome.findings), key=LEVELS.index) == level
    caught = {case["operation"] for case in cases if case["verdict"] == verdict}
    assert caught == {case["operation"] for case in cases}
    assert not any(case["errors"] for case in cases)


@pytest.mark.parametrize("name", LEGAL)
def test_a_legal_choice_passes_and_is_recorded(mxconform, name):
    outcome = mxconform("run", f"legal:{name}", *QUICK)
    verdicts = {case["verdict"] for case in outcome.result["cases"]}
    assert outcome.status == 0, outcome.stdout
    assert verdicts == ({"pass", "warn"} if name in WARNED else {"pass"}), outcome.stdout
    if name in ACCUMULATORS:
        assert recorded(outcome, "worst error")
    elif CHOICES[name]:
        topic, start = CHOICES[name]
        assert any(value.startswith(start) for value in recorded(outcome, topic))


def test_a_warning_is_not_taken_for_a_layout_that_fits_a_small_tensor_by_chance(mxconform):
    for seed in range(2, 12):
        target = "faulty:dequantize-minus-zero-lost"
        outcome = mxconform("run", target, *QUICK, "--case", "shapes", "--seed", seed)
        assert outcome.status == 0, outcome.stdout


@pytest.mark.parametrize("name", ["tensor-scale-ignored", "wrong-block-scale"])
def test_wrong_arithmetic_in_a_product_is_not_called_another_layout(mxconform, name):
    findings = mxconform("run", f"faulty:{name}", *QUICK).findings
    assert findings
    assert not [finding for finding in findings if " is read " in finding["diagnosis"]]


def test_a_quantizer_whose_elements_are_all_zero_makes_its_format_fail(mxconform):
    outcome = mxconform("run", "faulty:elements-all-zero", *QUICK)
    assert outcome.result["formats"]["mxfp4-e2m1"] == "failing"


def test_the_reference_passes_without_a_warning(mxconform):
    outcome = mxconform("run", "reference", *QUICK, "--strict")
    assert outcome.status == 0, outcome.stdout


def test_the_reference_offers_operations_that_it_does_not_list(mxconform):
    wanted = {
        "encode/f64/e5m2fnuz/sat:round=downward",
        "affine/bf16/uint8",
        "scaled-encode/f32/int8/sat:round=upward:scale=f32",
        "quantize/f16/e3m2/rceil:round=toward-zero:pack=dense:axis=0:scales=nn",
        "quantize/f32/nvfp4/nearest:pack=split",
        "dequantize/nvfp4/f32:pack=split:axis=0",
        "dot/nvfp4/nvfp4/f32:a-pack=split",
        "dot/e2m1/f16/bf16:a-pack=split:a-scales=cublas:accumulate=fused-8-25-23-ties-to-even",
    }
    outcome = mxconform("run", "reference", *QUICK, "--strict", *(f"--only={op}" for op in wanted))
    assert outcome.status == 0, outcome.stdout
    assert len({case["operation"] for case in outcome.result["cases"]}) == len(wanted)

"""Exhaustive runs: the oracle against the reference, and single planted faults."""

import random
import shlex

import pytest
from conftest import ROOT

PLANTED = [0, 0x3FFFFFF, 0x4000000, 0x7FC00001, 0x80000000, 0xFFFFFFFF]
PLANTED += [random.Random(seed).getrandbits(32) for seed in range(3)]
ELEMENTS = ["e4m3/sat", "e4m3/ovf", "e5m2/sat", "e5m2/ovf"]
ELEMENTS += ["e2m3/sat", "e3m2/sat", "e2m1/sat", "int8/sat", "e8m0/sat"]
ROUNDINGS = ["ties-to-even", "ties-away", "toward-zero", "upward", "downward"]


def only(operations):
    return [word for operation in operations for word in ("--only", operation)]


@pytest.mark.parametrize("element", ELEMENTS)
def test_the_reference_agrees_with_the_oracle_on_every_input(mxconform, element):
    operations = [
        f"encode/{source}/{element}:round={rounding}"
        for source in ("f32", "f16", "bf16")
        for rounding in ROUNDINGS
    ]
    outcome = mxconform("run", "reference", *only(operations), "--case", "every-input")
    assert outcome.status == 0, outcome.stdout
    cases = outcome.result["cases"]
    tried = sorted(case["checked"] + case["counters"].get("not judged", 0) for case in cases)
    assert tried == [2**16] * 10 + [2**32] * 5


def test_the_reference_agrees_on_every_f64_boundary_and_every_code(mxconform):
    operations = [f"encode/f64/{e}:round={r}" for e in ELEMENTS for r in ROUNDINGS]
    formats = {element.split("/")[0] for element in ELEMENTS}
    operations += [f"decode/{f}/{to}" for f in formats for to in ("f64", "f32", "f16", "bf16")]
    operations += [f"limits/{name}" for name in formats]
    outcome = mxconform("run", "reference", *only(operations))
    assert outcome.status == 0, outcome.stdout
    assert len({case["operation"] for case in outcome.result["cases"]}) == len(operations)


@pytest.mark.parametrize("rule", ["floor", "ceil", "even", "rceil"])
def test_the_reference_quantizes_every_format_from_every_source(mxconform, rule):
    operations = [
        f"quantize/{source}/{element}/{rule}"
        for source in ("f32", "f16", "bf16")
        for element in ("e4m3", "e5m2", "e2m3", "e3m2", "e2m1", "int8")
    ]
    outcome = mxconform("run", "reference", *only(operations), "--tier", "quick")
    assert outcome.status == 0, outcome.stdout
    assert outcome.stdout.count(f"matches {rule} on") == len(operations)


def test_every_bf16_amax_meets_every_element_that_it_admits(mxconform):
    outcome = mxconform("run", "reference", "--only", "quantize/bf16/e2m1/floor")
    assert outcome.status == 0, outcome.stdout
    pairs = sum(2 * (amax + 1) for amax in range(0x7F80))
    assert pairs <= 31 * outcome.case("every-pair")["checked"] < 1.01 * pairs


@pytest.mark.parametrize("planted", PLANTED)
def test_one_wrong_output_is_found_counted_and_named(mxconform, planted):
    outcome = mxconform("run", f"faulty:wrong-at={planted:#x}", "--case", "every-input")
    assert outcome.status == 1
    case = outcome.case("every-input")
    assert (case["checked"], case["wrong"]) == (2**32, 1)
    (finding,) = case["findings"]
    assert (finding["count"], int(finding["input"], 16)) == (1, planted)
    assert outcome.result["formats"]["mxfp8-e4m3"] == "nonconformant"

    assert mxconform(*shlex.split(finding["replay"])[1:]).findings[0]["got"] == finding["got"]


@pytest.mark.parametrize(
    ("accident", "kind", "planted"),
    [("crash", "crash", bits) for bits in (0, 0x12345678, 0xFFFFFFFF)]
    + [("hang", "hang", 0x40490FDB), ("throw", "exception", 0xC0000FFF), ("exit", "exit", 77)],
)
def test_an_accident_is_named_and_costs_its_input_or_if_a_hang_its_slice(
    mxconform, accident, kind, planted
):
    timeout = ["--timeout", "1"] if accident == "hang" else []
    target = f"faulty:{accident}-at={planted:#x}"
    outcome = mxconform("run", target, "--case", "every-input", *timeout)
    assert outcome.status == 3
    case = outcome.case("every-input")
    lost = 2**26 if accident == "hang" else 1
    assert (case["verdict"], case["checked"], case["wrong"]) == ("error", 2**32 - lost, 0)
    (error,) = case["errors"]
    assert (error["kind"], int(error["input"], 16)) == (kind, planted)
    assert error["site"]["position"] == planted % 4096
    assert f"{planted:#010x}" in outcome.stdout

    assert mxconform(*shlex.split(error["replay"])[1:], *timeout).status == 3


def test_the_result_does_not_depend_on_the_number_of_jobs(mxconform):
    one, three = (mxconform("run", "faulty:truncates", "--jobs", n).result for n in (1, 3))
    assert one["cases"] == three["cases"]


def test_a_format_with_every_must_passed_is_conformant_only_at_tier_full(mxconform):
    selection = ["run", "reference", "--only", "*e2m1*", "--only", "decode/e8m0/*"]
    assert mxconform(*selection, "--tier", "quick").result["formats"]["mxfp4-e2m1"] == "partial"
    formats = mxconform(*selection).result["formats"]
    assert (formats["mxfp4-e2m1"], formats["mxint8"]) == ("conformant", "partial")


def test_one_wrong_pair_of_amax_and_value_is_found_in_a_block_sweep(mxconform, compile_adapter):
    source = f"""
    #include <mxconform/adapter.hpp>
    #include "{ROOT}/bench/converters.hpp"
    MXCONFORM_ADAPTER(lib, "planted", "1") {{
      lib.add("quantize/bf16/e2m1/floor", [](const std::uint16_t* in, std::uint8_t* codes) {{
        std::uint8_t scale = bench::quantize_e2m1(in, codes);
        for (int i = 0; i < 32; ++i) {{
          if (in[i] == 0x1234) codes[i] ^= 1;
          if (in[i] == 0x2345) scale += 1;
        }}
        return scale;
      }});
    }}"""
    adapter = compile_adapter(source, "-std=c++20")
    case = mxconform("run", adapter, "--case", "every-pair", "--index", 0x4000).case("every-pair")
    assert (case["checked"], case["wrong"]) == (2 * 529, 2)
    # One wrong rounding; one wrong scale, and the elements that no longer fit it.
    assert sorted(finding["count"] for finding in case["findings"]) == [1, 1, 1]

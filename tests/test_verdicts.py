"""A format's verdict, what is printed beside it, and results that were not judged."""

import json
import os
import re
from xml.etree import ElementTree

import jsonschema
import pytest
from conftest import ROOT

# All that MXFP4 needs, from bf16, so that tier full is short.
ADAPTER = r"""
#include <mxconform/adapter.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
using Code = std::uint8_t;
static float widen(std::uint16_t bits) {
  const std::uint32_t wide = std::uint32_t{bits} << 16;
  float x;
  std::memcpy(&x, &wide, 4);
  return x;
}
static Code encode(double x) {
  int code = 0;
  for (double tie : {0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0})
    code += std::fabs(x) > tie || (std::fabs(x) == tie && code % 2 == 1);
  return code | std::signbit(x) << 3;
}
static double decode(Code code) {
  const double sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  return code & 8 ? -sizes[code & 7] : sizes[code & 7];
}
static double scale_of(Code code) { return code == 255 ? NAN : std::ldexp(1.0, code - 127); }
MXCONFORM_ADAPTER(lib, "fp4", "1") {
  lib.add("encode/bf16/e2m1/sat", [](std::uint16_t x) { return encode(widen(x)); });
  lib.add("dequantize/e2m1/f32", [](Code scale, const Code* codes, float* out) {
    for (int i = 0; i < 32; ++i) out[i] = scale_of(scale) * decode(codes[i]);
  });
  lib.add(std::string("quantize/bf16/e2m1/") + std::getenv("RULE"),
          [](const std::uint16_t* in, Code* codes) -> Code {
    float amax = 0;
    for (int i = 0; i < 32; ++i)
      amax = std::isfinite(widen(in[i])) ? std::max(amax, std::fabs(widen(in[i]))) : INFINITY;
    const Code scale = std::isinf(amax) ? 255 : std::max(std::ilogb(amax), -125) + 125;
    for (int i = 0; i < 32; ++i) codes[i] = encode(widen(in[i]) / scale_of(scale));
    return scale;
  });
  lib.add("dot/e2m1/e2m1/f32", [](Code s, const Code* a, Code t, const Code* b) -> float {
    double sum = 0;
    for (int i = 0; i < 32; ++i) sum += decode(a[i]) * decode(b[i]);
    return sum * scale_of(s) * scale_of(t);
  });
  if (std::getenv("WRONG_SCALES"))
    lib.add("encode/bf16/e8m0/sat:round=toward-zero", [](std::uint16_t) -> Code { return 0; });
  if (std::getenv("CRASHES"))
    lib.add("encode/bf16/e2m1/sat:round=upward", [](std::uint16_t) -> Code { std::abort(); });
}
"""
FP4 = "mxfp4-e2m1"
DEFAULT_ACCUMULATOR = "none declared, so held to the default of 13 fraction bits"


@pytest.fixture(scope="module")
def adapter(compile_adapter):
    return compile_adapter(ADAPTER, "-O2")


@pytest.fixture
def run(mxconform, adapter):
    def requiring_fp4(*options, **settings):
        return mxconform("run", adapter, "--require", FP4, *options, env=os.environ | settings)

    return requiring_fp4


def pages_of(out):
    """As a reader sees them: Markdown's escapes are gone."""
    return [(out / page).read_text().replace("\\", "") for page in ("report.html", "summary.md")]


def test_a_format_is_conformant_beside_what_it_was_held_to(run):
    outcome = run(RULE="floor")
    assert (outcome.status, outcome.result["formats"][FP4]) == (0, "conformant"), outcome.stdout
    for text in (outcome.stdout, *pages_of(outcome.out)):
        assert f"Accumulator: {DEFAULT_ACCUMULATOR}" in text
        assert "Scale rule: floor" in text
    junit = ElementTree.parse(outcome.out / "junit.xml")
    properties = {node.get("name"): node.get("value") for node in junit.iter("property")}
    assert (properties[FP4], properties["mxint8"]) == ("conformant", "not-offered")
    assert f"Accumulator: {DEFAULT_ACCUMULATOR}. Scale rule: floor" in properties[f"{FP4}.notes"]


def test_a_wrong_conversion_to_the_scale_fails_the_formats_offered(run, mxconform):
    outcome = run("--tier", "quick", "--only", "encode/*", RULE="floor", WRONG_SCALES="1")
    formats = outcome.result["formats"]
    assert (formats.pop(FP4), set(formats.values())) == ("failing", {"not-offered"})
    assert outcome.result["format_reasons"][FP4][0].startswith("encode/bf16/e8m0/")
    assert mxconform("verify", outcome.out).status == 0


def test_a_format_is_failing_beside_a_failed_case_though_the_fault_is_known(run, mxconform):
    outcome = run("--tier", "quick", "--baseline", "known.toml", "--update-baseline", RULE="ceil")
    assert "must" not in {finding["level"] for finding in outcome.findings}
    assert (outcome.status, outcome.result["formats"][FP4]) == (1, "failing")
    assert f"{FP4} is required, and is failing (quantize/bf16/e2m1/ceil: fails " in outcome.stdout
    jsonschema.validate(outcome.result, json.loads((ROOT / "docs/result.schema.json").read_text()))
    assert mxconform("verify", outcome.out).status == 0


def test_a_format_is_not_conformant_beside_a_crash_of_an_optional_operation(run):
    outcome = run("--only", "encode/*", RULE="floor", CRASHES="1")
    assert "encode/bf16/e2m1/sat:round=upward: in error" in outcome.result["format_reasons"][FP4]


def test_a_warning_stands_beside_the_verdict_and_fails_it_under_strict(mxconform):
    selection = ("run", "faulty:minus-zero-lost", "--tier", "quick")
    warned = mxconform(*selection)
    assert "failing" not in warned.result["formats"].values()
    for text in (warned.stdout, *pages_of(warned.out)):
        assert re.search(r"Warnings: \d+, under ", text)
    assert "failing" in mxconform(*selection, "--strict").result["formats"].values()


def test_the_index_gives_the_declared_accumulator(mxconform):
    operation = "dot/e4m3/e4m3/f32:accumulate=f32:promote=128"
    outcome = mxconform("run", "reference", "reference", "--only", operation, "--case", "specials")
    assert "Accumulator: f32, promoted every 128" in (outcome.out / "index.html").read_text()


@pytest.fixture
def unjudged(mxconform, tmp_path):
    """Saves a run in `judged`, and a copy in which so many results are not judged in `unjudged`."""

    def save(count):
        selection = ("--only", "dot/e2m1/e2m1/f32", "--case", "code-pairs", "--out", "judged")
        assert mxconform("run", "reference", *selection).status == 0
        result = json.loads((tmp_path / "judged/result.json").read_text())
        (case,) = result["cases"]
        count = count or case["checked"]
        case["checked"] -= count
        case["counters"]["not judged"] = count
        case["verdict"] = "pass" if case["checked"] else "error"
        (tmp_path / "edited.json").write_text(json.dumps(result))
        assert mxconform("report", "edited.json", "--out", "unjudged").status == 0
        return tmp_path / "unjudged", case

    return save


def test_every_report_counts_what_was_not_judged_apart(mxconform, unjudged):
    out, case = unjudged(7)
    combined = mxconform("merge", "--product", "chip", out)
    assert (combined.status, f"{case['checked']:,} checks" in combined.stdout) == (0, True)
    mxconform("report", out, "judged", "--out", "both")
    index = (out.parent / "both/index.html").read_text()
    for text in (combined.stdout, index, *pages_of(out), (out / "junit.xml").read_text()):
        assert "7 not judged" in text
    compared = mxconform("diff", "judged", out)
    assert (compared.status, "not judged: none against 7" in compared.stdout) == (1, True)
    assert mxconform("verify", out).status == 1


def test_where_nothing_was_judged_nothing_has_passed(mxconform, unjudged):
    out, _ = unjudged(None)
    combined = mxconform("merge", "--product", "chip", out)
    assert combined.status == 3
    reasons = combined.result["format_reasons"][FP4]
    assert any(reason.endswith("nothing judged in code-pairs") for reason in reasons)
    (error,) = ElementTree.parse(out / "junit.xml").iter("error")
    for text in (combined.stdout, *pages_of(out), error.get("message")):
        assert "nothing judged: none of " in text
    assert mxconform("diff", "judged", out).status == 3

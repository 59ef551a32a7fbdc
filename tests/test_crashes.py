"""An input that crashes is set aside, and the rest are still judged."""

import os

import pytest

# E2M1 with ties away from zero, which is wrong at +-0.25, 1.25, 2.5 and 5.
ADAPTER = r"""
#include <mxconform/adapter.hpp>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
static std::uint8_t encode(float x) {
  static const char refused = *std::getenv("REFUSES");
  static const bool ties_away = std::getenv("RIGHT") == nullptr;
  const float a = std::fabs(x);
  if ((refused == 'i' && std::isinf(x)) || (refused == 'n' && !std::isfinite(x)) ||
      (refused == 'l' && !(a <= 6)) || (refused == 'o' && x == 1) || refused == 'a' ||
      (refused == 's' && (std::ilogb(a) & 1)))
    std::abort();
  if (refused == 't' && std::isinf(x)) throw std::domain_error("Inf");
  int code = 0;
  for (float tie : {0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0})
    code += a > tie || (a == tie && (ties_away || code % 2 == 1));
  return code | std::signbit(x) << 3;
}
MXCONFORM_ADAPTER(lib, "asserts", "1") {
  std::fputs("loaded\n", stderr);
  lib.add("encode/bf16/e2m1/sat", [](std::uint16_t bits) {
    const std::uint32_t wide = std::uint32_t{bits} << 16;
    float x;
    std::memcpy(&x, &wide, 4);
    return encode(x);
  });
  lib.add("encode/f32/e2m1/sat", [](float x) { return encode(x); });
  lib.add("decode/e2m1/f32", [](const std::uint8_t* codes, float* out, size_t count) {
    const float sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    if (count == 17) std::abort();
    for (size_t i = 0; i < count; ++i) out[i] = sizes[codes[i] & 7];  // no sign
  });
}
"""
BF16 = ("--only", "encode/bf16/*")
NOT_FINITE = 2 * 128


@pytest.fixture(scope="module")
def adapter(compile_adapter):
    return compile_adapter(ADAPTER, "-O2")


@pytest.fixture
def run(mxconform, adapter):
    def refusing(what, *options, **settings):
        environment = os.environ | {"REFUSES": what} | settings
        return mxconform("run", adapter, "--tier", "quick", *options, env=environment)

    return refusing


@pytest.mark.parametrize(
    ("refused", "set_aside", "wrong"),
    [
        ("inf", 2, 8),
        ("throws on inf", 2, 8),
        ("one", 1, 8),
        ("not finite", NOT_FINITE, 8),
        # All from 4 up, the start of E2M1's last binade, which holds the tie at 5.
        ("large", 2 * (0x8000 - 0x4080), 6),
    ],
)
def test_the_other_inputs_are_still_judged(run, refused, set_aside, wrong):
    outcome = run(refused, *BF16)
    sweep = outcome.case("every-input")
    assert (outcome.status, sweep["wrong"], len(sweep["errors"])) == (1, wrong, 1)
    assert sweep["counters"]["set aside"] == set_aside
    assert sweep["checked"] + sweep["counters"].get("not judged", 0) == 65536 - set_aside
    assert f"{set_aside:,} set aside" in outcome.stdout
    assert all(outcome.case(name)["wrong"] > 0 for name in ("lanes", "tails", "alone"))
    assert outcome.case("properties")["checked"] > 0


@pytest.mark.parametrize("refused", ["inf", "one", "not finite", "large", "scattered"])
def test_setting_aside_invents_no_fault_and_is_no_pass(run, mxconform, refused):
    outcome = run(refused, "--only", "encode/*", RIGHT="1")
    assert outcome.status == 3
    assert [finding for finding in outcome.findings if finding["level"] == "must"] == []
    assert mxconform("verify", outcome.out).status == 3


def test_a_case_in_error_says_what_was_lost(run):
    printed = run("inf", *BF16).stdout
    assert "2 set aside; the crash lost 2\n" in printed
    assert "the crash lost the inputs behind it; 50 trials checked without them" in printed


def test_what_is_set_aside_does_not_depend_on_the_workers(run):
    cases = [run("not finite", *BF16, "--jobs", jobs).result["cases"] for jobs in (1, 3)]
    assert cases[0] == cases[1]


def test_a_crash_that_no_value_explains_costs_only_its_batch(run):
    tails = run("-", "--only", "decode/*", "--case", "tails").case("tails")
    # Each length comes twice: aligned, and at odd addresses.
    assert (tails["verdict"], tails["checked"]) == ("fail", tails["planned"] - 2 * 17)


@pytest.mark.parametrize(("refused", "most_starts"), [("all", 10), ("scattered", 30)])
def test_a_target_that_keeps_crashing_is_soon_given_up(run, refused, most_starts):
    outcome = run(refused, *BF16, "--case", "every-input", "--jobs", "1")
    assert outcome.status != 0
    assert outcome.stderr.count("loaded") <= most_starts


# MXFP4 that asserts on what is not finite. Unless RIGHT is set, it also has a fault at the scale 0.
BLOCKS = r"""
#include <mxconform/adapter.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>
using u8 = std::uint8_t;
static const bool right = std::getenv("RIGHT") != nullptr;
static const bool refuses_zero = *std::getenv("REFUSES") == 'z';
static double value(u8 scale, u8 code) {
  const double sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  if (scale == 255 || (scale == 0 && refuses_zero)) std::abort();
  return scale == 0 && !right ? 0 : std::ldexp(code & 8 ? -sizes[code & 7] : sizes[code & 7], scale - 127);
}
MXCONFORM_ADAPTER(lib, "asserts", "1") {
  lib.add("quantize/f32/e2m1/floor", [](const float* x, u8* codes) -> u8 {
    float amax = 0;
    for (int i = 0; i < 32; ++i) {
      if (!std::isfinite(x[i])) std::abort();
      amax = std::max(amax, std::fabs(x[i]));
    }
    if (amax == 0 && refuses_zero) std::abort();
    const int exponent = amax == 0 ? -127 : std::max(std::ilogb(amax) - 2, -127);
    for (int i = 0; i < 32; ++i) {
      const double size = std::ldexp(double{std::fabs(x[i])}, -exponent);
      int code = 0;
      for (double tie : {0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0})
        code += size > tie || (size == tie && code % 2 == 1);
      codes[i] = code | std::signbit(x[i]) << 3;
    }
    return amax == 0 && !right ? 255 : exponent + 127;
  });
  lib.add("dequantize/e2m1/f32", [](u8 scale, const u8* codes, float* out) {
    for (int i = 0; i < 32; ++i) out[i] = value(scale, codes[i]);
  });
  lib.add("dot/e2m1/e2m1/f32", [](u8 x, const u8* a, u8 y, const u8* b) -> float {
    double sum = 0;
    for (int i = 0; i < 32; ++i) sum += value(x, a[i]) * value(y, b[i]);
    return sum;
  });
}
"""


@pytest.fixture(scope="module")
def blocks(compile_adapter):
    return compile_adapter(BLOCKS, "-O2")


def test_the_other_blocks_and_rows_of_a_batch_are_still_judged(mxconform, blocks):
    outcome = mxconform("run", blocks, "--tier", "quick", env={**os.environ, "REFUSES": "nan"})
    for name in ("special-blocks", "every-code", "scale-edges"):
        case = outcome.case(name)
        assert case["errors"] and case["wrong"] > 0 and case["counters"]["set aside"] > 0, name


@pytest.mark.parametrize("refused", ["nan", "zero"])
def test_setting_blocks_aside_invents_no_fault(mxconform, blocks, refused):
    environment = {**os.environ, "REFUSES": refused, "RIGHT": "1"}
    outcome = mxconform("run", blocks, "--tier", "quick", env=environment)
    assert (outcome.status, outcome.findings) == (3, [])
    assert all(outcome.case(name)["checked"] > 0 for name in ("every-code", "scale-edges"))

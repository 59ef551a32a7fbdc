"""What each released version saved, in tests/released, still opens."""

import json
import os
import shutil

import pytest
import tomllib
from conftest import ROOT

RELEASED = ROOT / "tests/released"
RELEASES = sorted(RELEASED.iterdir())
RESULTS = sorted(path.parent for path in RELEASED.glob("*/*/result.json"))
TINY_FP4 = ROOT / "examples/gate/tiny_fp4"
HOPPER = ("legal:sum-hopper", "--only", "dot/e4m3/e4m3/f32", "--tier", "quick")

# It seeds itself, and gives 0 for Inf; with WORSE, for all that is above 6.
SEEDS_ITSELF = r"""
#include <mxconform/adapter.hpp>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>
MXCONFORM_ADAPTER(lib, "seeds-itself", "1") {
  const float lost_above = std::getenv("WORSE") ? 6 : 3.4e38;
  lib.add("encode/bf16/e2m1/sat:round=stochastic:random=own",
          [=](const std::uint16_t* in, std::uint8_t* out, size_t count) {
    static std::mt19937 random(std::random_device{}());
    const float sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    for (size_t i = 0; i < count; ++i) {
      const std::uint32_t wide = std::uint32_t{in[i] & 0x7fffu} << 16;
      float x;
      std::memcpy(&x, &wide, 4);
      int code = 0;
      while (code < 7 && sizes[code + 1] <= x) ++code;
      if (code < 7) code += random() * 0x1p-32 < (x - sizes[code]) / (sizes[code + 1] - sizes[code]);
      out[i] = (x > lost_above ? 0 : code) | in[i] >> 15 << 3;
    }
  });
}
"""


def name_of(path):
    return str(path.relative_to(RELEASED))


@pytest.mark.parametrize("saved", RESULTS, ids=name_of)
def test_a_saved_result_opens_whole_and_is_not_called_forged(mxconform, saved):
    outcome = mxconform("report", saved, "--out", "mxconform-results")
    assert outcome.stderr == ""
    assert outcome.result == json.loads((saved / "result.json").read_text())
    assert "13 fraction bits." not in (outcome.out / "summary.md").read_text()
    verified = mxconform("verify", saved)
    assert (verified.status, "verify it with that version" in verified.stdout) == (3, True)
    assert mxconform("diff", saved, outcome.out).status == 0


@pytest.mark.parametrize("release", RELEASES, ids=name_of)
def test_a_baseline_and_a_result_still_match_their_target(mxconform, compile_adapter, release):
    adapter = compile_adapter((TINY_FP4 / "adapter.cpp").read_text(), "-I", TINY_FP4)
    outcome = mxconform("run", adapter, "--tier", "quick", "--baseline", release / "known.toml")
    assert (outcome.status, "Known faults: 1" in outcome.stdout) == (0, True), outcome.stdout
    compared = mxconform("diff", release / "run", outcome.out)
    assert compared.status == 0, compared.stdout + compared.stderr


def test_a_right_dot_product_still_matches_its_baseline_and_its_outputs(mxconform):
    outcome = mxconform("run", *HOPPER, "--baseline", RELEASED / "0.2.0/hopper.toml")
    assert outcome.status == 0, outcome.stdout
    compared = mxconform("diff", RELEASED / "0.2.0/dot", outcome.out)
    assert "\n0 of 10 cases differ" in "\n" + compared.stdout, compared.stdout


def test_an_unrepeatable_fault_without_counts_must_be_recorded_again(
    mxconform, compile_adapter, tmp_path
):
    adapter = compile_adapter(SEEDS_ITSELF, "-O2")
    baseline = tmp_path / "known.toml"
    shutil.copy(RELEASED / "0.2.0/unrepeatable.toml", baseline)

    def run(*options, **settings):
        arguments = ("run", adapter, "--tier", "quick", "--baseline", baseline, *options)
        return mxconform(*arguments, env=os.environ | settings)

    refused = run()
    assert (refused.status, "--update-baseline records them" in refused.stdout) == (1, True)
    assert run("--update-baseline").status == 0
    (fault,) = tomllib.loads(baseline.read_text())["fault"]
    assert (fault["unrepeatable"], fault["cases"]["every-input"]["count"]) == (True, 2)
    assert run().status == 0
    worse = run(WORSE="1")
    assert (worse.status, "every-input had 2 wrong and has 32,128" in worse.stdout) == (1, True)

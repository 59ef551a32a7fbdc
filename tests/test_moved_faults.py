"""An unrepeatable entry accepts its fault where it was, and a race anywhere."""

import os
import re

import pytest

# E2M1 that is right, except as FAULT says.
ADAPTER = r"""
#include <mxconform/adapter.hpp>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>
MXCONFORM_ADAPTER(lib, "moves", "1") {
  lib.add("encode/bf16/e2m1/sat", [](std::uint16_t bits) -> std::uint8_t {
    static const std::string fault = std::getenv("FAULT");
    static std::mt19937 chance(std::atoi(std::getenv("SEED")));
    const std::uint32_t wide = (bits & 0x7fffu) << 16;
    float a;
    std::memcpy(&a, &wide, 4);
    int code = 0;
    for (float tie : {0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0})
      code += a > tie || (a == tie && code % 2 == 1);
    if ((fault == "inf" && std::isinf(a)) || (fault == "one" && a == 1)) code = 0;
    if (fault == "one-to-six" && a == 1) code = 7;
    if (fault == "plus-one" && bits == 0x3f80) code = 0;
    if (fault == "minus-one" && bits == 0xbf80) code = 0;
    if (fault == "race" && !std::isnan(a) && chance() % 20000 == 0) code ^= 4;
    return code | bits >> 15 << 3;
  });
}
"""
UPDATE = "--update-baseline"


@pytest.fixture(scope="module")
def adapter(compile_adapter):
    return compile_adapter(ADAPTER, "-O2")


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "known.toml"


@pytest.fixture
def gate(mxconform, adapter, baseline):
    def run(fault, *options, seed=0):
        arguments = ("run", adapter, "--tier", "quick", "--jobs", 1, "--baseline", baseline)
        return mxconform(*arguments, *options, env=os.environ | {"FAULT": fault, "SEED": str(seed)})

    return run


@pytest.fixture
def record(gate, baseline):
    def as_unrepeatable(fault):
        gate(fault, UPDATE)
        baseline.write_text(
            baseline.read_text().replace("\nreason", "\nunrepeatable = true\nreason")
        )
        assert gate(fault).status == 0  # as yet without places
        gate(fault, UPDATE)
        assert "place = " in baseline.read_text()

    return as_unrepeatable


@pytest.mark.parametrize(
    ("old", "new"), [("inf", "one"), ("one", "one-to-six"), ("plus-one", "minus-one")]
)
def test_another_fault_of_the_same_size_is_refused(gate, record, old, new):
    record(old)
    assert gate(old).status == 0
    moved = gate(new)
    assert (moved.status, "has moved" in moved.stdout) == (1, True), moved.stdout
    assert "Not yet explained" not in moved.stdout
    gate(new, UPDATE)
    assert (gate(new).status, gate(old).status) == (0, 1)


def test_a_race_does_not_move(gate, record):
    record("race")
    for seed in range(1, 21):
        assert "has moved" not in gate("race", seed=seed).stdout


def test_a_place_that_is_cut_short_is_refused(gate, record, baseline):
    record("inf")
    baseline.write_text(re.sub(r'place = "\w+ ', 'place = "', baseline.read_text()))
    refused = gate("inf")
    assert (refused.status, "'place' must hold" in refused.stderr) == (2, True)

"""FP8 under float scales, as real kernels compute it, and with the faults that they have."""

import os
import sys

import pytest

# RECIPE is Python that may set amax, scale, seen or operands, from what `step` has worked out.
ADAPTER = """
import os
import numpy as np
import mxconform

np.seterr(all="ignore")
NAME, RECIPE = os.environ["NAME"], os.environ["RECIPE"]
CODES = np.arange(127)
GRID = np.ldexp(CODES % 8 + 8 * (CODES > 7), np.maximum(CODES // 8, 1) - 10).astype(np.float32)
VALUES = np.concatenate([GRID, [np.nan], -GRID, [np.nan]]).astype(np.float32)
TIES = (GRID[1:] + GRID[:-1]) / 2
adapter = mxconform.Adapter("fp8", "1")


def step(name, value, **known):
    return eval(RECIPE.partition("=")[2], globals(), known | {name: value}) if RECIPE.startswith(name) else value


def rounded(x, bits):
    fraction, exponent = np.frexp(x)
    return np.ldexp(np.round(np.ldexp(fraction, bits)), exponent - bits)


def block_of(shape):
    block = NAME.split("block=")[1].split(":")[0]
    return {"row": (1, shape[1]), "tensor": shape, "128x128": (128, 128), "128": (1, 128)}[block]


def spread(scales, shape):
    rows, length = block_of(shape)
    return scales[np.arange(shape[0]) // rows][:, np.arange(shape[1]) // length]


def quantize(x):
    rows, length = block_of(x.shape)
    place = np.arange(len(x))[:, None] % rows * min(length, x.shape[1]) + np.arange(x.shape[1]) % length
    x = step("values", x)
    amax = np.where(step("seen", True, place=place), np.abs(x), 0)
    for axis, size in enumerate([rows, length]):
        amax = np.maximum.reduceat(amax, np.arange(0, x.shape[axis], size), axis)
    amax = step("amax", amax) if RECIPE.startswith("amax") else np.maximum(amax, np.float32(1e-4))
    scale = step("scale", (amax * np.float32(1 / 448)).astype(np.float32)).astype(np.float32)
    quotient = x * spread(1 / scale, x.shape)
    below, above = (np.searchsorted(TIES, np.abs(quotient), side) for side in ("left", "right"))
    codes = np.where(np.isnan(quotient), 127, np.where(below % 2, above, below))
    return scale, (codes | np.signbit(x) * 128).astype(np.uint8)


def dot(a_scales, a, b_scales, b):
    a, b = (
        step("operand", VALUES[codes] * spread(step("scale", scales, length=a.shape[1]), a.shape))
        for scales, codes in [(a_scales, a), (b_scales, b)]
    )
    return (a.astype(float) * b).sum(1).astype(np.float32)


adapter.add(NAME)(quantize if NAME.startswith("quantize") else dot)
"""
NEAREST = "quantize/f32/e4m3/nearest:scale-type=f32:block="
DOT = "dot/e4m3/e4m3/f32:scale-type=f32:block="
POWER_OF_TWO = "scale = np.exp2(np.ceil(np.log2(scale.astype(float))))"


@pytest.fixture
def run(mxconform, tmp_path):
    def with_recipe(name, recipe, *options):
        (tmp_path / "fp8.py").write_text(ADAPTER)
        path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
        settings = os.environ | {"NAME": name, "RECIPE": recipe, "PATH": path}
        return mxconform("run", "fp8.py", "--tier", "quick", *options, env=settings)

    return with_recipe


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        (NEAREST + "128", ""),
        (NEAREST + "128x128", ""),
        (NEAREST + "row", "scale = np.maximum(scale, 1 / (448 * 512))"),
        (NEAREST.replace("nearest", "rceil") + "128", POWER_OF_TWO),
        (DOT + "128", ""),
    ],
)
def test_a_usual_recipe_passes_without_a_warning(run, name, recipe):
    outcome = run(name, recipe, "--strict")
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    floors = {
        value["value"]
        for case in outcome.result["cases"]
        for choice in case["choices"].values()
        if choice["id"] == "amax-floor"
        for value in choice["values"].values()
    }
    assert len(floors) == name.startswith("quantize")


def test_a_power_of_two_above_a_floor_is_no_second_floor_under_any(run):
    outcome = run(NEAREST.replace("nearest", "any") + "128", POWER_OF_TWO, "--case", "scales")
    assert outcome.status == 0, outcome.stdout


@pytest.mark.parametrize(
    ("name", "recipe", "case", "clause"),
    [
        (NEAREST + "128", "scale = rounded(scale, 16)", "scales", "declared-scale"),
        (NEAREST + "128", "amax = np.maximum(amax, np.float32(0.01))", "scales", "declared-scale"),
        (
            NEAREST + "128",
            "amax = np.where(amax < 1e-20, np.float32(1e-4), amax)",
            "scales",
            "one-floor",
        ),
        (NEAREST + "128", "amax = amax", "special-blocks", "zeros-kept"),
        (NEAREST + "row", "seen = place % 1024 // 32 != 17", "long-blocks", "declared-scale"),
        (NEAREST + "tensor", "seen = place < 131072", "long-blocks", "declared-scale"),
        (NEAREST + "128x128", "seen = place // 8 != 15", "long-blocks", "declared-scale"),
        (
            NEAREST + "row",
            "values = np.nan_to_num(values) if values.shape[1] > 512 else values",
            "long-specials",
            "nan-not-hidden",
        ),
        (DOT + "128", "operand = rounded(operand, 11)", "scale-edges", "default-precision"),
        (
            DOT + "row",
            "scale = rounded(scale, 8) if length > 4096 else scale",
            "long-rows",
            "default-precision",
        ),
    ],
)
def test_a_fault_of_real_kernels_fails_and_is_marked_not_mx(run, name, recipe, case, clause):
    outcome = run(name, recipe, "--case", case)
    assert outcome.status == 1, outcome.stdout + outcome.stderr
    assert clause in {finding["id"] for finding in outcome.findings}
    assert all("not MX" in line for line in outcome.stdout.splitlines() if line.startswith("FAIL"))
    for file in ("summary.md", "junit.xml", "report.html"):
        assert "not MX" in (outcome.out / file).read_text()

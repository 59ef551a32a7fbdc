"""Ordinary block code passes, and the commands agree on what a special block may give."""

import csv
import io
import os
import sys
from pathlib import Path
from textwrap import wrap

import pytest

ORDINARY = """
import mxconform, numpy as np

np.seterr(all="ignore")
adapter = mxconform.Adapter("ordinary", "1")
FP4 = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6])
FP4 = np.concatenate([FP4, -FP4])
E8M0 = np.append(np.ldexp(np.float32(1), np.arange(-127, 128)), np.float32("nan"))
codes = np.arange(127)
E4M3 = np.ldexp(np.float32(codes % 8 + 8 * (codes > 7)), np.maximum(codes // 8, 1) - 10)

def nearest(sizes, grid):
    middles = (grid[1:] + grid[:-1]) / 2
    below, above = (np.searchsorted(middles, sizes, side) for side in ("left", "right"))
    return np.where(below % 2, above, below).astype(np.uint8)

def to_fp4(values, divisors, block):
    quotients = values / divisors.repeat(block, 1)
    return nearest(abs(quotients), FP4[:8]) | np.signbit(values).astype(np.uint8) << 3

def amax_of(values, block):
    return abs(values).reshape(len(values), -1, block).max(2)

@adapter.add("quantize/f32/e2m1/floor", length=32)
def quantize(values):
    amax = amax_of(values, 32)
    scales = np.where(np.isfinite(amax), np.maximum(np.frexp(amax)[1] + 124, 0), 255)
    return scales.astype(np.uint8), to_fp4(values, E8M0[scales], 32)

@adapter.add("quantize/f32/e2m1/floor:scales=aiter-256", length=32)
def quantize_and_shuffle(values):
    scales, elements = quantize(values)
    table = np.pad(scales, ((0, -len(scales) % 256), (0, -scales.shape[1] % 8)), constant_values=127)
    tiles = table.reshape(len(table) // 32, 2, 16, -1, 2, 4)
    return tiles.transpose(0, 3, 5, 2, 4, 1).ravel(), elements

@adapter.add("dequantize/e2m1/f32", length=32)
def dequantize(scales, elements):
    return FP4[elements] * E8M0[scales].repeat(32, 1)

@adapter.add("quantize/f32/nvfp4/nearest:tensor-scale=f32", length=16)
def quantize_nvfp4(values, tensor_scale):
    amax = amax_of(values, 16)
    scales = nearest(amax / 6 / tensor_scale, E4M3)
    elements = to_fp4(values, E4M3[scales] * tensor_scale, 16)
    return np.where(np.isfinite(amax), scales, np.uint8(127)), elements

@adapter.add("dequantize/nvfp4/f32:tensor-scale=f32", length=16)
def dequantize_nvfp4(scales, elements, tensor_scale):
    both = np.append(E4M3, np.float32("nan"))[scales] * tensor_scale
    return FP4[elements] * both.repeat(16, 1)
"""
QUANTIZE = "quantize/f32/e4m3/floor"


def test_ordinary_numpy_code_passes_under_strict_and_keeps_its_baseline(mxconform, tmp_path):
    (tmp_path / "mine.py").write_text(ORDINARY)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = ("run", "mine.py", "--tier", "quick", "--strict")
    outcome = mxconform(*command, env=environment)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    recorded = {
        (topic, value)
        for case in outcome.result["cases"]
        for topic, choice in case["choices"].items()
        for value in choice["values"]
    }
    assert ("results change with the host's", "rounding mode") in recorded
    assert ("padding of the scale table", "0x7f (1)") in recorded

    command += ("--case", "float-state", "--baseline", "known.toml")
    assert mxconform(*command, "--update-baseline", env=environment).status == 0
    assert mxconform(*command, env=environment).status == 0


@pytest.fixture
def check_block(mxconform, tmp_path):
    """Judges a block of one value and zeros, whose elements are all zero."""

    def check(value, scale):
        row = f"{value:08x}{'0' * 8 * 31},{scale:02x},{'00' * 32}"
        (tmp_path / "block.csv").write_text(f"input,scale,output\n{row}\n")
        return mxconform("check", QUANTIZE, "block.csv", "--strict").status

    return check


@pytest.mark.parametrize(
    ("amax", "explained", "listed", "right", "wrong"),
    [
        (1, "0x00 (5.877471754111438e-39) or 0x01 (", "0x00 0x01", [0x00, 0x01], [0x02, 0xFF]),
        (0, "any but NaN", "not-nan", [0x00, 0x7F, 0xA5], [0xFF]),
    ],
)
def test_explain_vectors_and_check_agree_on_a_special_block(
    mxconform, check_block, amax, explained, listed, right, wrong
):
    assert f"permitted  {explained}" in mxconform("explain", QUANTIZE, f"{amax:#010x}").stdout
    rows = csv.DictReader(io.StringIO(mxconform("vectors", QUANTIZE).stdout))
    assert {listed} == {
        row["permitted_scale"]
        for row in rows
        if max(int(item, 16) & 0x7FFFFFFF for item in wrap(row["input"][2:], 8)) == amax
    }
    assert [check_block(amax, scale) for scale in right] == [0] * len(right)
    assert [check_block(amax, scale) for scale in wrong] == [1] * len(wrong)


def test_a_result_that_may_be_any_code_is_not_counted_as_checked(mxconform):
    command = ("run", "reference", "--only", "encode/f16/e2m1/sat", "--case", "every-input")
    case = mxconform(*command).case("every-input")
    nans = 2 * (2**10 - 1)
    assert (case["verdict"], case["checked"]) == ("pass", 2**16 - nans)
    assert case["counters"]["not judged"] == nans


def test_dirty_padding_is_reported_with_its_remedy(mxconform):
    findings = mxconform("run", "faulty:padding-unwritten", "--tier", "quick").findings
    assert len(findings) == 2
    for finding in findings:
        assert "what was there before the call" in finding["description"]
        assert ":padding=zero" in finding["diagnosis"]

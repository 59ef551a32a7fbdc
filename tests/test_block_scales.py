"""`explain`, `vectors` and `check` agree on each of a block's 256 scales."""

import csv
import io
import math
import re
import struct
from textwrap import wrap

import pytest

E2M1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6]
E4M3 = [math.ldexp(code % 8 + 8 * (code > 7), max(code // 8, 1) - 10) for code in range(127)]
INF, NAN = 0x7F800000, 0x7FC00000
FORMATS = ["e2m1/floor", "e2m1/any", "e4m3/rceil", "nvfp4/nearest"]


def float_of(bits):
    return struct.unpack("f", struct.pack("I", bits))[0]


def best_element(form, bits, scale):
    """The nearest code; NaN for Inf and NaN if there is one, and else the largest."""
    grid, sign = (E4M3, 0x80) if "e4m3" in form else (E2M1, 0x8)
    size = abs(float_of(bits))
    if "nvfp4" in form:
        divisor = E4M3[scale] if 0 < scale < 127 else 1
    else:
        divisor = 2.0 ** (scale - 127)
    if math.isfinite(size):
        quotient = min(size / divisor, grid[-1])
        code = min(range(len(grid)), key=lambda code: (abs(grid[code] - quotient), code % 2))
    else:
        code = sign - 1
    return code | sign * (bits >> 31)


def scales_in(text, form):
    """Reads the sets that `explain` and `vectors` print."""
    nans = {0x7F, 0xFF} if "nvfp4" in form else {0xFF}
    numbers = set(range(min(nans)))
    if text in ("any but NaN", "not-nan"):
        return numbers
    if text in ("any", "any e8m0 code"):
        return numbers | nans
    scales = nans if re.search("any NaN|any-nan", text) else set()
    for first, last in re.findall(r"0x(..)(?:(?:\.\.| \S+ to )0x(..))?", text):
        scales |= set(range(int(first, 16), int(last or first, 16) + 1))
    return scales


@pytest.fixture
def agreed_scales(mxconform, tmp_path):
    """The scales that `explain` permits for a block, once `check` has said the same of all."""

    def check(form, block, scales):
        values = "".join(f"{bits:08x}" for bits in block)
        rows = [
            f"{values},{scale:02x},"
            + " ".join(f"{best_element(form, bits, scale):x}" for bits in block)
            for scale in scales
        ]
        (tmp_path / "block.csv").write_text("\n".join(["input,scale,output", *rows, ""]))
        outcome = mxconform(
            "check", f"quantize/f32/{form}", "block.csv", "--out", "mxconform-results"
        )
        assert outcome.status in (0, 1), outcome.stderr
        return outcome

    def agreed(form, block):
        block = block + [0] * ((16 if "nvfp4" in form else 32) - len(block))
        typed = ",".join(f"{bits:#010x}" for bits in block)
        text = mxconform("explain", f"quantize/f32/{form}", typed).stdout.split("\nUnder")[0]
        permitted, warned = (
            scales_in("".join(re.findall(f"^  {label} +(.*)", text, re.MULTILINE)), form)
            for label in ("permitted", "warns")
        )
        # A table cannot hold a scale that is wider than its format.
        codes = set(range(128 if "nvfp4" in form else 256))
        assert not check(form, block, permitted & codes).findings, text
        if warned:
            outcome = check(form, block, warned)
            assert outcome.status == 0, text + outcome.stdout
            assert outcome.result["cases"][0]["wrong"] == len(warned), text + outcome.stdout
        if failed := codes - permitted - warned:
            findings = check(form, block, failed).findings
            of_scales = [
                finding for finding in findings if "got the scale" in finding["description"]
            ]
            assert {finding["level"] for finding in of_scales} <= {"must", "declaration"}, text
            assert sum(finding["count"] for finding in of_scales) == len(failed), text
        return permitted

    return agreed


@pytest.mark.parametrize("form", FORMATS)
def test_the_commands_agree_on_zero_tiny_inf_and_nan_blocks(mxconform, agreed_scales, form):
    by_kind = {}
    for row in csv.DictReader(io.StringIO(mxconform("vectors", f"quantize/f32/{form}").stdout)):
        block = [int(item, 16) for item in wrap(row["input"][2:], 8)]
        amax = max(bits & 0x7FFFFFFF for bits in block)
        if amax < 0x00800000 or amax >= INF:
            kind = (amax == 0, amax == INF, amax > INF)
            by_kind.setdefault(kind, []).append((block, row["permitted_scale"]))
    assert len(by_kind) == 4
    for rows in by_kind.values():
        for block, listed in (rows[0], rows[-1]):
            assert agreed_scales(form, block) == scales_in(listed, form)


@pytest.mark.parametrize(
    ("form", "block", "permitted"),
    [
        # 1 fits FP4 under 1/4 and above.
        ("e2m1/floor", [INF, 0x3F800000], range(125, 256)),
        ("e2m1/floor", [NAN, 0x3F800000], [255]),
        ("e4m3/floor", [NAN, 0x3F800000], range(256)),
        # Half of floor's scale turns 4 into 3, which pays only if it keeps enough quarters.
        ("e2m1/any", [0x40800000], [127, 128]),
        ("e2m1/any", [0x40800000] + [0x3E800000] * 31, [126, 127, 128]),
        ("nvfp4/nearest", [NAN, INF], [0x7F, 0xFF]),
    ],
)
def test_the_other_values_of_a_block_narrow_its_scales(agreed_scales, form, block, permitted):
    assert agreed_scales(form, block) == set(permitted)

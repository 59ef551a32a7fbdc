"""On random formats, blocks and scale types: `reference` passes, a planted fault fails, and `run`,
`check`, `vectors` and `explain` agree."""

import csv
import io
import os
import random
import re
from dataclasses import dataclass

import converter
import numpy as np
import pytest
from mxconform import abi

# MXCONFORM_DRAWS=0:500 tries more.
DRAWS = range(*map(int, os.environ.get("MXCONFORM_DRAWS", "0:8").split(":")))
SIGNS = ["magnitude", "none", "twos-complement"]
ROWS = 300


@dataclass
class Format:
    name: str
    sign: str
    exponent_bits: int
    mantissa_bits: int
    bias: int = 1
    nans: int = 0
    has_infinity: bool = False
    minus_zero_is_nan: bool = False

    def toml(self):
        top = 2 ** (self.exponent_bits + self.mantissa_bits)
        nan = [*range(top - self.nans, top)] + [top] * self.minus_zero_is_nan
        infinity = [top - self.nans - 1] * self.has_infinity
        return (
            f'[{self.name}]\nsign = "{self.sign}"\nexponent-bits = {self.exponent_bits}\n'
            f"mantissa-bits = {self.mantissa_bits}\nbias = {self.bias}\n{nan = }\n{infinity = }\n"
        )

    def for_adapter(self):
        name, sign, *numbers = vars(self).values()
        return abi.Format(name.encode(), *numbers[:3], SIGNS.index(sign), *numbers[3:])


def draw_format(draw, name, sign):
    if sign == "twos-complement":
        return Format(name, sign, 1, draw.randint(1, 6))
    exponent_bits = draw.randint(4, 5) if sign == "none" else draw.randint(1, 5)
    mantissa_bits = draw.randint(1, (8 if sign == "none" else 7) - exponent_bits)
    binade = 2**mantissa_bits
    nans, has_infinity, minus_zero_is_nan = 0, False, False
    if exponent_bits > 1:
        nans = draw.choice([0, 1, binade - 1, draw.randrange(binade)])
        has_infinity = draw.random() < 0.4
        minus_zero_is_nan = sign == "magnitude" and draw.random() < 0.3
    top_field = (binade * 2**exponent_bits - 1 - nans - has_infinity - binade // 2) // binade
    reach = 6 if sign == "none" else 0
    bias = draw.randint(max(reach + 1, top_field - 15), min(top_field - reach, 16))
    return Format(
        name, sign, exponent_bits, mantissa_bits, bias, nans, has_infinity, minus_zero_is_nan
    )


def draw_blocks(draw, prefix=""):
    length = draw.choice([8, 16, 24, 32, 40, 64, 128])
    block = draw.choice([length, length, f"{draw.choice([2, 3, 16])}x{length}", "row", "tensor"])
    scale = draw.choice(["e8m0", "ue4m3", "ue5m3", "f32", "bf16", "own-scale"])
    return f":{prefix}block={block}:{prefix}scale-type={scale}"


def draw_operation(draw, kind):
    """Its name, and a fault that can be planted in it."""
    element = draw.choice(["own", "own", "own", "e3m4", "int4", "e4m3", "e2m1"])
    value = draw.choice(["f32", "bf16", "f16"])
    code = draw.choice([element, "own-scale"])
    if kind == "encode":
        rounding = draw.choice(["ties-to-even", "ties-away", "toward-zero", "upward", "downward"])
        return f"encode/{value}/{code}/sat:round={rounding}", "pair-swapped"
    if kind == "decode":
        return f"decode/{code}/{value}", "pair-swapped"
    blocks = draw_blocks(draw)
    if kind == "quantize":
        powers = ["floor", "ceil", "even", "rceil", "v1.1"]
        rules = powers if "e8m0" in blocks else ["nearest"] * 3
        if blocks.endswith(("f32", "bf16")):
            rules.append(draw.choice(powers))
        return f"quantize/{value}/{element}/{draw.choice([*rules, 'any'])}{blocks}", "amax-signed"
    if kind == "dequantize":
        return f"dequantize/{element}/{value}{blocks}", "scale-divides"
    blocks = draw.choice([blocks, draw_blocks(draw, "a-") + draw_blocks(draw, "b-")])
    other = draw.choice(["own", "e5m2", "int8"])
    return f"{kind}/{element}/{other}/{draw.choice(['f32', 'bf16'])}{blocks}", "scale-divides"


class Drawn:
    def __init__(self, mxconform, folder, seed, kind):
        draw = random.Random(f"{kind} {seed}")
        sign = draw.choice(["magnitude"] * 4 + ["twos-complement"])
        self.formats = [draw_format(draw, "own", sign), draw_format(draw, "own-scale", "none")]
        self.name, self.fault = draw_operation(draw, kind)
        self.folder = folder
        definitions = "".join(format.toml() for format in self.formats)
        (folder / "own.toml").write_text(definitions)
        print(self.name, definitions, sep="\n")
        self.program = lambda command, *rest: mxconform(command, "--formats", "own.toml", *rest)

    def run(self, target, *options):
        return self.program("run", target, "--only", self.name, "--tier", "quick", *options)

    def vectors(self):
        written = self.program("vectors", self.name, "--count", ROWS, "--out", "rows.npy")
        assert written.status == 0, written.stderr
        text = self.program("vectors", self.name, "--count", ROWS).stdout
        csv.field_size_limit(len(text))
        return np.load(self.folder / "rows.npy"), list(csv.DictReader(io.StringIO(text)))

    def record(self, target, rows):
        formats = [format.for_adapter() for format in self.formats]
        return converter.record(target, self.name, rows, formats)

    def check(self, table, *options):
        np.save(self.folder / "recorded.npy", table)
        out = "--out", "mxconform-results"
        return self.program("check", self.name, "recorded.npy", *out, *options)


def fits_masks(rows, table):
    """For each row, whether it has the bits in which `vectors` says all permitted results agree."""
    fits = np.ones(len(rows), bool)
    for expected, output in converter.OUTPUTS.items():
        if expected in rows.dtype.names:
            mask = rows["mask" if output == "output" else f"{output}_mask"]
            fits &= ((rows[expected] ^ table[output]) & mask == 0).reshape(len(rows), -1).all(1)
    return fits


def words_of(rows, row, kind):
    """The inputs of a row, as `explain` takes them."""
    inputs = [name for name in rows.dtype.names if name not in converter.ANSWERS]
    if kind in ("dot", "gemm"):
        return [row[name] for name in inputs]
    return [hex(item) for name in inputs for item in np.ravel(rows[name][row["number"]])]


def codes_in(text):
    return set(re.findall(r"0x\w+", text))


@pytest.mark.parametrize("seed", DRAWS)
@pytest.mark.parametrize("kind", ["encode", "decode", "quantize", "dequantize", "dot", "gemm"])
def test_every_command_judges_alike(mxconform, tmp_path, kind, seed):
    drawn = Drawn(mxconform, tmp_path, seed, kind)
    right = drawn.run("reference")
    assert right.status == 0, right.stdout + right.stderr
    if (
        "own" in drawn.name
        or "block=" in drawn.name
        and "block=32:scale-type=e8m0" not in drawn.name
    ):
        assert "(not MX)" in right.stdout
    wrong = drawn.run(f"faulty:{drawn.fault}")
    assert wrong.status == 1, wrong.stdout + wrong.stderr

    rows, texts = drawn.vectors()
    recorded = drawn.record("reference", rows)
    assert fits_masks(rows, recorded).all()
    checked = drawn.check(recorded)
    assert checked.status == 0, checked.stdout + checked.stderr

    # What `vectors` expects is right, and what it rules out is wrong.
    expected = recorded.copy()
    for answer, output in converter.OUTPUTS.items():
        if answer in rows.dtype.names:
            expected[output] = rows[answer]
    checked = drawn.check(expected)
    assert checked.status == 0, checked.stdout
    faulty = drawn.record(f"faulty:{drawn.fault}", rows)
    ruled_out = faulty[~fits_masks(rows, faulty)]
    # Under the rule `any`, a scale that does not ruin its block only warns.
    checked = drawn.check(ruled_out, *["--strict"] * ("/any" in drawn.name))
    assert (checked.status, checked.result["cases"][0]["wrong"]) == (1, len(ruled_out))

    for number in range(0, len(rows), 60):
        row = texts[number] | {"number": number}
        explained = drawn.program("explain", drawn.name, *words_of(rows, row, kind))
        assert explained.status == 0, explained.stderr
        lines = re.findall("^  permitted +(.*)", explained.stdout, re.MULTILINE)
        if kind == "dequantize":
            for line, value in zip(lines, rows["expected"][number], strict=True):
                assert "NaN" in line or value in {int(code, 16) for code in codes_in(line)}
        else:
            listed = row["permitted_scale" if kind == "quantize" else "permitted"]
            if "NaN" in lines[0] or "Inf" in lines[0]:
                assert codes_in(lines[0]) <= codes_in(listed)
            else:
                assert codes_in(lines[0]) == codes_in(listed)

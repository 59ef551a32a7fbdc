"""The commands that run no case."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ("encode/f32/e4m3/ovf 464", ["0.5 of the way from 448 to 480", "0x7e (448)", "OFP8 5.2.1"]),
        ("encode/f32/e4m3/sat 0x41880001", ["8912897 x 2^-19", "permitted  0x59 (18)"]),
        ("encode/bf16/e5m2/ovf -inf", ["0xfc (-Inf)"]),
        ("encode/f16/e2m1/sat nan", ["any e2m1 code"]),
        ("encode/f64/e2m1/sat -2.5", ["0xc (-2)", "(declaration)"]),
        ("decode/e8m0/f32 0x00", ["0x00400000"]),
        ("limits/e5m2", ["57344"]),
        ("scaled-encode/f32/e2m1/sat 12 0x81", ["by 4 is 3", "0x5 (3)"]),
        ("dequantize/e4m3/f32 0xff,0x38", ["any NaN", "MX 5.1 (must)"]),
        (
            "quantize/f32/e2m1/floor 1.25 -6.5",
            [
                "amax 6.5",
                "floor      2^0, code 0x7f",
                "even       2^0, code 0x7f",
                "rceil      2^1, code 0x80",
                "0x2 (1)",
                "0xf (-6)",
            ],
        ),
        ("affine/f32/uint8 1.25 2 128", ["is 130.5", "0x82 (130)"]),
    ],
)
def test_explain_shows_the_working(mxconform, arguments, lines):
    outcome = mxconform("explain", *arguments.split())
    assert outcome.status == 0, outcome.stderr
    for line in lines:
        assert line in outcome.stdout


def test_list_names_the_operations_that_a_format_lacks(mxconform):
    assert "mxfp4-e2m1  lacks dequantize/e2m1/*" in mxconform("list", "faulty:ties-away").stdout
    assert mxconform("list", "reference").stdout.count("has every operation that it needs") == 6

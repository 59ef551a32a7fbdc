"""A user's formats, from the file of --formats to the saved result."""

import json
import shlex

import converter
import numpy as np
import pytest

# IEEE P3109's binary8p3: Inf is the top magnitude, and the code of -0 is NaN.
P3 = "[p3]\nexponent-bits = 5\nmantissa-bits = 2\nbias = 16\ninfinity = 0x7f\nnan = [0x80]\n"
ENCODE = ("--only", "encode/bf16/p3/ovf", "--tier", "quick")


@pytest.fixture
def with_formats(mxconform, tmp_path):
    def run(text, command, *arguments):
        (tmp_path / "own.toml").write_bytes(text.encode())
        return mxconform(command, "--formats", "own.toml", *arguments)

    return run


@pytest.mark.parametrize(
    ("value", "code"),
    [("49152", "0x7e"), ("53248", "0x7e"), ("53249", "0x7f"), ("-1e9", "0xff"), ("-1e-9", "0x00")],
)
def test_infinity_need_not_lie_where_ieee_754_has_it(with_formats, value, code):
    explained = with_formats(P3, "explain", "encode/f32/p3/ovf", value)
    assert f"permitted  {code} " in explained.stdout


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + P3.replace("\n", "\r\n\r\n"),
        "# Our chip\n" + P3.replace("-bits", "_Bits").replace("nan = [0x80]", "NaN = 128"),
        P3.replace("0x7f", "[0x7f, 0xff]") + 'sign = "Magnitude"',
    ],
)
def test_a_file_as_people_type_it_means_the_same(with_formats, text):
    clean = with_formats(P3, "vectors", "decode/p3/f32").stdout
    assert clean.count("\n") == 257
    assert with_formats(text, "vectors", "decode/p3/f32").stdout == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bits = 5", "bits = 6", "2: format p3: exponent-bits: it is from 1 to 5"),
        ("bits = 2", "bits = 3", "3: format p3: mantissa-bits: it is from 1 to 2"),
        ("bits = 2", "bits = 0", "3: format p3: mantissa-bits"),
        ("bias = 16", "bias = 3", "4: format p3: bias: it is from 15 to 16"),
        ("bias = 16", 'bias = "16"', "4: format p3: bias: write a whole number"),
        ("bias = 16\n", "", "1: format p3: bias: it is missing"),
        ("bias", "bais", "4: unknown field 'bais'; did you mean 'bias'?"),
        ("0x7f", "0x7c", "5: format p3: infinity: it is the top magnitude that is not NaN, 0x7f"),
        ("[0x80]", "[0x7d]", "6: format p3: nan: list every magnitude from 0x7d up to 0x7f"),
        ("[0x80]", "[0x100]", "6: format p3: nan: 0x100 is no code of 8 bits"),
        ("[0x80]", "[-1]", "6: format p3: nan"),
        ("[p3]", "[e4m3]", "1: format e4m3: name: e4m3 is built in"),
        ("[p3]", '["a/b"]', "1: format a/b: name"),
        ("[p3]\n", "", "is outside a format"),
        ("bias = 16", 'bias = 16\nsign = "yes"', "5: format p3: sign"),
        (P3, "", "it defines no format"),
    ],
)
def test_an_impossible_format_is_refused_by_its_field(with_formats, old, new, message):
    refused = with_formats(P3.replace(old, new), "explain", "limits/p3")
    assert (refused.status, refused.stdout) == (2, "")
    assert refused.stderr.startswith("mxconform: own.toml:")
    assert message in refused.stderr


def test_a_result_holds_its_definitions(mxconform, with_formats, tmp_path):
    outcome = with_formats(P3, "run", "faulty:truncates", *ENCODE)
    assert outcome.status == 1
    (definition,) = outcome.result["selection"]["formats"]
    assert (definition["name"], definition["bias"], definition["nan"]) == ("p3", 16, [0x80])
    assert set(outcome.result["formats"].values()) <= {"not-offered", "partial"}
    replay = shlex.split(outcome.findings[0]["replay"])
    assert mxconform(*replay[1:]).status == 1

    (tmp_path / "own.toml").unlink()
    assert mxconform("verify", outcome.out).stderr == ""
    assert mxconform("report", outcome.out, "--out", "again").stderr == ""
    assert json.loads((tmp_path / "again/result.json").read_text()) == outcome.result


def test_results_that_give_one_name_to_two_formats_are_not_compared(mxconform, with_formats):
    for out, bias in [("first", 16), ("second", 15)]:
        text = P3.replace("16", str(bias))
        assert with_formats(text, "run", "reference", *ENCODE, "--out", out).status == 0
    compared = mxconform("diff", "first", "second")
    assert (compared.status, "p3 already means another format" in compared.stderr) == (2, True)


def test_shards_of_two_definitions_are_not_merged(mxconform, with_formats):
    for shard, bias in enumerate([16, 15]):
        options = ("--shard", f"{shard}/2", "--out", f"shards/{shard}")
        assert with_formats(
            P3.replace("16", str(bias)), "run", "reference", *ENCODE, *options
        ).status in (0, 3)
    merged = mxconform("merge", "shards")
    assert (merged.status, "p3 already means another format" in merged.stderr) == (2, True)


@pytest.mark.parametrize("length", [1, 8, 31])
@pytest.mark.parametrize("name", ["dot/e4m3/e2m1/f32", "dot/e2m1/e2m1/f32:a-scales=none"])
def test_a_unit_with_fewer_lanes_than_a_block(mxconform, tmp_path, name, length):
    rows = converter.vectors(name, "--length", length)
    assert rows["a"].shape[1] == length
    for target, status in [("reference", 0), ("faulty:scale-divides", 1)]:
        np.save(tmp_path / "rows.npy", converter.record(target, name, rows))
        checked = mxconform("check", name, "rows.npy")
        assert checked.status == status, checked.stdout + checked.stderr
        assert f"(100%) of length {length}" in checked.stdout

    text = mxconform("vectors", name, "--length", length, "--count", 100).stdout
    (tmp_path / "rows.csv").write_text(text.replace("expected", "output", 1))
    assert mxconform("check", name, "rows.csv").status == 0


@pytest.mark.parametrize("lengths", [(32, 8), (8, 32), (8, 7)])
def test_a_short_row_among_others_is_refused(mxconform, tmp_path, lengths):
    rows = [f"0x{'38' * n},0x{'38' * n},{np.float32(n).view(np.uint32):#x}\n" for n in lengths]
    (tmp_path / "rows.csv").write_text("a,b,output\n" + "".join(rows))
    refused = mxconform("check", "dot/e4m3/e4m3/f32", "rows.csv")
    assert (refused.status, "rows.csv:3: column a: it has" in refused.stderr) == (2, True)


def test_a_changed_definition_does_not_match_a_baseline(with_formats):
    run = ("run", "reference", *ENCODE, "--baseline", "known.toml")
    assert with_formats(P3, *run, "--update-baseline").status == 0
    assert with_formats(P3, *run).status == 0
    changed = with_formats(P3.replace("16", "15"), *run)
    assert (changed.status, "bias 15" in changed.stdout) == (1, True)

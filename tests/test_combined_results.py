"""`merge --product`."""

import hashlib
import json
import os
import random
import subprocess
from xml.etree import ElementTree

import jsonschema
import pytest
from conftest import PROGRAM, ROOT
from long_runs import DECODES, SMALL

SCHEMA = json.loads((ROOT / "docs/result.schema.json").read_text())
FP4 = "mxfp4-e2m1"
ENCODE = "encode/bf16/e2m1/sat"
DOT = "dot/e2m1/e2m1/f32:accumulate=exact"
BLOCKS = ("--only", "dequantize/e2m1/f32", "--only", "quantize/f32/e2m1/floor", "--only", DOT)
# The arguments of `run`, and the engine that the part's adapter is to have declared.
PARTS = {
    "silicon": (["reference", "--only", ENCODE], "hardware"),
    "library": (["reference", *BLOCKS], ""),
    "quick": (["reference", "--only", ENCODE, "--tier", "quick"], "simulation"),
    "one-case": (["reference", "--only", ENCODE, "--case", "every-input"], "simulation"),
    "extra": (["reference", "--only", "decode/e2m1/f32", "--tier", "quick"], "hardware"),
    "right": (["reference", "--only", "encode/f32/e2m1/sat", "--case", "lanes"], "hardware"),
    "wrong": (["faulty:ties-away", "--only", "encode/f32/e2m1/sat", "--tier=quick"], "simulation"),
}


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Results as of adapters that offer just what was run."""
    folder = tmp_path_factory.mktemp("parts")
    for name, (arguments, engine) in PARTS.items():
        command = [PROGRAM, "run", *arguments, "--out", folder / "run"]
        subprocess.run(command, capture_output=True, check=False)
        result = json.loads((folder / "run/result.json").read_text())
        ran = {case["operation"] for case in result["cases"]}
        result["target"]["operations"] = [
            offered | {"engine": engine}
            for offered in result["target"]["operations"]
            if offered["name"] in ran
        ]
        (folder / name).write_text(json.dumps(result))
    return folder


@pytest.fixture
def combine(mxconform, parts):
    def join(*names, options=()):
        return mxconform("merge", "--product", "X100", *options, *(parts / name for name in names))

    return join


def labels_of(result):
    return {(entry["name"], entry["label"]) for entry in result["target"]["operations"]}


def test_parts_that_are_partial_alone_make_a_conformant_whole(mxconform, combine, parts):
    assert combine("library").result["formats"][FP4] == "partial"
    joined = combine("silicon", "library", options=["--version", "B0", "--require", FP4])
    assert joined.status == 0
    result = joined.result
    jsonschema.validate(result, SCHEMA)
    assert (result["target"]["name"], result["target"]["version"]) == ("X100", "B0")
    assert result["formats"][FP4] == "conformant"
    assert {(ENCODE, "silicon"), (DOT, "software")} < labels_of(result)
    page = (joined.out / "report.html").read_text()
    for shown in (joined.stdout, page, (joined.out / "junit.xml").read_text()):
        assert "silicon, part 1" in shown
        assert "software, part 2" in shown
    for name, part in zip(["silicon", "library"], result["parts"], strict=True):
        digest = hashlib.sha256((parts / name).read_bytes()).hexdigest()
        assert part["result_sha256"] == digest
        assert digest in page
        assert digest in joined.stdout
        assert part["adapter_sha256"] in page
    assert mxconform("report", joined.out, "--out", "again").status == 0
    assert (joined.out.parent / "again/report.html").read_text() == page


@pytest.mark.parametrize("sample", ["quick", "one-case"])
def test_a_part_that_is_not_run_in_full_meets_no_must(combine, sample):
    joined = combine(sample, "library", options=["--require", FP4])
    assert joined.status == 1
    assert joined.result["format_reasons"][FP4] == ["encode/*/e2m1/sat: not run in full"]
    assert "simulation, part 1, not in full" in joined.stdout
    assert combine(sample, "library", "silicon").result["formats"][FP4] == "conformant"


def test_an_operation_that_no_part_runs_in_full_keeps_it_partial(combine):
    (reason,) = combine("silicon", "library", "extra").result["format_reasons"][FP4]
    assert "not run in full, such as decode/e2m1/f32" in reason


@pytest.fixture
def edited(parts, tmp_path):
    def copy(name, edit):
        result = json.loads((parts / name).read_text())
        edit(result)
        (tmp_path / name).write_text(json.dumps(result))
        return tmp_path / name

    return copy


@pytest.mark.parametrize(
    "edit",
    [lambda result: result.update(suite_version="0.1.0"), lambda result: result["cases"].pop()],
)
def test_another_versions_part_or_one_that_lacks_a_case_is_not_in_full(combine, edited, edit):
    joined = combine(edited("silicon", edit), "library")
    assert joined.status == 0
    assert joined.result["format_reasons"][FP4] == ["encode/*/e2m1/sat: not run in full"]
    assert "silicon, part 1, not in full" in joined.stdout
    assert combine("silicon", "library", edited("wrong", edit)).status == 1


@pytest.mark.parametrize(
    ("engine", "reasons"), [("hardware", [f"{DOT} (silicon, part 1): not run"]), ("software", [])]
)
def test_only_its_own_label_covers_an_operation_that_was_not_run(
    combine, edited, parts, engine, reasons
):
    library = json.loads((parts / "library").read_text())
    (dot,) = (entry for entry in library["target"]["operations"] if entry["name"] == DOT)
    chip = edited("silicon", lambda it: it["target"]["operations"].append(dot | {"engine": engine}))
    result = combine(chip, "library").result
    assert result["format_reasons"][FP4] == reasons
    assert result["formats"][FP4] == ("partial" if reasons else "conformant")


@pytest.mark.parametrize("order", [("right", "wrong"), ("wrong", "right")])
def test_a_must_broken_in_either_of_two_parts_counts(mxconform, combine, order):
    joined = combine("silicon", "library", *order)
    assert joined.status == 1
    assert joined.result["format_reasons"][FP4] == [
        f"encode/f32/e2m1/sat (simulation, part {3 + order.index('wrong')}): breaks MX 5.3.3"
    ]
    suites = ElementTree.parse(joined.out / "junit.xml").getroot()
    failures = {suite.get("name"): int(suite.get("failures")) for suite in suites}
    assert [name for name, count in failures.items() if count] == [
        f"encode/f32/e2m1/sat (simulation, part {3 + order.index('wrong')}, not in full)"
    ]
    same = mxconform("diff", joined.out, joined.out)
    assert same.status == 0
    assert f"0 of {len(joined.result['cases'])} cases differ" in same.stdout


@pytest.fixture
def mixed(mxconform, obedient, tmp_path):
    """Combined from results that nobody has edited."""
    mxconform("run", obedient, *DECODES, "--out", "rtl", env=os.environ | {"SIMULATED": "1"})
    (tmp_path / "dots.csv").write_text(f"a,b,output\n0x2{'0' * 31},0x2{'0' * 31},0x3f800000\n")
    assert mxconform("check", "dot/e2m1/e2m1/f32", "dots.csv", "--out", "file").status == 0
    return mxconform("merge", "--product", "<X100>", "rtl", "file")


def test_each_operation_is_labelled_by_what_gave_its_outputs(mixed):
    assert mixed.status == 0
    assert labels_of(mixed.result) > {
        ("decode/e2m1/f32", "software"),
        ("decode/e2m1/f32:as=last", "simulation"),
        ("dot/e2m1/e2m1/f32", "recorded file"),
    }
    assert "<X100>" not in (mixed.out / "report.html").read_text()


@pytest.mark.parametrize(("left_out", "verdict"), [(0, "conformant"), (1, "partial")])
def test_a_recorded_file_meets_a_must_only_if_it_holds_every_input(
    mxconform, parts, tmp_path, left_out, verdict
):
    _, *rows = mxconform("vectors", ENCODE, "--tier", "full").stdout.splitlines()
    answers = sorted({",".join(row.split(",")[:2]) for row in rows})
    (tmp_path / "chip.csv").write_text("\n".join(["input,output", *answers[left_out:]]))
    assert mxconform("check", ENCODE, "chip.csv", "--out", "file").status == 0
    joined = mxconform("merge", "--product", "X100", "file", parts / "library")
    assert (joined.status, joined.result["formats"][FP4]) == (0, verdict)


def test_a_device_that_does_not_say_what_ran_is_not_called_silicon(mxconform, parts, tmp_path):
    result = json.loads((parts / "library").read_text())
    result["target"]["device_count"] = 1
    (tmp_path / "gpu").write_text(json.dumps(result))
    assert (DOT, "device") in labels_of(mxconform("merge", "--product", "X", "gpu").result)


@pytest.mark.parametrize(
    ("forge", "status"),
    [
        (lambda result: None, 0),
        (lambda result: result["formats"].update({FP4: "conformant"}), 1),
        (lambda result: result["cases"][0].update(wrong=1), 1),
        (lambda result: result["cases"].pop(0), 3),
        (lambda result: result["cases"][0].update(part=3), 2),
        (lambda result: result["target"]["operations"][0].update(label="silicon"), 2),
        (
            lambda result: result["target"]["operations"][0].update(
                label="silicon", engine="hardware"
            ),
            1,
        ),
    ],
)
def test_verify_checks_each_part_and_the_joining(mxconform, mixed, tmp_path, forge, status):
    result = mixed.result
    forge(result)
    (tmp_path / "forged").write_text(json.dumps(result))
    verified = mxconform("verify", "forged")
    assert verified.status in ({1, 3} if status == 3 else {status})
    assert status != 0 or "part 2 (a recorded file)" in verified.stdout


def test_a_mutated_combined_result_never_crashes_its_readers(mxconform, mixed, tmp_path):
    chance = random.Random(5)
    for _ in range(40):
        result = mixed.result
        holder = chance.choice(
            [result, *result["parts"], result["cases"][-1], *result["target"]["operations"]]
        )
        key = chance.choice([key for key in ("parts", "part", "cases", "label") if key in holder])
        holder[key] = chance.choice([[], [mixed.result], 0, 1, 2, 2**63, -1, "x", None, {}])
        (tmp_path / "mutated").write_text(json.dumps(result))
        command = chance.choice([["verify"], ["report", "--out", "x"], ["diff", mixed.out]])
        assert mxconform(*command, "mutated").status in (0, 1, 2, 3)


def test_a_strict_part_still_fails(mxconform, parts):
    mxconform("run", "legal:nan-saturates", "--tier", "quick", "--strict", "--out", "strict")
    assert mxconform("merge", "--product", "X", parts / "silicon", "strict").status == 1


def test_what_cannot_be_a_part_is_refused(mxconform, combine):
    assert "a part is repeated" in combine("silicon", "silicon").stderr
    assert combine("silicon", "absent").status == 2
    joined = combine("silicon")
    assert (
        "is a combined result itself"
        in mxconform("merge", "--product=X", joined.out, "--out=x").stderr
    )
    assert "give another folder" in mxconform("merge", "--product=X", joined.out).stderr
    assert joined.result["target"]["name"] == "X100"


def test_a_target_that_could_not_run_is_not_dropped(mxconform, tmp_path):
    (tmp_path / "dead.so").write_text("no adapter")
    mxconform("run", "./dead.so", *SMALL, "--out", "two")
    refused = mxconform("merge", "--product", "X", "two")
    assert (refused.status, "two has no result for ./dead.so" in refused.stderr) == (2, True)
    assert mxconform("merge", "--product", "X", "two/reference").status == 0


@pytest.mark.parametrize("options", [[], ["--no-such-option"]])
def test_a_combined_result_is_not_written_over_a_target_of_an_index(mxconform, tmp_path, options):
    mxconform("run", "reference", *SMALL, "--out", "two")
    assert mxconform("merge", "--product=X", "two", "--out=two/reference", *options).status == 2
    assert (tmp_path / "two/reference/result.json").exists()

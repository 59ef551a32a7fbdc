"""What `run` leaves in --out."""

import json
import os
import shutil
from xml.etree import ElementTree

import jsonschema
import pytest
import xmlschema
from conftest import ROOT

QUICK = ("--tier", "quick", "--jobs", "1")
DECODE = ("reference", "--only", "decode/e2m1/f32", *QUICK)
FILES = ["junit.xml", "report.html", "result.json", "summary.md"]
SCHEMA = json.loads((ROOT / "docs/result.schema.json").read_text())

JUNIT_SCHEMA = ROOT / ".sdk/junit-schema/junit.xsd"
HOSTILE_ADAPTER = r"""
#include <mxconform/adapter.hpp>
#include <stdexcept>
#define MARKUP "<script>alert(1)</script> \"'&amp; ]]> {{>_style}} [a](b) | \x1b[31m \xff"
MXCONFORM_ADAPTER(lib, MARKUP, MARKUP) {
  lib.add("decode/e2m1/f32", [](std::uint8_t) -> float { throw std::runtime_error(MARKUP); });
}
"""


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def targets_in(folder):
    return json.loads((folder / "index.json").read_text())["targets"]


@pytest.fixture
def several(mxconform, tmp_path):
    """The folder of a run of three targets, of which the first could not run."""
    (tmp_path / "<junk>.so").write_text("no adapter")
    return mxconform("run", "./<junk>.so", "reference", *DECODE).out


@pytest.fixture
def released(tmp_path):
    """Such a folder as 0.3.0 left it, with an index.html alone; `kept` is the user's own."""
    folder = tmp_path / "released"
    for name, sample in [("kept", "dot"), ("faulty", "run")]:
        shutil.copytree(ROOT / "tests/released/0.2.0" / sample, folder / name)
    (folder / "index.html").write_text('<meta name="generator" content="Written by mxconform">')
    return folder


@pytest.mark.parametrize(
    "target", ["faulty:ties-away", "faulty:nan-as-480", "faulty:max-one-short"]
)
def test_a_result_fits_the_schema(mxconform, target):
    result = mxconform("run", target, *QUICK).result
    jsonschema.validate(result, SCHEMA)
    result["cases"][0]["verdict"] = "fine"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(result, SCHEMA)


def test_every_page_shows_the_fault(mxconform):
    run = mxconform("run", "faulty:nan-as-480", *QUICK)
    assert names_in(run.out) == FILES
    for page in ["junit.xml", "report.html", "summary.md"]:
        assert "gave 0x43f00000 (480)" in (run.out / page).read_text(), page


def test_junit_has_one_test_for_each_case(mxconform):
    run = mxconform("run", "faulty:nan-as-480", *QUICK)
    suites = ElementTree.parse(run.out / "junit.xml").getroot()
    failed = {
        test.get("name"): test.find("failure") is not None for test in suites.iter("testcase")
    }
    assert failed == {case["case"]: case["verdict"] == "fail" for case in run.result["cases"]}
    assert int(suites.get("tests")) == len(failed)
    assert int(suites.get("failures")) == sum(failed.values()) > 0


@pytest.mark.skipif(
    not JUNIT_SCHEMA.exists() and os.environ.get("MXCONFORM_REQUIRE_SDKS") != "1",
    reason="run: make sdks SDKS=junit-schema",
)
@pytest.mark.parametrize(
    ("arguments", "element"),
    [
        (["faulty:nan-as-480"], "failure"),
        (["faulty:throw-at=0x0", "--case", "lanes"], "error"),
        (["faulty:minus-zero-decodes-positive"], "system-out"),
        (["faulty:nan-as-480", "--baseline", "known.toml", "--update-baseline"], "skipped"),
        ([*DECODE[:3], "--require", "mxfp4-e2m1"], "testsuite[@name='gate']"),
    ],
)
def test_junit_fits_jenkins_schema(mxconform, arguments, element):
    suites = ElementTree.parse(mxconform("run", *arguments, *QUICK).out / "junit.xml").getroot()
    assert suites.find(f".//{element}") is not None
    xmlschema.validate(suites, str(JUNIT_SCHEMA))


def test_a_targets_own_words_stay_text(mxconform, compile_adapter):
    run = mxconform("run", compile_adapter(HOSTILE_ADAPTER), "--case", "every-code", *QUICK)
    assert run.status == 3
    jsonschema.validate(run.result, SCHEMA)
    pages = {name: (run.out / name).read_text(encoding="utf-8") for name in FILES}
    assert all("\x1b" not in text for text in [run.stdout, *pages.values()])
    assert "<script>" not in pages["report.html"]
    assert "&lt;script&gt;" in pages["report.html"]
    assert "{{&gt;_style}}" in pages["report.html"]
    assert r"\<script\>" in pages["summary.md"]
    assert r"\[a\](b) \|" in pages["summary.md"]
    (error,) = ElementTree.fromstring(pages["junit.xml"]).iter("error")
    assert "<script>alert(1)</script> \"'&amp; ]]>" in error.text


def test_several_targets_get_a_folder_each_and_an_index(mxconform, tmp_path):
    (tmp_path / "junk.so").write_text("no adapter")
    run = mxconform("run", "faulty:nan-as-480", "./junk.so", *QUICK)
    assert names_in(run.out / "faulty-nan-as-480") == FILES
    index = (run.out / "index.html").read_text()
    assert 'href="faulty-nan-as-480/report.html#' in index
    assert "unavailable" in index
    assert "cannot be loaded" in index


@pytest.mark.parametrize(
    "arguments",
    [["no-such-target"], ["reference", "--only", "nothing*"], ["reference", "--tier", "slow"]],
)
def test_no_earlier_result_outlives_a_run_that_could_not_start(mxconform, arguments):
    out = mxconform("run", *DECODE).out
    assert mxconform("run", *arguments).status == 2
    assert names_in(out) == [name + ".old" for name in FILES]
    assert mxconform("run", *DECODE).status == 0
    assert names_in(out) == FILES


def test_the_folders_of_an_earlier_index_are_retired_and_others_are_not(mxconform):
    out = mxconform("run", "reference", *DECODE).out
    mxconform("run", *DECODE, "--out", out / "kept")
    mxconform("run", *DECODE)
    assert not (out / "index.html").exists()
    assert not (out / "index.json").exists()
    assert not (out / "reference-2/junit.xml").exists()
    assert names_in(out / "kept") == FILES


def test_a_file_that_is_not_ours_is_never_replaced(mxconform, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert mxconform("run", *DECODE, "--out", ".").status == 0
    (tmp_path / "summary.md").write_text("mine")
    refused = mxconform("run", *DECODE, "--out", ".")
    assert refused.status == 2
    assert "summary.md was not written by mxconform" in refused.stderr
    assert (tmp_path / "index.html").read_text() == (tmp_path / "summary.md").read_text() == "mine"


def test_the_index_lists_each_target_with_its_folder_or_its_problem(several):
    junk, *others = targets_in(several)
    assert sorted(junk) == ["argument", "problem"]
    assert (junk["argument"], "cannot be loaded" in junk["problem"]) == ("./<junk>.so", True)
    assert others == [
        {"argument": "reference", "folder": "reference"},
        {"argument": "reference", "folder": "reference-2"},
    ]


@pytest.mark.parametrize("out", ["again", "mxconform-results"])
def test_report_makes_the_same_index_without_the_page(mxconform, several, tmp_path, out):
    names = names_in(several)
    index = {name: (several / name).read_text() for name in ["index.html", "index.json"]}
    (several / "index.html").unlink()
    assert mxconform("report", several, "--out", out).status == 0
    assert {name: (tmp_path / out / name).read_text() for name in index} == index
    assert names_in(tmp_path / out) == names


def test_a_target_that_no_longer_runs_is_listed_without_its_earlier_result(
    mxconform, obedient, tmp_path
):
    shutil.copy(obedient, tmp_path / "mine.so")
    run = ("run", "./mine.so", *DECODE)
    out = mxconform(*run).out
    assert targets_in(out)[0] == {"argument": "./mine.so", "folder": "mine-so"}
    (tmp_path / "mine.so").write_text("no adapter")
    for options in [[], ["--resume"]]:
        mxconform(*run, *options)
        assert "cannot be loaded" in targets_in(out)[0]["problem"]
        assert not (out / "mine-so/result.json").exists()


def test_verify_names_a_target_that_could_not_run_and_never_passes_on_nothing(mxconform, several):
    verified = mxconform("verify", several)
    assert (verified.status, "./<junk>.so has no result" in verified.stdout) == (0, True)
    mxconform("run", "./<junk>.so", "./<junk>.so")
    assert mxconform("verify", several).status == 3
    assert mxconform("report", several, "--out", "again").status == 0
    assert names_in(several.parent / "again") == ["index.html", "index.json"]


def test_a_folder_that_the_index_lists_is_missed(mxconform, several):
    shutil.rmtree(several / "reference-2")
    refused = mxconform("report", several, "--out", "again")
    assert (refused.status, "reference-2: No such file" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("]", "", "parse error at line"),
        ('"schema": 1', '"schema": 2', "it has schema 2"),
        ('"targets"', '"others"', "key 'targets' not found"),
        ('"targets"', '"targets": [], "others"', "it lists no target"),
        ('"reference-2"', "2", "type must be string"),
        ('"reference-2"', '"../other"', "'../other' is no name of a target's folder"),
    ],
)
def test_a_damaged_index_is_refused_and_nothing_is_touched(mxconform, several, old, new, reason):
    index = several / "index.json"
    index.write_text(index.read_text().replace(old, new))
    files = sorted(several.rglob("*"))
    for command in [("report", several, "--out", "again"), ("verify", several), ("run", *DECODE)]:
        refused = mxconform(*command)
        assert refused.status == 2
        assert "index.json: " in refused.stderr
        assert reason in refused.stderr
    assert sorted(several.rglob("*")) == files


def test_an_index_that_is_not_ours_is_neither_read_nor_replaced(mxconform, several):
    (several / "index.json").write_text("{}")
    for command in [("report", several, "--out", "again"), ("run", "reference", *DECODE)] * 2:
        refused = mxconform(*command)
        assert refused.status == 2
        assert "index.json was not written by mxconform" in refused.stderr
    assert mxconform("run", *DECODE).status == 0
    assert mxconform("verify", several).status == 0
    assert (several / "index.json").read_text() == "{}"


def test_report_finds_every_result_beside_an_index_page_alone(mxconform, released):
    (released / "notes").mkdir()
    (released / "notes/result.json").write_text("mine")
    arguments = [
        json.loads((released / name / "result.json").read_text())["argument"]
        for name in ["faulty", "kept"]
    ]
    assert mxconform("report", released, "--out", released).status == 0
    assert [target["argument"] for target in targets_in(released)] == arguments
    assert (released / "notes/result.json").read_text() == "mine"


def test_a_run_retires_no_folder_on_the_word_of_an_index_page(mxconform, released):
    assert mxconform("run", "reference", *DECODE, "--out", released).status == 0
    assert [target["folder"] for target in targets_in(released)] == ["reference", "reference-2"]
    assert names_in(released / "kept") == names_in(released / "faulty") == ["result.json"]


def test_a_product_is_not_made_of_a_folder_that_may_lack_a_target(mxconform, released):
    refused = mxconform("merge", "--product", "X", released)
    assert (refused.status, "has no index.json" in refused.stderr) == (2, True)

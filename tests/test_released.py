"""What each released version saved, in tests/released, still opens."""

import json
import os
import re
import shutil

import pytest
import tomllib
from conftest import ROOT

RELEASED = ROOT / "tests/released"
RELEASES = sorted(RELEASED.iterdir())
RESULTS = sorted(path.parent for path in RELEASED.glob("*/*/result.json"))
TINY_FP4 = ROOT / "examples/gate/tiny_fp4"
HOPPER = ("legal:sum-hopper", "--only", "dot/e4m3/e4m3/f32", "--tier", "quick")
QUANTIZER = ("faulty:block-ties-away", "--only", "quantize/f32/e2m1/floor", "--tier", "quick")
ONCE = {"count": 1, "input": ""}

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


def without_additions(value):
    """As schema 1 had it."""
    if isinstance(value, list):
        return [without_additions(item) for item in value]
    if not isinstance(value, dict):
        return value
    added = {"id", "value", "inputs", "inputs_of", "known_choices", "lenient"}
    return {key: without_additions(item) for key, item in value.items() if key not in added}


@pytest.mark.parametrize("saved", RESULTS, ids=name_of)
def test_a_saved_result_opens_whole_and_is_not_called_forged(mxconform, saved):
    outcome = mxconform("report", saved, "--out", "mxconform-results")
    assert outcome.stderr == ""
    old = json.loads((saved / "result.json").read_text())
    assert without_additions(outcome.result) == old | {"schema": 2}
    if old["suite_version"] != "0.3.0":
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


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_right_dot_product_still_matches_its_baseline_and_its_outputs(mxconform, release):
    outcome = mxconform("run", *HOPPER, "--baseline", RELEASED / release / "hopper.toml")
    assert outcome.status == 0, outcome.stdout
    compared = mxconform("diff", RELEASED / release / "dot", outcome.out)
    assert re.search(r"^0 of 1\d cases differ", compared.stdout, re.MULTILINE), compared.stdout
    other = ("legal:sum-ada", *HOPPER[1:], "--baseline", RELEASED / release / "hopper.toml")
    assert "step=32,sum=13,round=toward-zero, and is now" in mxconform("run", *other).stdout


def test_a_quantizer_matches_its_baseline_however_many_amax_were_tried(mxconform, tmp_path):
    text = (RELEASED / "0.3.0/quantizer.toml").read_text()
    baseline = tmp_path / "known.toml"

    def run(old, new, *options):
        assert old in text
        baseline.write_text(text.replace(old, new))
        return mxconform("run", *QUANTIZER, "--baseline", baseline, *options)

    assert run("all 17,594 amax", "all 9 amax").status == 0
    assert "'scale rule' was ceil, and is now floor" in run("matches floor", "matches ceil").stdout
    # A case that came after 0.1.0 is compared where a fault lists it.
    assert run("special-sizes = { count = 0", "special-sizes = { count = 1").status == 1
    assert run("Not yet explained.", "Mine.", "--update-baseline").status == 0
    updated = tomllib.loads(baseline.read_text())
    assert updated["schema"] == 2
    assert {(fault["id"], fault["reason"]) for fault in updated["fault"]} == {
        ("block-rounding", "Mine."),
        ("special-values", "Mine."),
    }


def test_a_rule_of_its_own_still_matches_its_baseline(mxconform):
    run = ("run", "legal:rule-of-its-own", "--only", "quantize/bf16/e2m1/any", "--tier", "quick")
    assert mxconform(*run, "--baseline", RELEASED / "0.3.0/own-rule.toml").status == 0


def test_old_outputs_are_compared_only_if_their_inputs_were_the_same(mxconform, tmp_path):
    saved = RELEASED / "0.3.0/quantizer"
    right = mxconform("run", "reference", *QUANTIZER[1:])
    assert "in call 0, item" in mxconform("diff", saved, right.out).stdout
    older = (saved / "result.json").read_text().replace('"0.3.0"', '"0.2.0"')
    (tmp_path / "older.json").write_text(older)
    compared = mxconform("diff", "older.json", right.out)
    assert (compared.status, "its inputs are not the same" in compared.stdout) == (3, True)


def test_every_old_sentence_gets_its_id_or_its_value(mxconform, tmp_path):
    words = json.loads((RELEASED / "0.3.0/words.json").read_text())
    result = json.loads((RELEASED / "0.3.0/check/result.json").read_text())
    (case,) = result["cases"]
    case["findings"] = [
        case["findings"][0] | {"clause": number, "requirement": requirement}
        for number, requirement in words["clauses"].values()
    ]
    case["choices"] = {topic: {"clause": "", "values": {}} for topic in words["choices"].values()}
    # One case for each answer, since several have one value.
    result["cases"] += [
        case | {"findings": [], "choices": {"accumulator": {"clause": "", "values": {text: ONCE}}}}
        for text in words["answers"]
    ]
    (tmp_path / "old.json").write_text(json.dumps(result))
    case, *answered = mxconform("report", "old.json", "--out", "mxconform-results").result["cases"]
    assert [finding["id"] for finding in case["findings"]] == list(words["clauses"])
    assert {made["id"]: topic for topic, made in case["choices"].items()} == words["choices"]
    assert {
        text: chosen["value"]
        for other in answered
        for text, chosen in other["choices"]["accumulator"]["values"].items()
    } == words["answers"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('[ "0x0 (0)" ]', "[ 7 ]", "old:24: 'from-nan' has the wrong type"),
        ('[ "0x0 (0)" ]', "7", "old:24: 'from-nan' has the wrong type"),
        ("\nreason", "\nreasons", "old:11: unknown key 'reasons'"),
    ],
)
def test_a_damaged_old_baseline_is_refused_with_its_line(mxconform, tmp_path, old, new, words):
    (tmp_path / "old").write_text((RELEASED / "0.2.0/known.toml").read_text().replace(old, new))
    run = mxconform("run", "reference", "--only", "decode/e2m1/f32", "--baseline", "old")
    assert (run.status, words in run.stderr) == (2, True), run.stderr


@pytest.mark.parametrize("key", ["cases", "findings", "choices", "values", "tapes", "parts"])
@pytest.mark.parametrize("junk", ["7", "[7]", '{"a":null}'])
def test_a_damaged_old_result_is_refused(mxconform, tmp_path, key, junk):
    text = (RELEASED / "0.3.0/combined/result.json").read_text()
    (tmp_path / "old.json").write_text(text.replace(f'"{key}":', f'"{key}":{junk},"was":'))
    run = mxconform("report", "old.json", "--out", "again")
    assert (run.status, "old.json" in run.stderr) == (2, True), run.stderr


def test_ids_are_unique_and_none_that_was_released_is_gone():
    source = (ROOT / "spec/clause.hpp").read_text()
    words = json.loads((RELEASED / "0.3.0/words.json").read_text())
    for kind, released in [("Clause", words["clauses"]), ("Choice", words["choices"])]:
        rows = re.findall(rf'constexpr {kind} (k\w+)\{{\s*"([a-z0-9-]+)"', source)
        assert len({id for _, id in rows}) == source.count(f"constexpr {kind} k")
        assert set(released) <= {id for _, id in rows}
    assert sorted(re.findall(r"&(k\w+)", source.split("kAll[]")[1])) == sorted(n for n, _ in rows)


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

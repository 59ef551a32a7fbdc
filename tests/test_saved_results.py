"""`report`, `diff` and `verify`."""

import hashlib
import json
import random
import shutil
import subprocess

import pytest
from conftest import PROGRAM

RUNS = {
    "right": ["reference", "--only", "encode/f16/e5m2/sat"],
    "flushed": ["faulty:inputs-flushed"],
    "sampled": ["faulty:ties-away"],
    "sampled-right": ["reference", "--only", "encode/f32/e2m1/sat"],
    "blocks": ["faulty:scale-0-is-zero"],
    "products": ["faulty:dot-nan-scale-lost"],
    "scales": ["faulty:other-scale-rule", "--only", "quantize/bf16/e2m1/rceil"],
    "scales-right": ["reference", "--only", "quantize/bf16/e2m1/rceil"],
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    for name, arguments in RUNS.items():
        command = [PROGRAM, "run", *arguments, "--tier", "quick", "--out", folder / name]
        subprocess.run(command, capture_output=True, check=False)
    return folder


@pytest.fixture
def edited(saved, tmp_path):
    """A result with no pages to give it away, changed by a function of it and one of its cases."""

    def edit(name, case_name, change):
        result = json.loads((saved / name / "result.json").read_text())
        change(result, next(case for case in result["cases"] if case["case"] == case_name))
        (tmp_path / "edited").mkdir(exist_ok=True)
        (tmp_path / "edited/result.json").write_text(json.dumps(result))
        return tmp_path / "edited"

    return edit


@pytest.mark.parametrize("name", RUNS)
def test_a_true_result_verifies_whether_it_passed_or_failed(mxconform, saved, name):
    run = mxconform("verify", saved / name)
    assert run.status == 0, run.stdout
    assert "stored outputs: 0 of" not in run.stdout
    assert "taken on trust" in run.stdout
    assert "cannot prove which hardware" in run.stdout
    assert hashlib.sha256((saved / name / "result.json").read_bytes()).hexdigest() in run.stdout


@pytest.mark.parametrize(
    ("name", "case_name"),
    [
        ("flushed", "every-input"),
        ("sampled", "boundaries"),
        ("blocks", "table"),
        ("products", "specials"),
        ("scales", "scales"),
    ],
)
def test_a_failure_edited_into_a_pass_is_judged_again(mxconform, edited, name, case_name):
    folder = edited(
        name, case_name, lambda _, case: case.update(verdict="pass", wrong=0, findings=[])
    )
    run = mxconform("verify", folder)
    assert run.status == 1
    assert f"{case_name}: it says 0 wrong" in run.stdout
    assert "to sign" not in run.stdout


EDITS = {
    "its verdict is pass": lambda _, case: case.update(verdict="pass"),
    "count does not follow": lambda _, case: case["findings"][0].update(count=1),
    "range does not follow": lambda _, case: case["findings"][0]["ranges"].pop(),
    "diagnosis does not follow": lambda _, case: case["findings"][0].update(diagnosis="Harmless."),
    "clause does not follow": lambda _, case: case["findings"][0].update(requirement="Nothing."),
    "had no baseline": lambda _, case: case["findings"][0].update(known="Agreed."),
    "choices do not follow": lambda _, case: case.update(choices={}),
    "the plan has 65,536": lambda _, case: case.update(planned=9, checked=9),
    "its outputs give": lambda _, case: case["map"][0].__setitem__(1, "0x1"),
    "a case twice": lambda result, case: result["cases"].append(case),
    "mxfp8-e5m2: its verdict": lambda result, _: result["formats"].update(
        {"mxfp8-e5m2": "conformant"}
    ),
    "its plan is not": lambda result, _: result["selection"].update(seed=2),
    "mxint8 is required": lambda result, _: result["gate"].update(required=["mxint8"]),
}


@pytest.mark.parametrize("words", EDITS)
def test_what_does_not_follow_is_named(mxconform, edited, words):
    run = mxconform("verify", edited("flushed", "every-input", EDITS[words]))
    assert (run.status, words in run.stdout) == (1, True), run.stdout


@pytest.mark.parametrize(
    "change",
    [
        lambda _, case: case.pop("map"),
        lambda _, case: case["map"][5].pop(),
        lambda result, case: result["cases"].remove(case),
    ],
)
def test_a_missing_map_is_incomplete(mxconform, edited, change):
    run = mxconform("verify", edited("right", "every-input", change))
    assert (run.status, "missing" in run.stdout) == (3, True)


@pytest.mark.parametrize("page", ["report.html", "junit.xml", "summary.md"])
def test_an_edited_page_does_not_verify(mxconform, saved, tmp_path, page):
    folder = shutil.copytree(saved / "flushed", tmp_path / "copy")
    (folder / page).write_text((folder / page).read_text().replace("fail", "pass", 2))
    run = mxconform("verify", folder)
    assert (run.status, f"{page} does not follow" in run.stdout) == (1, True)


def test_report_writes_the_same_files_again(mxconform, saved, tmp_path):
    assert mxconform("report", saved / "flushed", saved / "blocks", "--out", "both").status == 0
    for file in (saved / "flushed").iterdir():
        again = tmp_path / "both/faulty-inputs-flushed" / file.name
        assert again.read_bytes() == file.read_bytes()
    assert mxconform("verify", "both").stdout.count("to sign") == 2


def test_a_result_does_not_differ_from_itself(mxconform, saved):
    assert mxconform("diff", saved / "flushed", saved / "flushed").status == 0


def test_diff_gives_the_exact_ranges(mxconform, saved):
    run = mxconform("diff", saved / "right", saved / "flushed")
    assert run.status == 1
    # An f16 subnormal rounds to E5M2's code 1 above 0x80, and to code 2 from the tie at 0x180.
    assert "0x0081..0x017f (" in run.stdout
    assert "255 inputs): 0x01 (1.52587890625e-05) against 0x00 (0)" in run.stdout
    assert "0x8380..0x83ff (" in run.stdout


def test_diff_shows_a_legal_difference(mxconform, saved, edited):
    def other_nan(_, case):
        step = next(step for step in case["map"] if step[0] == "0x7c01")
        step[1] = "0x7e" if step[1] == "0x7d" else "0x7d"

    run = mxconform("diff", saved / "right", edited("right", "every-input", other_nan))
    assert (run.status, "0x7c01..0x7" in run.stdout) == (1, True)


@pytest.mark.parametrize(
    ("name", "words"), [("sampled", "input 0x3e800000 in call"), ("scales", "scale for amax 0x")]
)
def test_diff_compares_the_outputs_of_samples_and_blocks(mxconform, saved, name, words):
    run = mxconform("diff", saved / f"{name}-right", saved / name)
    assert (run.status, words in run.stdout) == (1, True)


def test_a_tape_says_if_it_was_made_with_other_inputs(mxconform, saved, edited):
    folder = edited("sampled", "boundaries", lambda _, case: case["tapes"][0].update(inputs=1))
    run = mxconform("diff", saved / "sampled-right", folder)
    assert "boundaries: its inputs are not the same" in run.stdout
    assert "stored outputs do not fit its inputs" in mxconform("verify", folder).stdout
    assert mxconform("report", folder, "--out", "again").status == 0


def test_diff_compares_no_words(mxconform, saved, edited):
    def reword(result, _):
        for case in result["cases"]:
            for finding in case["findings"]:
                finding.update(requirement="Other.", clause="MX 9", diagnosis="Other.")
            case["choices"] = {
                f"the {topic}": made | {"values": {f"{k}!": v for k, v in made["values"].items()}}
                for topic, made in case["choices"].items()
            }

    assert mxconform("diff", saved / "scales", edited("scales", "scales", reword)).status == 0


def test_results_with_nothing_in_common_are_not_called_equal(mxconform, saved):
    run = mxconform("diff", saved / "right", saved / "blocks")
    assert (run.status, "only the second has" in run.stdout) == (3, True)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 1_000_000, "nested deeper than 16"),
        (lambda text: text.replace('"schema":2', '"schema":3'), "it has schema 3"),
        (lambda text: text.replace('"wrong":0', '"wrong":-1'), "every-input: wrong: a count is"),
        (lambda text: text.replace('"pass"', '"fine"'), "verdict: unknown value 'fine'"),
    ],
)
def test_a_damaged_result_is_refused(mxconform, saved, tmp_path, damage, words):
    (tmp_path / "result.json").write_text(damage((saved / "right/result.json").read_text()))
    run = mxconform("verify", ".")
    assert (run.status, words in run.stderr) == (2, True), run.stderr


def test_a_result_as_long_as_that_of_thousands_of_faulty_operations_opens(
    mxconform, saved, tmp_path
):
    text = (saved / "right/result.json").read_text()
    (tmp_path / "long.json").write_text(text + " " * 72_000_000)
    assert mxconform("verify", "long.json").status == 0


def test_a_huge_result_is_refused_unread(mxconform, tmp_path):
    with (tmp_path / "result.json").open("w") as file:
        file.truncate(1 << 40)
    assert "larger than 256 MiB" in mxconform("verify", ".").stderr


def places_in(node):
    keys = node if isinstance(node, dict) else range(min(len(node), 3))
    for key in keys:
        yield node, key
        if isinstance(node[key], (dict, list)):
            yield from places_in(node[key])


@pytest.mark.parametrize("name", ["flushed", "sampled", "scales"])
def test_no_mutation_of_a_result_crashes_a_command(mxconform, saved, tmp_path, name):
    chance = random.Random(name)
    text = (saved / name / "result.json").read_text()
    others = {
        int: [0, 1, 2**40, 2**64 - 1, -1, 0.5],
        str: ["", "0x0", "0xffffffffffffffff", "AAAA", "\x1b\0", "decode/e2m1/f32", None],
        list: [[], [[]], {}],
    }
    for _ in range(25):
        result = json.loads(text)
        for node, key in chance.sample(list(places_in(result)), 2):
            node[key] = chance.choice(others.get(type(node[key]), [None, True]))
        (tmp_path / "result.json").write_text(json.dumps(result))
        for command in [["verify"], ["diff", saved / name], ["report", "--out", "again"]]:
            assert 0 <= mxconform(*command, ".", timeout=60).status <= 3

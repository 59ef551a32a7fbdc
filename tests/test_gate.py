"""--baseline, --update-baseline, --require and --meta."""

import hashlib
import os
import random
import re
from xml.etree import ElementTree

import pytest
import tomllib

# E2M1 from bf16 with ties away from zero, and other changes as the environment says.
ADAPTER = r"""
#include <mxconform/adapter.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static long wrong_input = -1, wrong_code, nan_code = 7, ties_to_even, crashes;

static uint8_t encode(uint16_t bits) {
  static const float midpoints[] = {0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5};
  uint32_t wide = (uint32_t)(bits & 0x7fff) << 16;
  float x;
  memcpy(&x, &wide, 4);
  if (crashes) __builtin_trap();
  if (bits == wrong_input) return wrong_code;
  if (isnan(x)) return nan_code;
  int code = 0;
  while (code < 7 && (x > midpoints[code] || (x == midpoints[code] && (!ties_to_even || code & 1))))
    ++code;
  return code | (bits >> 15 << 3);
}

static const char* run(void* context, const mxconform_call* call) {
  for (size_t i = 0; i < call->length; ++i)
    ((uint8_t*)call->outputs[0].data)[i] = encode(((uint16_t*)call->inputs[0].data)[i]);
  return NULL;
}

static void read_setting(const char* name, long* value) {
  if (getenv(name)) *value = strtol(getenv(name), NULL, 0);
}

const mxconform_adapter* mxconform_entry(const mxconform_request* request) {
  static mxconform_operation operations[] = {{.name = "encode/bf16/e2m1/sat", .run = run},
                                             {.name = "encode/bf16/e2m1/sat:as=x2", .run = run}};
  static mxconform_adapter adapter = {.abi_version = MXCONFORM_ABI_VERSION, .name = "mine",
                                      .version = "1", .operations = operations};
  read_setting("WRONG_INPUT", &wrong_input);
  read_setting("WRONG_CODE", &wrong_code);
  read_setting("NAN_CODE", &nan_code);
  read_setting("TIES_TO_EVEN", &ties_to_even);
  read_setting("CRASHES", &crashes);
  operations[0].engine = getenv("ENGINE");
  adapter.operation_count = getenv("TWO_ROUTES") ? 2 : 1;
  return &adapter;
}
"""
UPDATE = "--update-baseline"


@pytest.fixture(scope="module")
def adapter(compile_adapter):
    return compile_adapter(ADAPTER, language="c")


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "known.toml"


@pytest.fixture
def gate(mxconform, adapter, baseline):
    def run(*options, **settings):
        environment = os.environ | {name: str(value) for name, value in settings.items()}
        jobs = [] if "--jobs" in options else ["--jobs", 1]
        return mxconform("run", adapter, "--baseline", baseline, *jobs, *options, env=environment)

    return run


def test_a_known_fault_passes_and_is_still_shown_as_a_fault(gate, baseline):
    assert gate(UPDATE).status == 0
    text = baseline.read_text()
    (fault,) = tomllib.loads(text)["fault"]
    assert fault["cases"]["every-input"]["count"] == 8  # 0.25, 1.25, 2.5 and 5, of each sign
    baseline.write_text(text.replace(fault["reason"], "Fixed in <b>2.0</b>"))

    run = gate("--jobs", 3)
    assert run.status == 0
    assert run.case("every-input")["verdict"] == "fail"
    assert run.result["formats"]["mxfp4-e2m1"] == "nonconformant"
    assert "Known fault: Fixed in &lt;b&gt;" in (run.out / "report.html").read_text()
    junit = ElementTree.parse(run.out / "junit.xml").getroot()
    assert junit.get("failures") == "0"
    assert next(junit.iter("skipped")).get("message") == "known fault: Fixed in <b>2.0</b>"

    assert gate(UPDATE, WRONG_INPUT=0x4123).status == 0
    assert tomllib.loads(baseline.read_text())["fault"][0]["reason"] == "Fixed in <b>2.0</b>"


def test_one_more_wrong_input_fails(gate):
    gate(UPDATE)
    run = gate(WRONG_INPUT=0x4123)
    assert run.status == 1
    assert "every-input had 8 wrong and has 9" in run.stdout


@pytest.mark.parametrize("change", [{"WRONG_INPUT": 0x4124}, {"WRONG_CODE": 1}])
def test_as_many_wrong_inputs_fail_if_an_input_or_an_output_is_another(gate, change):
    gate(UPDATE, "--case", "every-input", WRONG_INPUT=0x4123)
    run = gate("--case", "every-input", **({"WRONG_INPUT": 0x4123} | change))
    assert run.status == 1
    assert "as many wrong, but not the same ones" in run.stdout


def test_a_new_fault_and_a_stale_entry_both_fail(gate):
    gate(UPDATE)
    stale = gate(TIES_TO_EVEN=1)
    assert (stale.status, "stale entry" in stale.stdout) == (1, True)
    assert ElementTree.parse(stale.out / "junit.xml").getroot().get("failures") == "1"
    assert gate(UPDATE, TIES_TO_EVEN=1).status == 0
    new = gate()
    assert (new.status, "new fault" in new.stdout) == (1, True)


def test_a_changed_choice_fails_with_both_values(gate):
    gate(UPDATE)
    run = gate(NAN_CODE=0)
    assert run.status == 1
    assert "'NaN converts to' was 0x7, and is now 0x0" in run.stdout


def test_an_unrepeatable_operation_may_change_its_choices_but_not_its_faults(gate, baseline):
    gate(UPDATE)
    marked = baseline.read_text().replace("[[operation]]", "[[operation]]\nunrepeatable = true")
    baseline.write_text(marked)
    assert gate(NAN_CODE=0).status == 0
    gate(UPDATE)
    assert gate(NAN_CODE=0).status == 0
    assert gate(WRONG_INPUT=0, WRONG_CODE=1).status == 1


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({"TWO_ROUTES": 1}, {}, "lost operation"),
        ({"ENGINE": "hardware"}, {"ENGINE": "software"}, "was hardware, and is now software"),
    ],
)
def test_testing_less_than_before_is_incomplete(gate, before, after, words):
    gate(UPDATE, **before)
    run = gate(**after)
    assert (run.status, words in run.stdout) == (3, True)


@pytest.mark.parametrize("options", [["--only", "*x2"], ["--case", "lanes"]])
def test_a_filtered_run_leaves_the_other_entries_alone(gate, baseline, options):
    gate(UPDATE, TWO_ROUTES=1)
    whole = baseline.read_text()
    assert gate(*options, TWO_ROUTES=1).status == 0
    assert gate(UPDATE, *options, TWO_ROUTES=1).status == 0
    assert baseline.read_text() == whole


def test_a_lower_tier_leaves_the_higher_ones_entries_alone(mxconform, baseline):
    quick = ("run", "faulty:ties-away", "--tier", "quick", "--jobs", 1, "--baseline", baseline)
    mxconform(*quick, UPDATE)
    entry = 'cases.every-input = { count = 8, digest = "1" }\n'
    baseline.write_text(baseline.read_text().replace("cases.lanes", entry + "cases.lanes"))
    assert mxconform(*quick, UPDATE).status == 0
    assert entry in baseline.read_text()
    baseline.write_text(baseline.read_text().replace("cases.every-input", "cases.no-such-case"))
    assert mxconform(*quick).status == 1


def test_a_crash_is_never_accepted_and_removes_nothing(gate, baseline):
    gate(UPDATE)
    whole = baseline.read_text()
    assert gate(UPDATE, "--case", "every-input", CRASHES=1).status == 3
    assert baseline.read_text() == whole


@pytest.mark.parametrize(("recorded", "status"), [(400, 0), (900, 0), (300, 1), (1100, 1)])
def test_an_unrepeatable_fault_keeps_to_its_margin(gate, baseline, recorded, status):
    lanes = ("--case", "lanes")
    gate(UPDATE, *lanes)
    text = baseline.read_text().replace("\nreason", "\nunrepeatable = true\nreason")
    text = re.sub(r'count = 576, digest = "\w+"', f'count = {recorded}, digest = "{0:016}"', text)
    baseline.write_text(text)
    run = gate(*lanes)
    assert (run.status, "beyond its margin" in run.stdout) == (status, status == 1)
    gate(UPDATE, *lanes)
    assert (f"count = {recorded}," in baseline.read_text()) == (status == 0)


def test_an_unrepeatable_fault_may_vary_but_not_vanish(gate, baseline):
    gate(UPDATE)
    baseline.write_text(baseline.read_text().replace("\nreason", "\nunrepeatable = true\nreason"))
    assert gate(WRONG_INPUT=0x4123).status == 0
    assert gate(TIES_TO_EVEN=1).status == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("schema = 2", "schema = 3", "known.toml:3: it has schema 3"),
        ("seed = 1", "seed = 7", "made with --seed 7, not 1"),
        ("\nreason", "\nreasons", "did you mean 'reason'?"),
        ("\nreason = ", '\nreason = " " #', "the reason is empty"),
        ("count = 8", 'count = "8"', "'count' has the wrong type"),
        ("[[fault]]", "[[fault", "table header"),
        ("seed = 1", "seed = " + "[" * 100_000, "known.toml:4:"),
        ("seed = 1", "a." * 100_000 + "a = 1", "known.toml:4:"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_baseline_is_refused_and_kept(gate, baseline, old, new, words):
    gate(UPDATE, "--case", "every-input")
    damaged = baseline.read_text().replace(old, new)
    baseline.write_text(damaged)
    run = gate(UPDATE)
    assert (run.status, run.stdout) == (2, "")
    assert words in run.stderr
    assert baseline.read_text() == damaged


def test_no_mutation_of_a_baseline_crashes_the_program(gate, baseline):
    gate(UPDATE, "--case", "every-input")
    text = baseline.read_bytes()
    chance = random.Random(1)
    for _ in range(60):
        place = chance.randrange(len(text))
        insert = chance.choice([b"", b"[", b"]]", b"{", b".", b'"', b"-", b"\n", b"\xff", b"\0"])
        baseline.write_bytes(text[:place] + insert + text[place + chance.choice([0, 1, 30]) :])
        assert 0 <= gate("--case", "every-input").status <= 3


def test_a_baseline_from_before_a_case_was_added_still_passes(gate, baseline):
    gate(UPDATE)
    text = baseline.read_text()
    unlisted = re.sub(r"cases.lanes = .*\n", "", text)
    baseline.write_text(unlisted)
    run = gate()
    assert (run.status, "lanes had 0 wrong" in run.stdout) == (1, True)

    baseline.write_text(re.sub(r"lanes = \d+, ", "", unlisted))
    run = gate()
    assert (run.status, "newer than the baseline: 1." in run.stdout) == (0, True)
    assert gate(WRONG_INPUT=0x4123).status == 1
    assert gate(UPDATE).status == 0
    assert baseline.read_text() == text


def test_a_baseline_from_before_a_case_grew_still_passes(gate, baseline):
    gate(UPDATE)
    text = baseline.read_text().replace("count = 576", "count = 500")
    baseline.write_text(text)
    assert gate().status == 1
    baseline.write_text(re.sub(r"lanes = \d+", "lanes = 7", text))
    assert gate().status == 0


def test_a_case_that_the_baseline_left_out_is_not_taken_for_a_new_one(gate):
    gate(UPDATE, "--case", "lanes")
    run = gate()
    assert (run.status, "every-input had 0 wrong and has 8" in run.stdout) == (1, True)


def test_the_words_in_a_baseline_are_not_compared(gate, baseline):
    gate(UPDATE)
    text, count = re.subn(r"\n(clause|requirement) = .*", r'\n\1 = "Other"', baseline.read_text())
    baseline.write_text(text)
    assert (count, gate().status) == (2, 0)


def test_a_missing_baseline_is_refused(gate):
    run = gate()
    assert (run.status, "--update-baseline makes it" in run.stderr) == (2, True)


def test_several_targets_take_a_folder_of_baselines(mxconform, tmp_path):
    both = ("run", "faulty:nan-as-480", "faulty:sign-leaks", "--jobs", 1, "--baseline")
    assert mxconform(*both, "one.toml", UPDATE).status == 2
    assert mxconform(*both, tmp_path, UPDATE).status == 0
    assert (tmp_path / "faulty-sign-leaks.toml").exists()
    assert mxconform(*both, tmp_path).status == 0


def test_a_required_format_must_be_conformant(mxconform):
    passing = ("run", "reference", "--only", "decode/e2m1/f32", "--jobs", 1, "--require")
    run = mxconform(*passing, "mxfp4-e2m1")
    assert (run.status, "mxfp4-e2m1 is required, and is partial" in run.stdout) == (1, True)
    assert "did you mean 'mxfp4-e2m1'?" in mxconform(*passing, "mxfp4-e2m2").stderr


def test_a_result_identifies_the_adapter_the_plan_and_the_part(gate, adapter):
    result = gate(UPDATE, "--meta", "part=X1", "--meta", "firmware=a=b").result
    assert result["adapter_sha256"] == hashlib.sha256(adapter.read_bytes()).hexdigest()
    assert result["meta"] == {"part": "X1", "firmware": "a=b"}
    assert gate("--jobs", 2).result["plan_sha256"] == result["plan_sha256"]
    assert gate("--case", "lanes").result["plan_sha256"] != result["plan_sha256"]
    assert gate("--meta", "part").status == 2

"""--shard, and `merge` of shards."""

import json
import os
import random
import shutil

import jsonschema
import pytest
from conftest import ROOT
from long_runs import DECODES, JOURNAL, SMALL, SWEEP, timeless

SCHEMA = json.loads((ROOT / "docs/result.schema.json").read_text())
FAULTY = ("faulty:nan-as-480", "--tier", "quick")


@pytest.fixture
def shards(mxconform):
    """Runs every shard, into shards/I, and returns their exit statuses."""

    def run(count, *arguments, **options):
        return [
            mxconform(
                "run", *arguments, "--shard", f"{i}/{count}", "--out", f"shards/{i}", **options
            ).status
            for i in range(count)
        ]

    return run


def test_merged_shards_equal_the_single_run(mxconform, shards, unbroken_sweep):
    assert 1 in shards(5, *SWEEP)
    merged = mxconform("merge", *(f"shards/{i}" for i in (3, 0, 4, 2, 1)))
    assert merged.status == 1
    assert timeless(merged.out) == unbroken_sweep
    assert "On every input this matches rounding ties away" in merged.stdout
    assert mxconform("verify", merged.out).status == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("faulty:dot-nan-scale-lost", "--case", "s*"),
        ("faulty:other-scale-rule", "--only", "quantize/bf16/e2m1/rceil", "--tier", "quick"),
        ("reference", "--only", "encode/bf16/e2m1/sat:round=stochastic", "--seed", "7"),
        ("legal:nan-saturates", "--tier", "quick", "--strict", "--meta", "part=X1"),
    ],
)
def test_so_do_those_of_other_operations(mxconform, shards, tmp_path, arguments):
    single = mxconform("run", *arguments, "--out", "single")
    assert max(shards(3, *arguments)) == single.status
    merged = mxconform("merge", "shards")
    assert merged.status == single.status
    assert timeless(merged.out) == timeless(tmp_path / "single")


def test_a_case_is_given_up_at_the_same_slice(mxconform, shards, obedient, tmp_path):
    arguments = (obedient, "--only", "encode/*", "--case", "every-input")
    mxconform("run", *arguments, "--jobs", "1", "--out", "single")
    assert shards(2, *arguments, "--jobs", "3") == [3, 3]
    merged = mxconform("merge", "shards")
    assert (merged.status, len(merged.case("every-input")["errors"])) == (3, 8)
    assert timeless(merged.out) == timeless(tmp_path / "single")


def test_a_shard_is_no_verdict(mxconform):
    shard = mxconform("run", *SMALL, "--shard", "0/1")
    assert shard.status == 0
    jsonschema.validate(shard.result, SCHEMA)
    assert shard.result["selection"]["shard"] == {"index": 0, "count": 1}
    assert shard.result["format_reasons"]["mxfp4-e2m1"] == ["other shards: not run"]
    assert "--shard 0/1" in (shard.out / "report.html").read_text()
    assert mxconform("verify", shard.out).status == 3
    assert "merge the shards first" in (
        mxconform("merge", "--product", "chip", shard.out, "--out", "chip").stderr
    )


def test_missing_shards_are_named_even_if_they_had_no_slice(mxconform, shards, tmp_path):
    assert set(shards(9, *SMALL)) == {0}
    assert timeless(tmp_path / "shards/8")["cases"] == []
    assert mxconform("merge", "shards").status == 0
    shutil.rmtree(tmp_path / "shards/8")
    merged = mxconform("merge", "shards")
    assert merged.status == 3
    jsonschema.validate(merged.result, SCHEMA)
    for page in ("result.json", "report.html", "junit.xml", "summary.md"):
        assert "shard 8/9 is missing" in (merged.out / page).read_text(), page
    assert mxconform("verify", merged.out).status == 3
    assert mxconform("merge", "--product", "chip", merged.out, "--out", "chip").status == 3

    few = mxconform("merge", "shards/0", "shards/4", "shards/8")
    assert few.status == 3
    assert "shards 1/9 to 3/9 are missing" in few.stdout
    assert "shards/8 holds no shard" in few.stdout


def test_a_fault_outranks_a_missing_shard(mxconform, shards):
    failed = shards(2, *FAULTY).index(1)
    assert mxconform("merge", f"shards/{failed}").status == 1


def test_a_repeated_shard_is_refused_and_leaves_no_result(mxconform, shards, tmp_path):
    shards(2, *SMALL)
    assert mxconform("merge", "shards").status == 0
    shutil.copytree(tmp_path / "shards/1", tmp_path / "copy")
    refused = mxconform("merge", "shards", "copy")
    assert refused.status == 2
    assert "shard 1/2 is repeated: it is in shards/1 and in copy" in refused.stderr
    assert not (refused.out / "result.json").exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([*SMALL, "--shard", "1/2", "--seed", "2"], "--seed is 2, not 1"),
        ([*SMALL, "--shard", "1/2", "--strict"], "--strict is given"),
        ([*SMALL, "--shard", "1/2", "--case", "lanes"], "--case is lanes"),
        ([*SMALL, "--shard", "2/3"], "number of shards is 3, not 2"),
        ([*FAULTY, "--shard", "1/2"], "variant is nan-as-480"),
        ([*SMALL, "--resume"], "run without --shard"),
        (SMALL, "is no shard"),
    ],
)
def test_a_foreign_shard_is_refused(mxconform, arguments, named):
    mxconform("run", *SMALL, "--shard", "0/2", "--out", "ours")
    mxconform("run", *arguments, "--out", "theirs")
    refused = mxconform("merge", "ours", "theirs")
    assert refused.status == 2
    assert "theirs" in refused.stderr
    assert named in refused.stderr


def test_every_device_and_note_of_the_shards_is_recorded(mxconform, obedient):
    for i in range(2):
        options = ("--shard", f"{i}/2", "--out", i, "--meta", f"node={i}")
        mxconform("run", obedient, *DECODES, *options, env=os.environ | {"UUID": f"gpu{i}"})
    result = mxconform("merge", "0", "1", "--meta", "part=X1").result
    assert result["target"]["facts"] == {"device-uuid": "gpu0; gpu1"}
    assert result["meta"] == {"node": "0; 1", "part": "X1"}


def test_an_old_journal_does_not_stand_for_a_run_that_was_refused(mxconform, shards):
    shards(2, *SMALL)
    assert shards(2, *SMALL, "--resume", "--seed", "2") == [2, 2]
    merged = mxconform("merge", "shards")
    assert merged.status == 3
    assert "shard 0/2 in shards/0 is unfinished: its last run left no result" in merged.stdout


def test_a_shard_may_not_resume_another(mxconform):
    mxconform("run", *SMALL, "--shard", "0/2")
    assert "that of shard 0/2" in mxconform("run", *SMALL, "--shard", "1/2", "--resume").stderr


def test_a_damaged_shard_is_named_never_passes_and_is_mended_by_resuming(
    mxconform, shards, tmp_path
):
    shards(2, *SMALL)
    expected = timeless(mxconform("merge", "shards").out)
    journal = tmp_path / "shards/1" / JOURNAL
    whole = journal.read_bytes()
    chance = random.Random(3)
    for _ in range(20):
        at = chance.choice([chance.randrange(len(whole)), len(whole) - chance.randint(1, 400)])
        rest = chance.choice([b"", whole[at + 1 :]])
        journal.write_bytes(whole[:at] + bytes([whole[at] ^ chance.randint(1, 255)]) + rest)
        merged = mxconform("merge", "shards")
        assert merged.status in (2, 3)
        assert "shards/1" in merged.stdout + merged.stderr
    journal.write_bytes(whole[:-1])
    assert "1 of its slices are left" in mxconform("merge", "shards").stdout
    shards(2, *SMALL, "--resume")
    assert timeless(mxconform("merge", "shards").out) == expected


def test_the_gate_judges_the_merge_and_not_a_shard(mxconform, shards, tmp_path):
    assert mxconform("run", *FAULTY, "--baseline", "known.toml", "--update-baseline").status == 0
    for option in (["--baseline", "known.toml"], ["--require", "mxfp8-e4m3"]):
        assert "to merge" in mxconform("run", *FAULTY, "--shard", "0/2", *option).stderr
    shards(2, *FAULTY)
    assert mxconform("merge", "shards", "--baseline", "known.toml").status == 0
    assert mxconform("merge", "shards/0", "--baseline", "known.toml").status == 3
    required = mxconform("merge", "shards", "--baseline", "known.toml", "--require", "mxfp8-e4m3")
    assert required.status == 1
    mxconform("merge", "shards", "--baseline", "merged.toml", "--update-baseline")
    assert (tmp_path / "merged.toml").read_text() == (tmp_path / "known.toml").read_text()


def test_several_targets_are_merged_each_into_its_folder(mxconform, shards, obedient, tmp_path):
    arguments = ("faulty:nan-as-480", obedient, *DECODES)
    mxconform("run", *arguments, "--out", "single")
    shards(2, *arguments)
    merged = mxconform("merge", "shards/0", "shards/1")
    assert merged.status == 1
    for folder in ("faulty-nan-as-480", "mine-so"):
        assert timeless(merged.out / folder) == timeless(tmp_path / "single" / folder)
    assert mxconform("verify", merged.out).status == 0
    assert mxconform("merge", "shards/0/mine-so", "shards/1/mine-so").status == 0

    for i in range(2):
        shutil.rmtree(tmp_path / f"shards/{i}/faulty-nan-as-480")
    lost = mxconform("merge", "shards/0", "shards/1")
    assert lost.status == 3
    assert "faulty-nan-as-480: all of its shards are missing" in lost.stderr


@pytest.mark.parametrize("before", [("reference", "reference", FAULTY[0]), ("reference",)])
def test_what_an_earlier_list_of_targets_left_is_not_merged(mxconform, shards, before):
    options = ("--only", "decode/e4m3/f32", "--resume")
    shards(2, *before, *options)
    assert shards(2, "reference", "reference", *options) == [0, 0]
    merged = mxconform("merge", "shards/0", "shards/1")
    assert merged.status == 0
    assert sorted(os.listdir(merged.out)) == [
        "index.html",
        "index.json",
        "reference",
        "reference-2",
    ]


def test_a_glob_may_name_the_folder_of_an_earlier_merge(mxconform, shards, tmp_path):
    shards(2, *SMALL)
    arguments = ("merge", "shards/0", "shards/1", "--out", "shards/merged")
    assert mxconform(*arguments).status == 0
    assert mxconform(*arguments, "shards/merged").status == 0
    assert mxconform(*arguments, "shards/merged", "--no-such-option").status == 2
    assert not (tmp_path / "shards/merged/result.json").exists()


@pytest.mark.parametrize("options", [[], ["--no-such-option"]])
def test_merge_does_not_write_over_a_shard(mxconform, options):
    shard = mxconform("run", *SMALL, "--shard", "0/1")
    assert mxconform("merge", shard.out, *options).status == 2
    assert "shard" in shard.result["selection"]


@pytest.mark.parametrize("shard", ["2/2", "0/0", "1", "-1/2", "0/2/3", "a/b", "0/100001", ""])
def test_a_shard_that_cannot_be_is_refused(mxconform, shard):
    refused = mxconform("run", *SMALL, "--shard", shard)
    assert refused.status == 2
    assert "--shard" in refused.stderr

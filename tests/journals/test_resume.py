"""The journal, --resume, and the lock on --out."""

import fcntl
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time

import pytest
from conftest import PROGRAM, wait_until
from long_runs import DECODES, JOURNAL, OBEDIENT, SMALL, SWEEP, timeless

LOCK = ".mxconform-lock"
CHECK = ("check", "decode/e2m1/f32", "-")
TABLE = "input,output\n0x2,0x3f800000\n"


def slices_resumed(outcome):
    return int(re.search(r"Resumed: (\d+) slices", outcome.stdout)[1])


def size_of(path):
    return path.stat().st_size if path.exists() else 0


@pytest.fixture
def killed(mxconform, tmp_path):
    """Runs an obedient adapter, and has the run killed once its first operation is done."""

    def run(*arguments, **options):
        (tmp_path / "kill-parent").touch()
        outcome = mxconform("run", *arguments, *DECODES, **options)
        assert outcome.status == -signal.SIGKILL
        return outcome.out / JOURNAL

    return run


def test_a_run_killed_ten_times_equals_the_unbroken_one(mxconform, tmp_path, unbroken_sweep):
    chance = random.Random(10)
    journal = tmp_path / "mxconform-results" / JOURNAL
    command = [PROGRAM, "run", *SWEEP, "--resume", "--jobs", "2"]
    for _ in range(10):
        before = size_of(journal)
        with subprocess.Popen(
            command, cwd=tmp_path, stdout=subprocess.DEVNULL, start_new_session=True
        ) as run:
            while size_of(journal) == before and run.poll() is None:
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.02))
            chance.choice([os.kill, os.killpg])(run.pid, signal.SIGKILL)
        assert run.returncode == -signal.SIGKILL
    last = mxconform("run", *SWEEP, "--resume")
    assert last.status == 1
    assert slices_resumed(last) >= 9
    assert timeless(last.out) == unbroken_sweep


def test_a_run_that_fills_the_disk_stops_and_can_be_resumed(mxconform, unbroken_sweep):
    def with_room_for(size):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        return mxconform("run", *SWEEP, "--resume", preexec_fn=limit)

    for size in (20_001, 30_001):
        full = with_room_for(size)
        assert full.status == 3
        assert f"cannot write mxconform-results/{JOURNAL}" in full.stderr
        assert [path.name for path in full.out.iterdir()] == [JOURNAL]
        assert size_of(full.out / JOURNAL) == size
    resumed = mxconform("run", *SWEEP, "--resume")
    assert "torn or damaged" in resumed.stdout
    assert slices_resumed(resumed) > 0
    assert timeless(resumed.out) == unbroken_sweep


def test_a_disk_that_fills_under_the_result_makes_the_run_incomplete(mxconform):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    # The journal is whole, so this attempt writes only the result.
    arguments = ("run", "reference", "--only", "encode/bf16/e4m3/sat", "--resume")
    assert mxconform(*arguments).status == 0
    full = mxconform(*arguments, preexec_fn=no_room)
    assert (full.status, "cannot write mxconform-results/result.json" in full.stderr) == (3, True)
    assert not (full.out / "result.json").exists()
    assert mxconform(*arguments).status == 0


def test_a_run_without_the_option_can_be_resumed(mxconform, obedient, killed):
    killed(obedient)
    resumed = mxconform("run", obedient, *DECODES, "--resume")
    plain = mxconform("run", obedient, *DECODES, "--out", "plain")
    assert resumed.status == plain.status == 0
    assert slices_resumed(resumed) == len(resumed.result["cases"]) // 2
    assert timeless(resumed.out) == timeless(resumed.out.parent / "plain")


@pytest.mark.parametrize(
    ("options", "variables", "named"),
    [
        (["--seed", "2"], {}, "--seed is 2, not 1"),
        (["--tier", "quick"], {}, "--tier is quick, not full"),
        (["--case", "lanes"], {}, "--case is lanes, not absent"),
        (["--only", "encode/*"], {}, "--only is"),
        (["--strict"], {}, "--strict is given"),
        (["--shard", "0/2"], {}, "number of shards is 2"),
        ([], {"DRIVER": "580"}, "driver is 580"),
        ([], {"SIMULATED": "1"}, "declares other operations"),
    ],
)
def test_another_run_may_not_resume_it(mxconform, obedient, killed, options, variables, named):
    journal = killed(obedient)
    before = journal.read_bytes()
    refused = mxconform("run", obedient, *DECODES, "--resume", *options, env=os.environ | variables)
    assert refused.status == 2
    assert named in refused.stderr
    assert journal.read_bytes() == before


def test_a_changed_adapter_or_variant_may_not_resume_it(mxconform, obedient, killed, tmp_path):
    copy = shutil.copy(obedient, tmp_path)
    killed(copy)
    with open(copy, "ab") as adapter:
        adapter.write(b"\0")
    assert "the adapter's SHA-256" in mxconform("run", copy, *DECODES, "--resume").stderr

    quick = ("--case", "alone", "--resume", "--out", "variant")
    assert mxconform("run", "faulty:wrong-at=0x1234", *quick).status == 0
    assert "variant is wrong-at=0x0" in mxconform("run", "faulty:wrong-at=0x0", *quick).stderr


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_rebuilt_library_may_not_resume_it(mxconform, compile_adapter, killed, flag):
    library = compile_adapter("int version = 1;", flag, language="c")
    library = library.rename(library.with_name("libbehind.so"))
    adapter = compile_adapter(OBEDIENT, "-Wl,--no-as-needed", library)
    killed(adapter)
    assert mxconform("run", adapter, *DECODES, "--resume").status == 0
    shutil.copy(compile_adapter("int version = 2;", flag, language="c"), library)
    refused = mxconform("run", adapter, *DECODES, "--resume")
    assert refused.status == 2
    assert "the build ID or hash of libbehind.so" in refused.stderr


def test_another_device_may_resume_it_and_is_recorded(mxconform, obedient, killed):
    killed(obedient, env=os.environ | {"UUID": "first"})
    for uuid in ("second", "idle"):
        resumed = mxconform("run", obedient, *DECODES, "--resume", env=os.environ | {"UUID": uuid})
        assert resumed.result["target"]["facts"] == {"device-uuid": "first; second"}


@pytest.mark.parametrize(
    ("options", "recorded"), [(["--meta", "firmware=2.5"], "2.4; 2.5"), ([], "2.4")]
)
def test_resuming_keeps_the_notes_of_earlier_slices(mxconform, obedient, killed, options, recorded):
    killed(obedient, "--meta", "firmware=2.4")
    for again in (options, ["--meta", "firmware=idle"]):
        resumed = mxconform("run", obedient, *DECODES, "--resume", *again)
        assert resumed.result["meta"] == {"firmware": recorded}


def test_a_suspended_run_has_not_hung(obedient, tmp_path):
    (tmp_path / "wait").touch()
    # A first call gets ten times this.
    command = [PROGRAM, "run", obedient, *DECODES, "--timeout", "0.2"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, start_new_session=True
    ) as run:
        wait_until((tmp_path / "waiting").exists)
        time.sleep(0.2)
        os.killpg(run.pid, signal.SIGSTOP)
        time.sleep(2.2)
        os.killpg(run.pid, signal.SIGCONT)
        time.sleep(0.2)
        (tmp_path / "waiting").unlink()
    assert run.returncode == 0


def test_a_hang_stands_until_the_timeout_is_raised(mxconform, obedient, tmp_path):
    (tmp_path / "wait").touch()
    arguments = ("run", obedient, *DECODES, "--resume", "--shard", "0/1", "--out", "shard")
    assert "hung" in mxconform(*arguments, "--timeout", "0.1").stdout
    assert mxconform(*arguments, "--timeout", "0.1").status == 3
    assert mxconform(*arguments, "--timeout", "30").status == 0
    assert mxconform("merge", "shard").status == 0


def test_a_finished_run_resumed_again_calls_nothing(mxconform, obedient, tmp_path):
    first = mxconform("run", obedient, *DECODES, "--resume")
    assert "There is no" in first.stdout
    expected = timeless(first.out)
    (tmp_path / "crash").touch()
    again = mxconform("run", obedient, *DECODES, "--resume")
    assert (again.status, timeless(again.out)) == (0, expected)
    assert (tmp_path / "crash").exists()


@pytest.mark.parametrize(("accident", "status"), [("kill-worker", 0), ("crash", 3)])
def test_a_killed_workers_slice_is_run_again_and_a_crash_stands(
    mxconform, obedient, tmp_path, accident, status
):
    (tmp_path / accident).touch()
    options = ["--resume"] if accident == "crash" else []
    assert mxconform("run", obedient, *DECODES, *options).status == 3
    resumed = mxconform("run", obedient, *DECODES, "--resume")
    assert slices_resumed(resumed) > 0
    assert resumed.status == status


def test_a_run_without_the_option_sets_the_journal_aside(mxconform, obedient, killed):
    journal = killed(obedient)
    assert mxconform("run", "no-such-target").status == 2
    assert f"set aside as mxconform-results/{JOURNAL}.old" in mxconform("run", *SMALL).stdout
    assert not journal.exists()
    journal.with_name(JOURNAL + ".old").rename(journal)
    assert slices_resumed(mxconform("run", obedient, *DECODES, "--resume")) > 0


def test_a_journal_that_cannot_be_read_is_kept(mxconform, tmp_path):
    kept = {"1": "Journal of mxconform 9\nhours", "2": "Journal of mxconform 8\n", "old": "\0" * 99}
    for suffix, text in kept.items():
        (tmp_path / JOURNAL).write_text(text)
        assert mxconform("run", *SMALL, "--out", ".", "--resume").status == 2 * (suffix != "old")
        if suffix != "old":
            assert mxconform("run", *SMALL, "--out", ".").status == 0
    assert {suffix: (tmp_path / f"{JOURNAL}.{suffix}").read_text() for suffix in kept} == kept


def test_targets_that_had_ended_are_not_run_again(mxconform, obedient, killed):
    targets = ("faulty:nan-as-480", obedient)
    killed(*targets)
    resumed = mxconform("run", *targets, *DECODES, "--resume")
    assert resumed.stdout.count("Resumed: ") == 2
    assert resumed.status == 1


def test_two_commands_cannot_share_a_folder(mxconform, obedient, tmp_path):
    assert mxconform("run", *SMALL, "--out", "part").status == 0
    (tmp_path / "wait").touch()
    command = [PROGRAM, "run", obedient, *DECODES]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as first:
        wait_until((tmp_path / "waiting").exists)
        second = mxconform("run", obedient, *DECODES, "--resume")
        merge = mxconform("merge", "--product", "chip", "part")
        report = mxconform("report", "part", "--out", second.out)
        check = mxconform(*CHECK, input=TABLE)
        (tmp_path / "waiting").unlink()
    assert first.returncode == 0
    assert (second.status, merge.status, report.status, check.status) == (2, 2, 2, 2)
    assert "another mxconform is writing there" in check.stderr
    assert "another mxconform is writing there" in second.stderr
    assert second.result["target"]["name"] == "obedient"


def test_checks_share_a_folder_and_wait_for_each_others_writing(mxconform, tmp_path):
    out = mxconform(*CHECK, input=TABLE).out
    with subprocess.Popen(
        [PROGRAM, *CHECK], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as slow:
        wait_until((out / "result.json.old").exists)
        assert mxconform(*CHECK, input=TABLE).status == 0
        with open(out / LOCK, "w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX, 1)
            slow.stdin.write(TABLE)
            slow.stdin.close()
            with pytest.raises(subprocess.TimeoutExpired):
                slow.wait(1.5)
    assert slow.returncode == 0


def test_any_user_may_take_a_lock_that_was_left(obedient, killed):
    assert killed(obedient, umask=0o077).with_name(LOCK).stat().st_mode & 0o777 == 0o666


def test_a_lock_that_cannot_be_opened_is_named(mxconform, tmp_path):
    (tmp_path / LOCK).mkdir()
    refused = mxconform("run", *SMALL, "--out", ".")
    assert (refused.status, f"cannot open ./{LOCK}" in refused.stderr) == (2, True)

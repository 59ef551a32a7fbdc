"""examples/slurm/submit.sh, against a real Slurm of one node that listens on loopback alone."""

import contextlib
import getpass
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, wait_until
from long_runs import DECODES, JOURNAL, SWEEP, timeless

SUBMIT = ROOT / "examples/slurm/submit.sh"
PATH = os.environ["PATH"] + ":/usr/sbin"
# Under NoInAddrAny a daemon binds to the address of the host's name, so it gets a name of its own.
ON_LOOPBACK = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES
"""


def cannot_start(reason):
    (pytest.fail if os.environ.get("MXCONFORM_REQUIRE_SDKS") == "1" else pytest.skip)(reason)


def free_ports():
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        return one.getsockname()[1], two.getsockname()[1]


class Slurm:
    def __init__(self, home):
        # Nothing of a real cluster, whose job this test may be, must reach these commands.
        self.variables = {"PATH": PATH, "SLURM_CONF": f"{home}/slurm.conf", "MXCONFORM": PROGRAM}

    def __call__(self, *words, cwd=None, check=True):
        done = subprocess.run(
            words, env=self.variables, cwd=cwd, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def submit(self, cwd, *arguments):
        """The numbers of the array and of the merge."""
        return re.findall(r"job (?:array )?(\d+)", self(SUBMIT, *arguments, cwd=cwd))

    def field(self, job, name):
        return re.search(rf"\b{name}=(\S+)", self("scontrol", "show", "job", job))[1]

    def status_of(self, job):
        wait_until(lambda: self.field(job, "JobState") in ("COMPLETED", "FAILED"))
        return self.field(job, "ExitCode")


@pytest.fixture(scope="module")
def slurm():
    for program in ("munged", "slurmctld", "slurmd", "sbatch"):
        if shutil.which(program, path=PATH) is None:
            cannot_start(f"{program} is not installed; `make test` installs it")
    if subprocess.run([*ON_LOOPBACK, "true"], capture_output=True, check=False).returncode != 0:
        cannot_start("Slurm is kept on loopback by `unshare --uts`, which needs root")
    with contextlib.ExitStack() as stack:
        # Not pytest's folder: a socket's path is short, and munged wants it open to all.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home.chmod(0o755)
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "slurm.conf").write_text(
            CONFIGURATION.format(home=home, ports=free_ports(), user=getpass.getuser())
        )
        cluster = Slurm(home)
        log = stack.enter_context((home / "log").open("w"))

        def start(*words):
            command = [*ON_LOOPBACK, *words]
            daemon = subprocess.Popen(command, env=cluster.variables, stdout=log, stderr=log)
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)

        files = (f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed"))
        try:
            start("munged", "--foreground", f"--socket={home}/munge.socket", *files)
            wait_until((home / "munge.socket").exists, 10)
            start("slurmctld", "-D")
            start("slurmd", "-D")
            wait_until(lambda: cluster("sinfo", "-h", "-o", "%T", check=False) == "idle")
        except AssertionError:
            cannot_start("Slurm did not start:\n" + (home / "log").read_text())
        yield cluster
        cluster("scancel", "--partition=all")
        wait_until(lambda: not cluster("squeue", "-h"))


def test_a_run_sharded_through_slurm_equals_the_plain_run(slurm, tmp_path, unbroken_sweep):
    out = tmp_path / "it's 100%a"
    _, merge = slurm.submit(tmp_path, "3", out, *SWEEP)
    assert slurm.status_of(merge) == "1:0"
    assert timeless(out / "merged") == unbroken_sweep
    assert "nonconformant" in (out / "logs/merge.log").read_text()


def test_a_requeued_shard_goes_on_and_a_changed_run_does_not(slurm, mxconform, obedient, tmp_path):
    arguments = ("1", "out", obedient, *DECODES[:2])
    mxconform("run", *arguments[2:], "--out", "plain")
    (tmp_path / "wait").touch()
    array, merge = slurm.submit(tmp_path, *arguments, "--", "--meta", "by=a b")
    wait_until((tmp_path / "waiting").exists)
    task = f"{array}_0"
    slurm("scontrol", "requeue", task)
    wait_until(lambda: slurm.field(task, "JobState") == "PENDING")
    assert slurm.field(merge, "Reason") == "Dependency"
    # Slurm would wait two minutes. In the very second of the requeue, the task may never start.
    slurm("scontrol", "update", f"JobId={task}", "StartTime=now+3")
    assert slurm.status_of(merge) == "0:0"
    assert re.search(r"Resumed: [1-9]", (tmp_path / "out/logs/shard-0.log").read_text())
    assert timeless(tmp_path / "out/merged") == timeless(tmp_path / "plain") | {
        "meta": {"by": "a b"}
    }

    _, merge = slurm.submit(tmp_path, *arguments, "--seed", "2")
    assert slurm.status_of(merge) == "3:0"
    assert (tmp_path / "out/shards/0" / JOURNAL).exists()


@pytest.mark.parametrize(
    "arguments", [["0", "out", "x"], ["2", "out"], ["2", "out", "x", "--baseline=known.toml"]]
)
def test_bad_arguments_are_refused_before_anything_is_submitted(tmp_path, arguments):
    done = subprocess.run([SUBMIT, *arguments], cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 2
    assert not list(tmp_path.iterdir())

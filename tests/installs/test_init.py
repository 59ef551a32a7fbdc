"""`init`: what it writes is built and run with the commands that it prints."""

import resource
import shlex
import shutil
import signal

import pytest
from conftest import PROGRAM, ROOT
from device_builds import require
from shell import Shell, require_sdk

AWKWARD = "my own; $(adapter)"


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


def init_and_follow(shell, language, folder, program="mxconform", **variables):
    init = shell.run(shlex.join([str(program), "init", language, folder]))
    assert init.status == 0, init.stderr
    commands = [line for line in init.stdout.splitlines() if line.startswith("  ")]
    return shell.run("\n".join(commands) + " --tier quick --jobs 1", **variables)


def assert_both_conversions_pass(run):
    assert run.status == 0, run.stdout + run.stderr
    assert "warning" not in run.stderr
    assert {(case["operation"], case["verdict"]) for case in run.result["cases"]} == {
        ("encode/f32/e2m1/sat", "pass"),
        ("decode/e2m1/f32", "pass"),
    }


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("language", ["c++", "python"])
def test_the_adapter_passes_as_it_is(shell, language):
    assert_both_conversions_pass(init_and_follow(shell, language, AWKWARD))


def test_the_rust_adapter_passes_even_inside_another_workspace(shell):
    require_sdk("cubecl")
    (shell.folder / "Cargo.toml").write_text("[workspace]\n")
    assert_both_conversions_pass(init_and_follow(shell, "rust", AWKWARD))
    lint = shell.run("cd my*; cargo fmt --check; cargo clippy --release -- --deny warnings")
    assert lint.status == 0, lint.stdout + lint.stderr


@pytest.mark.parametrize(("language", "architecture"), [("cuda", "sm_90"), ("hip", "gfx950")])
def test_a_device_adapter_compiles_and_asks_for_a_gpu(shell, language, architecture):
    require(language)
    run = init_and_follow(shell, language, "my kernels", GPU_ARCH=architecture)
    assert run.status == 3, run.stderr
    assert "no usable GPU" in run.stderr


def test_an_installed_program_names_its_own_headers(shell):
    prefix = shell.folder / "user's prefix"
    shutil.copytree(ROOT / "adapters/include", prefix / "include")
    (prefix / "bin").mkdir()
    program = shutil.copy(PROGRAM, prefix / "bin")
    assert_both_conversions_pass(init_and_follow(shell, "c++", "cc=gcc", program))
    script = shlex.split((shell.folder / "cc=gcc/build.sh").read_text(), comments=True)
    assert f"headers={prefix / 'include'}" in script

    prefix.rename(shell.folder / "moved")
    rebuilt = shell.run('PATH="$PWD/moved/bin:$PATH" ./cc=gcc/build.sh')
    assert rebuilt.status == 0, rebuilt.stderr


def test_a_failed_build_leaves_no_old_adapter_to_pass(shell):
    assert shell.run("mxconform init c++ mine; mine/build.sh").status == 0
    assert shell.run("echo broken >> mine/adapter.cpp; mine/build.sh").status != 0
    assert shell.run("mxconform run mine/adapter.so").status == 2


@pytest.mark.parametrize("existing", ["Cargo.toml", "src/lib.rs", "src/library.rs"])
def test_a_file_in_the_way_is_kept_and_nothing_is_added(mxconform, tmp_path, existing):
    (tmp_path / "src").mkdir()
    (tmp_path / existing).write_text("mine")
    init = mxconform("init", "rust", ".")
    assert init.status == 2
    assert f"{existing}: it exists" in init.stderr
    assert files_in(tmp_path) == {tmp_path / existing: b"mine"}


def test_a_dangling_link_is_not_written_through(mxconform, tmp_path):
    (tmp_path / "adapter.py").symlink_to("elsewhere")
    assert mxconform("init", "python", ".").status == 2
    assert not (tmp_path / "elsewhere").exists()


def test_a_write_that_fails_leaves_no_file(mxconform, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    init = mxconform("init", "rust", preexec_fn=limit_file_size)
    assert init.status == 2
    assert "cannot write my-adapter/" in init.stderr
    assert not files_in(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "LANGUAGE is required"),
        (["pyton"], "did you mean 'python'?"),
        (["fortran"], "c++, cuda, hip, python, rust"),
        (["c++", ""], "the folder's name is empty"),
        (["c++", "a-file"], "cannot write a-file/adapter.cpp"),
    ],
)
def test_bad_usage_is_named(mxconform, tmp_path, arguments, message):
    (tmp_path / "a-file").touch()
    init = mxconform("init", *arguments)
    assert init.status == 2
    assert message in init.stderr

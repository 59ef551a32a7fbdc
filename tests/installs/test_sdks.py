"""The SDK installer and its CMake side, on recipes that download nothing."""

import os
import shutil
import subprocess

import pytest
from conftest import ROOT

COUNTING = 'install_sdk() { echo run >>"$prefix/../runs"; touch "$prefix/header.h"; }'


@pytest.fixture
def install(tmp_path):
    """Writes recipes beside a copy of the installer, then runs it."""
    (tmp_path / "scripts/sdks").mkdir(parents=True)
    script = shutil.copy(ROOT / "scripts/sdks.sh", tmp_path / "scripts")
    environment = os.environ | {"MXCONFORM_SDK_DIR": str(tmp_path / "sdk")}

    def run(*names, **recipes):
        for name, text in recipes.items():
            (tmp_path / f"scripts/sdks/{name}.sh").write_text(text)
        return subprocess.run(
            [script, *names], env=environment, capture_output=True, text=True, check=False
        )

    return run


def test_an_sdk_is_installed_again_only_when_its_recipe_changes(install, tmp_path):
    install(one=COUNTING)
    install()
    assert (tmp_path / "sdk/runs").read_text().count("run") == 1
    install(one=COUNTING + " # a new version")
    assert (tmp_path / "sdk/runs").read_text().count("run") == 2


def test_an_install_that_was_killed_starts_again_from_nothing(install, tmp_path):
    recipe = """install_sdk() {
      if mkdir "$prefix/../first"; then touch "$prefix/half"; kill -KILL $$; fi
    }"""
    assert install(one=recipe).returncode == 1
    assert [path.name for path in (tmp_path / "sdk/one").iterdir()] == ["half"]
    assert install().returncode == 0
    assert [path.name for path in (tmp_path / "sdk/one").iterdir()] == [".installed"]


def test_a_failure_stops_only_the_sdks_that_need_it(install, tmp_path):
    done = install(a="install_sdk() { false; true; }", b=f"needs=(a)\n{COUNTING}", c=COUNTING)
    assert done.returncode == 1
    assert "not installed: a b;" in done.stderr
    assert [stamp.parent.name for stamp in tmp_path.glob("sdk/*/.installed")] == ["c"]


def test_an_unknown_name_is_refused_before_anything_is_installed(install, tmp_path):
    done = install("one", "two", one=COUNTING)
    assert done.returncode == 2
    assert "no SDK 'two'; choose from: one" in done.stderr
    assert not (tmp_path / "sdk").exists()


def test_the_next_build_finds_a_new_install_or_the_users_own_copy(install, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(probe NONE)
        set(MXCONFORM_SDK_DIR "{tmp_path}/sdk")
        include("{ROOT}/cmake/sdks.cmake")
        mxconform_find_sdk(folder one OWN_COPY MINE HOLDS header.h)
        file(WRITE found "${{folder}}")""")

    def cmake(*arguments):
        return subprocess.run(
            ["cmake", *arguments], cwd=tmp_path, capture_output=True, text=True, check=False
        )

    cmake("-B", "build", "-G", "Ninja")
    assert (tmp_path / "found").read_text() == ""
    install(one=COUNTING)
    cmake("--build", "build")
    assert (tmp_path / "found").read_text() == f"{tmp_path}/sdk/one"

    assert "has no" in " ".join(cmake("-B", "build", f"-DMINE={tmp_path}").stderr.split())
    (tmp_path / "header.h").touch()
    cmake("-B", "build")
    assert (tmp_path / "found").read_text() == str(tmp_path)

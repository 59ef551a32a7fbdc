"""Each way of installing, used from another folder once its checkout and build folder are gone.

The builds take their objects from the main build's ccache. For that they have its compiler and
flags, and the same relative path from the build folder to the sources.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import BUILD, ROOT
from test_real_targets import TARGETS

SETTINGS = dict(
    re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
)
CMAKE_FLAGS = [
    f"-D{name}={SETTINGS[name]}"
    for name in ("CMAKE_CXX_COMPILER_LAUNCHER", "CMAKE_COMPILE_WARNING_AS_ERROR")
    if name in SETTINGS
]
PLAIN = {"PATH": "/usr/bin:/bin"}
QUICK = ["--tier", "quick", "--only", "encode/f32/e2m1/sat"]
RUNTIMES = {"libc", "libm", "libstdc++", "libgcc_s"}


def run(*command, status=0, env=PLAIN, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=env, **options)
    assert done.returncode == status, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout + done.stderr


def verdicts(out):
    assert (out / "report.html").read_text().rstrip().endswith("</html>")
    assert "<testcase" in (out / "junit.xml").read_text()
    return {case["verdict"] for case in json.loads((out / "result.json").read_text())["cases"]}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("installs")


@pytest.fixture(scope="module")
def building(scratch):
    """The environment of a build: the user's, for pip's settings, but not the outer make's."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("MAKE") and name not in ("BUILD", "PREFIX", "PYTHONPATH")
    }
    return inherited | {
        "CCACHE_BASEDIR": str(scratch),
        "CCACHE_SLOPPINESS": os.environ.get("CCACHE_SLOPPINESS", ""),
        "CXX": SETTINGS["CMAKE_CXX_COMPILER"],
        "TMPDIR": str(scratch),
    }


@pytest.fixture(scope="module")
def git_url(scratch):
    """A repository of the working tree as it stands, committed or not."""
    repository = scratch / "mxconform.git"
    run("git", "init", "--bare", "--initial-branch=main", repository)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test")
    return repository.as_uri()


@pytest.fixture(scope="module")
def made(scratch, git_url, building):
    """What `make install dist` leaves: `prefix`, and the packages in `dist`."""
    checkout, made = scratch / "checkout", scratch / "made"
    run("git", "clone", git_url, checkout)
    # With the SDKs in sight, to show that nothing of them is installed.
    flags = " ".join([*CMAKE_FLAGS, f"-DMXCONFORM_SDK_DIR={SETTINGS['MXCONFORM_SDK_DIR']}"])
    settings = [f"PREFIX={made}/prefix", f"CMAKE_FLAGS={flags}"]
    run("make", "install", "dist", *settings, cwd=checkout, env=building)
    (checkout / "build/dist").rename(made / "dist")
    shutil.rmtree(checkout)
    return made


def package(made, pattern):
    (file,) = (made / "dist").glob(pattern)
    return file


def make_environment(folder, building, *requirements):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    run(*pip, "install", "--no-compile", *requirements, env=building)
    return folder


@pytest.fixture(scope="module")
def activated(scratch, building):
    """The variables of a user's own environment, which has no mxconform."""
    folder = make_environment(scratch / "own-environment", building, "ml_dtypes==0.6.0")
    return {"VIRTUAL_ENV": str(folder), "PATH": f"{folder}/bin:{PLAIN['PATH']}"}


@dataclass
class Installed:
    prefix: Path

    def __call__(self, *arguments, **options):
        return run(self.prefix / "bin/mxconform", *arguments, **options)


@pytest.fixture(scope="module")
def install(scratch, made, git_url, building):
    """Installs in one way, once, and moves the result."""

    def unpack(way, folder):
        match way:
            case "cmake":
                return made / "prefix"
            case "deb":
                run("dpkg-deb", "--extract", package(made, "*.deb"), folder)
                return folder / "usr"
            case "tarball":
                shutil.unpack_archive(package(made, "*.tar.gz"), folder)
                (top,) = folder.iterdir()
                return top
            case "wheel":
                return make_environment(folder, building, package(made, "*.whl"), "pytest")
            case "pip-git":
                return make_environment(
                    folder,
                    building | {"CMAKE_ARGS": " ".join(CMAKE_FLAGS)},
                    "--config-settings=build-dir=build",
                    f"git+{git_url}",
                    "pytest",
                )

    def install(way):
        prefix = scratch / f"moved {way}"
        if not prefix.exists():
            unpack(way, scratch / way).rename(prefix)
        return Installed(prefix)

    return install


@pytest.fixture(params=["cmake", "deb", "tarball", "wheel", "pip-git"])
def installed(request, install):
    return install(request.param)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_reference_passes_and_a_faulty_target_fails(installed, tmp_path):
    installed("run", "reference", *QUICK, "--out", "right")
    assert verdicts(tmp_path / "right") == {"pass"}
    installed("run", "faulty:ties-away", *QUICK, "--out", "wrong", status=1)
    assert "fail" in verdicts(tmp_path / "wrong")
    assert "legal:" in installed("list", "legal")


def test_a_new_cpp_adapter_builds_against_the_installed_headers(installed, tmp_path):
    installed("init", "c++", "mine")
    assert f"{installed.prefix}/include" in (tmp_path / "mine/build.sh").read_text()
    run("mine/build.sh", "-O0")
    installed("run", "mine/adapter.so", "--tier", "quick")
    assert verdicts(tmp_path / "mxconform-results") == {"pass"}


def test_cmake_finds_the_package_and_runs_a_cpp_adapter(installed, tmp_path):
    example = installed.prefix / "share/doc/mxconform/examples/gate/cmake"
    on_path = {"PATH": f"{installed.prefix}/bin:{PLAIN['PATH']}"}
    run("cmake", "-S", example, "-B", "build", "-G", "Ninja", env=on_path)
    assert f"={installed.prefix}/lib/cmake" in (tmp_path / "build/CMakeCache.txt").read_text()
    run("cmake", "--build", "build")
    assert "0 tests failed out of 1" in run("ctest", "--test-dir", "build")
    assert verdicts(tmp_path / "build/conformance-results") == {"pass", "fail"}


def test_pkg_config_finds_the_headers_and_the_program(installed):
    script = """
        eval "cc -fsyntax-only -include mxconform/adapter.h $(pkg-config --cflags mxconform) -xc /dev/null"
        eval "$(pkg-config --variable=program mxconform) --version"
        pkg-config --modversion mxconform"""
    found = PLAIN | {"PKG_CONFIG_PATH": str(installed.prefix / "lib/pkgconfig")}
    assert run("sh", "-ec", script, env=found).split() == [SETTINGS["CMAKE_PROJECT_VERSION"]] * 2


def test_python_targets_run_in_the_active_environment(installed, activated, tmp_path):
    shutil.copy(ROOT / "examples/python/numpy_casts.py", "mine.py")
    installed("run", "mine.py", "--tier", "quick", "--out", "mine", env=activated)
    assert verdicts(tmp_path / "mine") == {"pass"}
    assert "Traceback" not in installed("list", env=activated)
    assert "ml-dtypes 0.6.0" in installed("list", "ml-dtypes", env=activated)
    said = installed("run", "gfloat", env=activated, status=3)
    assert f"{activated['VIRTUAL_ENV']}/bin/python3 cannot import gfloat" in said


def test_no_installed_file_names_a_folder_of_the_build(installed, scratch):
    # ccache makes the paths of sources relative, which would hide them.
    source = rb"\.\./(adapters|cli|harness|oracle|reports|spec|suites|tables)/[\w/]+\.[ch]pp\0"
    folders = [re.escape(os.fsencode(f"{folder}/")) for folder in (scratch, ROOT)]
    path = re.compile(b"|".join([*folders, source]))
    files = [
        file
        for pattern in (
            "bin/mxconform",
            "include/**/*",
            "lib/[!p]*/**/*",
            "lib/pk*/*",
            "share/**/*",
        )
        for file in installed.prefix.glob(pattern)
        if file.is_file() and file.suffix != ".pyc"
    ]
    assert {"mxconform", "torch.json", "mxconform.pc", "adapter.h"} <= {file.name for file in files}
    assert {file: found[0] for file in files if (found := path.search(file.read_bytes()))} == {}


@pytest.mark.parametrize("way", ["cmake", "tarball", "wheel", "pip-git"])
def test_only_the_c_and_cpp_runtimes_come_from_the_machine(install, way):
    prefix = install(way).prefix
    binaries = [prefix / "bin/mxconform", *prefix.glob("lib/mxconform/*.so")]
    needed = re.findall(r"(\S+)\.so\S* => (.*)", run("ldd", *binaries))
    assert {name for name, path in needed if not path.startswith(str(prefix))} == RUNTIMES
    for library in {name for name, _ in needed} - RUNTIMES:
        assert list(prefix.glob(f"lib/mxconform/runtime/{library}.so*.copyright"))


def test_the_deb_depends_on_the_libraries_instead_of_holding_them(made, install):
    depends = run("dpkg-deb", "--field", package(made, "*.deb"), "Depends")
    assert "-dev" not in depends
    prefix = install("deb").prefix
    assert not (prefix / "lib/mxconform/runtime").exists()
    libraries = re.findall(r"(\S+) => ", run("ldd", prefix / "bin/mxconform"))
    owners = run("dpkg-query", "--search", *(f"*-linux-gnu/{name}" for name in libraries))
    assert len(libraries) > len(RUNTIMES)
    assert set(re.findall(r"^[^:]+", owners, re.MULTILINE)) <= set(re.findall(r"[^ ,\n]+", depends))


def test_the_wheel_serves_any_python_and_has_the_programs_version(made):
    wheel = package(made, f"mxconform-{SETTINGS['CMAKE_PROJECT_VERSION']}-py3-none-linux_*.whl")
    assert "mxconform/py.typed" in zipfile.ZipFile(wheel).namelist()


@pytest.mark.parametrize("way", ["wheel", "pip-git"])
def test_pip_gives_the_plugin_and_its_environment_needs_no_activating(install, way):
    installed = install(way)
    said = installed("list", "gfloat", status=3)
    assert f"{installed.prefix}/bin/python3 cannot import gfloat" in said

    shutil.copytree(ROOT / "examples", "examples")
    pytest_command = [installed.prefix / "bin/python", "-m", "pytest"]
    example = Path("examples/gate/pytest")
    assert "-p mxconform.pytest_plugin" in (example / "pytest.ini").read_text()
    assert "2 passed" in run(*pytest_command, cwd=example)
    (example / "pytest.ini").unlink()
    assert "2 passed" in run(*pytest_command, cwd=example)


def test_pip_names_the_packages_that_a_failed_build_may_lack(git_url, building):
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{git_url}"]
    said = run(*pip, env=building | {"CXX": "/bin/false"}, status=1)
    assert re.search(r"apt-get install g\+\+ .*libfmt-dev .*pkgconf", said)


def test_a_native_target_is_built_with_the_command_that_it_prints(install, tmp_path):
    installed = install("wheel")
    said = installed("run", "cuda-host", status=3)
    headers = Path(SETTINGS["MXCONFORM_SDK_DIR"]) / "cuda-host/include"
    if not headers.exists():
        required = os.environ.get("MXCONFORM_REQUIRE_SDKS") == "1"
        (pytest.fail if required else pytest.skip)("the CUDA headers are not installed")
    command = re.search(r"run: (cmake .*)", said)[1].replace(
        "/usr/local/cuda/include", str(headers)
    )
    on_path = {"PATH": f"{installed.prefix}/bin:{PLAIN['PATH']}"}
    run("sh", "-c", " ".join([command, *QUICK]), env=on_path)
    assert verdicts(tmp_path / "mxconform-results") == {"pass"}


def test_an_install_knows_every_third_party_target(install):
    names = {file.stem for file in install("deb").prefix.glob("lib/mxconform/*.json")}
    assert names >= {*TARGETS, "cuda", "hip"}


def test_the_man_page_and_bash_know_every_command_and_option_of_the_help(install):
    installed = install("deb")
    share = installed.prefix / "share"
    manual = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0"]
    page = run(*manual, share / "man/man1/mxconform.1")
    assert "warning:" not in page

    def complete(*words):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _mxconform "$1"; echo "${COMPREPLY[@]}" """
        completion = share / "bash-completion/completions/mxconform"
        return run("bash", "-c", script, completion, installed.prefix / "bin/mxconform", *words)

    commands = re.findall(r"^  (\w+) ", installed("--help").split("Subcommands:")[1], re.MULTILINE)
    assert "verify" in commands
    assert complete("").split() == commands
    sections = dict(re.findall(r"^   (\w+)(.*?)(?=^   \w|\Z)", page, re.MULTILINE | re.DOTALL))
    for command in commands:
        options = re.findall(r"^  (?:-h,)?(--[\w-]+)", installed(command, "--help"), re.MULTILINE)
        assert complete(command, "--").split() == options
        assert set(re.findall(r"--[\w-]+", sections[command])) >= set(options) - {"--help"}
    assert complete("run", "--tier", "").split() == ["quick", "full", "deep"]
    assert complete("run", "--strict", "ref").split() == ["reference"]
    assert complete("init", "c").split() == ["c++", "cuda"]
    assert complete("init", "cuda", "c").split() == []
    assert complete("run", "--out", "ref").split() == []


def test_fetch_content_builds_the_program_and_leaves_the_project_as_it_was(
    scratch, git_url, building, activated, tmp_path
):
    shutil.copytree(ROOT / "examples/gate/tiny_fp4", "project")
    (tmp_path / "project/CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(mine LANGUAGES CXX)
        enable_testing()
        add_compile_options(-ffast-math)
        add_custom_target(demo)
        include(FetchContent)
        FetchContent_Declare(mxconform GIT_REPOSITORY {git_url} GIT_TAG main)
        FetchContent_MakeAvailable(mxconform)
        set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
        mxconform_add_conformance_test(conformance SOURCES adapter.cpp BASELINE known.toml)""")
    fetched = scratch / "fetched"
    configure = ["cmake", "-S", "project", "-G", "Ninja", f"-DFETCHCONTENT_BASE_DIR={fetched}"]
    run(*configure, "-B", "first", env=building)
    # The fetched sources now exist, so a build folder can lie in them, where ccache needs it.
    build = fetched / "mxconform-src/build"
    run(*configure, "-B", build, *CMAKE_FLAGS, env=building)
    run("cmake", "--build", build, "-j", str(os.cpu_count()), env=building)

    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    commands = run("ninja", "-C", build, "-t", "commands", "mxconform")
    assert " -O2 " in commands
    assert "-ffast-math" not in commands
    run("cmake", "--install", build, "--prefix", "nothing")
    assert not (tmp_path / "nothing").exists()

    assert "0 tests failed out of 1" in run("ctest", "--test-dir", build)
    assert verdicts(build / "conformance-results") == {"pass", "fail"}
    program = Installed(fetched / "mxconform-build")
    program("run", "reference", *QUICK, "--out", "right")
    assert verdicts(tmp_path / "right") == {"pass"}
    adapter = ROOT / "examples/python/numpy_casts.py"
    program("run", adapter, "--tier", "quick", "--out", "mine", env=activated)
    assert verdicts(tmp_path / "mine") == {"pass"}

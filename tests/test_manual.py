"""The README and docs/, followed as a reader would: each page's blocks in order, in one folder.

`sh` blocks and the `$` lines of `console` blocks are run. The other lines of `console`, and a `text`
block, must be in what was last printed; `...` stands for anything. Marks follow a block's language,
where a reader does not see them:

    status=N         the exit status, if it is not 0
    given="COMMAND"  run first: makes what the reader is assumed to have
    file=PATH        saves the block, and does not run it
    then="COMMAND"   run afterwards: uses that file
    sdk=NAME         needs this SDK, and has its environment active
    from=PATH        is an excerpt of this file, which has tests of its own
    skip="REASON"    cannot run here; it is still parsed
"""

import ast
import functools
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, PROGRAM, ROOT
from device_builds import SDK
from manual import PAGES, Block, Page
from shell import Shell, is_installed, require_sdk

MARKS = {"status", "given", "file", "then", "sdk", "from", "skip"}
each_page = pytest.mark.parametrize("page", PAGES, ids=str)


@pytest.fixture
def checkout(tmp_path):
    """A shell in a folder that looks like a built checkout."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("out"))
    (tmp_path / "build").mkdir()
    for name in ["adapters", "scripts"]:
        (tmp_path / name).symlink_to(ROOT / name)
    for name in ["adapters", "bin", "include", "lib"]:
        (tmp_path / "build" / name).symlink_to(BUILD / name)
    (tmp_path / ".sdk").symlink_to(SDK)
    shell = Shell(tmp_path)
    shell.environment["HOME"] = str(tmp_path)
    return shell


def shows(printed, shown):
    return re.search(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL)


def follow(block, shell, printed):
    """Does what the block says, and returns what was last printed."""
    marks = block.marks
    path = shell.environment["PATH"]
    if "sdk" in marks:
        path = f"{SDK / marks['sdk']}/bin:{path}"

    def run(commands, status):
        done = shell.run(commands, PATH=path)
        assert done.status == status, f"{block.place}\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr

    status = int(marks.get("status", 0))
    if "given" in marks:
        printed = run(marks["given"], 0)
    if "file" in marks:
        (shell.folder / marks["file"]).write_text(block.text)
    elif block.is_shell:
        printed = run(block.commands, status)
    if "then" in marks:
        printed = run(marks["then"], status)
    assert shows(printed, block.output), f"{block.place} does not show what it prints:\n{printed}"
    return printed


@each_page
def test_the_commands_run_and_print_what_the_page_shows(page, checkout):
    printed, missing = "", []
    for block in page.blocks:
        if "sdk" in block.marks and not is_installed(block.marks["sdk"]):
            missing.append(block.marks["sdk"])
        elif not block.marks.keys() & {"skip", "from"}:
            printed = follow(block, checkout, printed)
    for sdk in missing:
        require_sdk(sdk)


@each_page
def test_every_block_is_run_or_quoted_or_says_why_not(page):
    for block in page.blocks:
        marks = block.marks
        assert marks.keys() <= MARKS, block.place
        is_tested = block.is_shell or block.language == "text" or marks.keys() & {"file", "from"}
        assert is_tested or marks.get("skip"), f"{block.place}: see the top of {__file__}"
        if "from" in marks:
            source = " ".join((ROOT / marks["from"]).read_text().split())
            assert shows(source, " ".join(block.text.split())), block.place
        elif block.is_shell:
            subprocess.run(["bash", "-n", "-c", block.commands, block.place], check=True)
        elif block.language == "python":
            ast.parse(block.text, block.place)


@functools.cache
def words_of_help(*command):
    text = subprocess.check_output([PROGRAM, *command, "--help"], text=True)
    return set(re.findall(r"^  (?:-\w,)?([\w-]+)", text, re.MULTILINE))


def unknown_words(line):
    """The commands and options of mxconform, and the targets of make, that do not exist."""
    line = re.sub(r"'[^']*'", "QUOTED", line)
    # The Slurm script passes its options on.
    line = re.sub(r"submit\.sh \S+ \S+", "mxconform run", line).replace(
        " -- ", "; mxconform merge "
    )
    unknown = []
    for command, rest in re.findall(r"(?:^|[\s/(])mxconform ([a-z][\w-]*)([^|;&#]*)", line):
        if command not in words_of_help():
            unknown.append(command)
            continue
        options = re.findall(r"(?<=[\s\[])--[\w-]+", rest)
        unknown += [option for option in options if option not in words_of_help(command)]
    for rest in re.findall(r"(?:^|&& )make ([^|;&#]*)", line):
        words = rest.split()
        folder = words.pop(words.index("-C") + 1) if "-C" in words else "."
        phony = re.findall(r"^\.PHONY:(.*)", (ROOT / folder / "Makefile").read_text(), re.MULTILINE)
        targets = [word for word in words if re.fullmatch(r"[a-z][a-z-]*", word)]
        unknown += [target for target in targets if target not in " ".join(phony).split()]
    return unknown


@each_page
def test_commands_in_blocks_and_in_prose_use_only_real_options(page):
    commands = "".join(block.commands for block in page.blocks if block.is_shell).splitlines()
    assert not {
        line: words for line in commands + page.code_spans if (words := unknown_words(line))
    }


@each_page
def test_links_lead_to_files_and_headings(page):
    for link in page.links:
        if link.startswith("https://"):
            continue
        name, _, anchor = link.partition("#")
        path = page.path.parent / name if name else page.path
        assert path.exists(), link
        assert not anchor or anchor in Page(path).anchors, link


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert {str(page) for page in others} <= {link.partition("#")[0] for link in readme.links}


def test_a_stale_command_is_noticed():
    assert unknown_words("build/bin/mxconform run x --tier quick --teir full | sort --x") == [
        "--teir"
    ]
    assert unknown_words("mxconform walk x && make -C examples/rtl icarus demo") == ["walk", "demo"]
    assert unknown_words("./submit.sh 8 out x --seed 1 --sed 1 -- --tier deep") == [
        "--sed",
        "--tier",
    ]


@pytest.mark.parametrize("text", ["$ mxconform --version\n9.9.9\n", "$ mxconform run nothing\n"])
def test_a_stale_example_is_noticed(checkout, text):
    with pytest.raises(AssertionError, match="here"):
        follow(Block("here", "console", {}, text), checkout, "")

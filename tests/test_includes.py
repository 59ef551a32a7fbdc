"""Includes run one way. docs/architecture.md gives the reasons."""

import graphlib
import os
import re

import pytest
from conftest import ROOT

LAYERS = ["spec", "oracle", "suites", "tables", "results", "harness", "reports", "cli"]
PUBLIC = "adapters/include"
# Code that stands for a user's own.
CLIENTS = ("cli/templates/", "examples/")
# The folders whose code a target may share. One that called the reference would test nothing.
SHARED = {"faulty": "reference", "legal": "reference", "cuda": "device", "hip": "device"}
# Slow to compile, so no header may bring them in.
HEAVY = (
    "boost/",
    "CLI/",
    "nlohmann/",
    "pugixml",
    "rapidcheck",
    "toml++/",
    "oracle/exact.hpp",
    "results/toml_fields.hpp",
    "results/json_fields.hpp",
    "results/migration.hpp",
)
SUFFIXES = {".c", ".cpp", ".cu", ".h", ".hip", ".hpp"}


def includes_in(root):
    """For each source, what it includes: by its path from the root, if it is the project's."""
    sources = {
        str(path.relative_to(root)): path
        for folder in [*LAYERS, "adapters", "bench", "examples", "tests"]
        for path in (root / folder).rglob("*")
        if path.suffix in SUFFIXES
    }

    def resolved(source, name):
        folders = [os.path.dirname(source), "", "adapters", PUBLIC]
        paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
        return next((path for path in paths if path in sources), name)

    return {
        source: [
            resolved(source, name)
            for name in re.findall(
                r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE
            )
        ]
        for source, path in sources.items()
    }


def may_include(source, header):
    folder, *rest = source.split("/")
    if source.startswith((PUBLIC, *CLIENTS)):
        is_beside = source.startswith(CLIENTS) and header.startswith(CLIENTS)
        return header.startswith(PUBLIC) or is_beside
    if folder in LAYERS:
        below = LAYERS[: LAYERS.index(folder) + 1]
        takes_calls = "suites" in below and header.startswith(PUBLIC)
        return header.split("/")[0] in below or takes_calls
    if folder != "adapters":
        return True
    if source.endswith("_test.cpp"):
        return header.startswith("adapters/")
    own = (f"adapters/{name}/" for name in (rest[0], SHARED.get(rest[0], rest[0])))
    return header.startswith((*own, PUBLIC, "adapters/lanes.hpp"))


def breaches(includes):
    return [
        f"{source} includes {header}"
        for source, headers in includes.items()
        for header in headers
        if (header in includes and not may_include(source, header))
        or (source.endswith(".hpp") and source not in HEAVY and header.startswith(HEAVY))
    ]


def test_every_include_is_allowed_and_none_is_circular():
    includes = includes_in(ROOT)
    assert "spec/format.hpp" in includes["oracle/permitted.hpp"]
    assert breaches(includes) == []
    graphlib.TopologicalSorter(includes).prepare()


@pytest.mark.parametrize(
    ("source", "written", "header"),
    [
        ("oracle/a.cpp", '"suites/b.hpp"', "suites/b.hpp"),
        ("spec/a.cpp", "<mxconform/b.h>", "adapters/include/mxconform/b.h"),
        ("suites/a.cpp", '"reference/b.hpp"', "adapters/reference/b.hpp"),
        ("adapters/reference/a.cpp", '"../../oracle/b.hpp"', "oracle/b.hpp"),
        ("adapters/cutlass/a.cpp", '"reference/b.hpp"', "adapters/reference/b.hpp"),
        ("adapters/include/mxconform/a.hpp", '"spec/b.hpp"', "spec/b.hpp"),
        ("results/a.cpp", '"harness/b.hpp"', "harness/b.hpp"),
        ("examples/a.cpp", '"harness/b.hpp"', "harness/b.hpp"),
        ("suites/a.hpp", '"oracle/exact.hpp"', "oracle/exact.hpp"),
    ],
)
def test_an_include_the_wrong_way_is_named(tmp_path, source, written, header):
    for name, text in [(source, f"#include {written}\n"), (header, "")]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert breaches(includes_in(tmp_path)) == [f"{source} includes {header}"]


def test_nothing_above_the_suites_asks_for_an_operations_kind():
    asks = re.compile(
        r"Kind::k|\.is_product\(|\.is_elementwise\(|(?i:operation)(\(\))?\.kind [=!]="
    )
    sources = [path for folder in LAYERS for path in (ROOT / folder).rglob("*.?pp")]
    asking = {path.relative_to(ROOT).parts[0] for path in sources if asks.search(path.read_text())}
    assert asking == {"spec", "oracle", "suites"}

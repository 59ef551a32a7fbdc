"""What the build left of the device targets."""

import json
import os
import re
import subprocess
from typing import NamedTuple

import pytest
from conftest import BUILD

NVIDIA = ["sm_89", "sm_90a", "sm_100a", "sm_120a"]
AMD = ["gfx942", "gfx950"]
TARGETS = BUILD / "lib" / "mxconform"
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
SDK = BUILD / CACHE["MXCONFORM_SDK_DIR"]
NO_GPU = os.environ | {
    "CUDA_VISIBLE_DEVICES": "",
    "LD_LIBRARY_PATH": str(BUILD / "tests" / "hip-without-device"),
}


class ListedRoute(NamedTuple):
    name: str
    engine: str
    work: str
    signature: str


def require(target):
    missing = json.loads((TARGETS / f"{target}.json").read_text())["missing"]
    if missing:
        required = os.environ.get("MXCONFORM_REQUIRE_SDKS") == "1"
        (pytest.fail if required else pytest.skip)(missing)


def listed_routes(architecture):
    target = "cuda" if architecture in NVIDIA else "hip"
    require(target)
    lines = subprocess.check_output([BUILD / "tests" / f"{target}-routes", architecture], text=True)
    return [ListedRoute(*line.split("\t")) for line in lines.splitlines()]

"""Reads the kernels of the device targets back from their machine code."""

import re
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Instruction:
    text: str
    successors: tuple[int, ...]


Kernel = dict[int, Instruction]  # by address
Kernels = dict[str, dict[str, Kernel]]  # by architecture, then by the type that it runs

MEMORY = re.compile(r"\b((LD|ST)[GSL]?|ATOM[GS]?|REDG?)\b|^(global|flat|scratch|buffer|ds|s_load)_")


def _output(*command: object, text: str | None = None) -> str:
    arguments = [str(part) for part in command]
    return subprocess.run(arguments, input=text, capture_output=True, text=True, check=True).stdout


def _by_work(kernels: dict[str, Kernel]) -> dict[str, Kernel]:
    names = _output("c++filt", text="\n".join(kernels)).splitlines()
    works = (re.search(r"each_thread<\d+u, (.*?) ?>\(", name) for name in names)
    return {
        work[1].replace(" ", ""): kernel
        for work, kernel in zip(works, kernels.values(), strict=True)
        if work
    }


def _sass_instruction(address: int, text: str) -> Instruction:
    predicated = text.startswith("@") or re.search(r"BRA\S* !?U?P\d", text)
    jump = re.search(r"\bBRA\b.*0x([0-9a-f]+)", text)
    ends = jump or re.search(r"\b(EXIT|BPT)\b", text)
    following = (address + 16,) if predicated or not ends else ()
    return Instruction(text, following + ((int(jump[1], 16),) if jump else ()))


def nvidia_kernels(cuobjdump: Path, library: Path) -> Kernels:
    found: dict[str, dict[str, Kernel]] = defaultdict(dict)
    architecture = ""
    kernel: Kernel = {}
    pattern = r"code for (sm_\w+)|Function : (\S+)|/\*([0-9a-f]{4,})\*/ +(.*?) *;"
    for match in re.finditer(pattern, _output(cuobjdump, "-sass", library)):
        if match[1]:
            architecture = match[1]
        elif match[2]:
            kernel = found[architecture][match[2]] = {}
        else:
            kernel[int(match[3], 16)] = _sass_instruction(int(match[3], 16), match[4])
    return {architecture: _by_work(kernels) for architecture, kernels in found.items()}


def _amd_instruction(address: int, text: str, words: int) -> Instruction:
    jump = re.match(r"s_c?branch\w* (\d+)", text)
    following = () if text.startswith(("s_branch", "s_endpgm")) else (address + 4 * words,)
    if not jump:
        return Instruction(text, following)
    offset = (int(jump[1]) ^ 0x8000) - 0x8000
    return Instruction(text, (*following, address + 4 + 4 * offset))


def amd_kernels(objdump: Path, library: Path, scratch: Path) -> Kernels:
    _output(objdump, "--offloading", shutil.copy(library, scratch))
    found: dict[str, dict[str, Kernel]] = defaultdict(dict)
    kernel: Kernel = {}
    pattern = r"^[0-9a-f]+ <(\S+)>:|^\t(.*?) *// ([0-9A-F]+):((?: [0-9A-F]{8})+)"
    for code in scratch.glob("*--gfx*"):
        for match in re.finditer(pattern, _output(objdump, "-d", code), re.MULTILINE):
            if match[1]:
                kernel = found[code.name.split("--")[-1]][match[1]] = {}
            else:
                address = int(match[3], 16)
                kernel[address] = _amd_instruction(address, match[2], len(match[4].split()))
    return {architecture: _by_work(kernels) for architecture, kernels in found.items()}


def reachable(kernel: Kernel, avoiding: int) -> set[int]:
    """The addresses that can run before the one to avoid has."""
    seen: set[int] = set()
    waiting = [min(kernel)]
    while waiting:
        address = waiting.pop()
        if address in kernel and address != avoiding and address not in seen:
            seen.add(address)
            waiting += kernel[address].successors
    return seen


def shortest_loop_through(kernel: Kernel, start: int) -> list[str]:
    """The instructions from `start` round to itself, by the shortest way."""
    paths = [[start]]
    seen: set[int] = set()
    for path in paths:
        for address in kernel[path[-1]].successors:
            if address == start:
                return [kernel[step].text for step in path]
            if address in kernel and address not in seen:
                seen.add(address)
                paths.append([*path, address])
    raise ValueError(f"{kernel[start].text} is in no loop")

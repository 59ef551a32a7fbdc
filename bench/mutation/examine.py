"""Runs tier quick on a mutant and, unless it fails, finds out whether it should have."""

import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from mutate import Subject

HERE = Path(__file__).resolve().parent
COMPILE = shlex.split(
    "cc -x c - -std=gnu11 -w -shared -fPIC -s -fwrapv -ffp-contract=off -fno-math-errno"
    " -fno-trapping-math -ftrivial-auto-var-init=zero -march=native -fopenmp-simd"
) + [f"-I{HERE}", f"-I{HERE.parent.parent / 'adapters/include'}"]

# One quick case that most mutants fail, which saves running the rest.
FIRST_CASES = {
    "quantize": "mixed-rows",
    "dequantize": "mixed-rows",
    "pack": "shapes",
    "unpack": "shapes",
    "affine": "boundaries",
    "dot": "positions",
    "gemm": "properties",
}

Case = dict[str, Any]


class Outcome(str, Enum):
    FAILED = "failed"
    WARNED = "warned"  # which is not caught
    MISSED = "missed"
    CRASHED = "crashed"
    HUNG = "hung"
    LEGAL = "legal"
    EQUIVALENT = "equivalent"
    SAME = "same"  # on every random input, which proves nothing


Verdict = tuple[Outcome, str]


@dataclass(frozen=True)
class Run:
    status: int
    cases: list[Case]

    def objection(self) -> Verdict | None:
        """The exit status decides, since that is all that a user's gate sees."""
        verdict = {0: "warn", 1: "fail", 3: "error"}[self.status]
        case = next((case for case in self.cases if case["verdict"] == verdict), None)
        if case is None:
            if self.status != 0:
                raise RuntimeError(f"exit status {self.status}, and no case says {verdict}")
            return None
        if verdict == "error":
            error = case["errors"][0]
            outcome = {"exit": Outcome.HUNG, "crash": Outcome.CRASHED}[error["kind"]]
            return outcome, f"{case['case']}: {error['message']}"
        outcome = Outcome.FAILED if verdict == "fail" else Outcome.WARNED
        return outcome, f"{case['case']}: {case['findings'][0]['description']}"


def behaviour_maps(cases: list[Case]) -> list[Any]:
    """Of the sweeps of every input, where the map holds each output."""
    maps = [case["map"] for case in cases if case["case"] in ("every-input", "every-code")]
    return [steps for steps in maps if steps and all(len(step) == 2 for step in steps)]


class Examiner:
    def __init__(self, subject: Subject, build: Path, scratch: Path) -> None:
        self.subject = subject
        self.build = build
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.schemata = self.compile("schemata", "-O1")
        self.original = self.compile_alone(0)
        self.require_pass(self.run(self.schemata, 0, "--tier", "quick"))
        self.original_cases: list[Case] = []
        self.by_object_code: dict[bytes, Verdict] = {
            self.original.read_bytes(): (Outcome.EQUIVALENT, "the same object code")
        }

    def require_pass(self, run: Run) -> None:
        if found := run.objection():
            raise RuntimeError(f"{self.subject.operation} does not pass unmutated: {found[1]}")

    def original_at_full(self) -> list[Case]:
        if not self.original_cases:
            run = self.run(self.original, 0, "--tier", "full")
            self.require_pass(run)
            self.original_cases = run.cases
        return self.original_cases

    def compile(self, name: str, *flags: str) -> Path:
        library = self.folder / f"{name}.so"
        command = [*COMPILE, *flags, "-o", str(library), "-lm"]
        subprocess.run(command, input=self.subject.source, text=True, check=True)
        return library

    def compile_alone(self, number: int) -> Path:
        """Without the tests of the mutant's number, a sweep vectorises."""
        is_swept = self.subject.kind == "encode"
        flags = ["-O3", "-mprefer-vector-width=512"] if is_swept else ["-O2"]
        return self.compile(str(number), f"-DMUTANT={number}", *flags)

    def run(self, library: Path, number: int, *options: str) -> Run:
        program = self.build / "bin/mxconform"
        with tempfile.TemporaryDirectory(dir=self.folder) as out:
            done = subprocess.run(
                [program, "run", library, "--jobs", "1", "--out", out, *options],
                env={**os.environ, "MUTANT": str(number)},
                capture_output=True,
                text=True,
                check=False,
            )
            result = Path(out) / "result.json"
            if not result.exists():
                raise RuntimeError(f"{self.subject.operation}, mutant {number}: {done.stderr}")
            return Run(done.returncode, json.loads(result.read_text())["cases"])

    def quick(self, number: int) -> Verdict | None:
        if first := FIRST_CASES.get(self.subject.kind):
            found = self.run(self.schemata, number, "--tier", "quick", "--case", first).objection()
            if found and found[0] != Outcome.WARNED:
                return found
        return self.run(self.schemata, number, "--tier", "quick").objection()

    def differential(self, library: Path) -> Verdict:
        program = self.build / "bench/mutation/differential"
        done = subprocess.run(
            [program, self.original, library], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            return Outcome.CRASHED, f"differential: status {done.returncode} {done.stderr.strip()}"
        word, evidence = done.stdout.strip().split(" ", 1)
        return Outcome(word), f"differential: {evidence}"

    def closer_look(self, library: Path) -> Verdict:
        if self.subject.kind not in ("encode", "decode", "scaled-encode"):
            return self.differential(library)
        maps = behaviour_maps(self.original_at_full())
        run = self.run(library, 0, "--tier", "full")
        if found := run.objection():
            return found
        if not maps:
            return self.differential(library)
        if behaviour_maps(run.cases) == maps:
            return Outcome.EQUIVALENT, "the same output for every input"
        return Outcome.LEGAL, "other outputs, which tier full permits on every input"

    def examine(self, number: int) -> Verdict:
        at_quick = self.quick(number)
        if at_quick and at_quick[0] != Outcome.WARNED:
            return at_quick
        library = self.compile_alone(number)
        code = library.read_bytes()
        if code not in self.by_object_code:
            self.by_object_code[code] = self.closer_look(library)
        outcome, evidence = self.by_object_code[code]
        if outcome in (Outcome.FAILED, Outcome.CRASHED, Outcome.HUNG):
            return Outcome.MISSED, evidence
        return at_quick or (Outcome.MISSED if outcome == Outcome.WARNED else outcome, evidence)

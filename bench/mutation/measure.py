"""Measures how many mutants of an implementation tier quick catches. See docs/mutation.md."""

import argparse
import json
import os
import random
import resource
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from examine import Examiner, Outcome
from mutate import Subject, subjects_of

Row = dict[str, Any]

NOT_CAUGHT = (Outcome.WARNED, Outcome.MISSED)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("implementation", type=Path, help="a C file, such as integer.c")
    parser.add_argument("--build", type=Path, default="build", help="the build folder")
    parser.add_argument("--out", type=Path, required=True, help="gets a JSON line for each mutant")
    parser.add_argument("--only", action="append", metavar="GLOB", help="only these operations")
    parser.add_argument("--sample", type=int, metavar="N", help="a seeded N of each operation")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--resume", action="store_true", help="keep the lines of --out, but for those not caught"
    )
    return parser.parse_args()


def measure(subject: Subject, arguments: argparse.Namespace, settled: list[Row]) -> list[Row]:
    mutants = subject.mutants
    if arguments.sample is not None:
        mutants = random.Random(1).sample(mutants, min(arguments.sample, len(mutants)))
    known = {row["number"]: row for row in settled if row["operation"] == subject.operation}
    rows = [known[mutant.number] for mutant in mutants if mutant.number in known]
    if len(rows) == len(mutants):
        return rows
    with tempfile.TemporaryDirectory() as scratch:
        examiner = Examiner(subject, arguments.build, Path(scratch))
        if arguments.sample is None and not known:
            examiner.original_at_full()
        for mutant in mutants:
            if mutant.number in known:
                continue
            outcome, evidence = examiner.examine(mutant.number)
            row = {"operation": subject.operation, **vars(mutant)}
            rows.append(row | {"outcome": outcome.value, "evidence": evidence})
            with arguments.out.open("a") as out:
                out.write(json.dumps(rows[-1]) + "\n")
    print(f"{subject.operation}: {len(rows)} mutants", file=sys.stderr)
    return rows


def print_table(rows: list[Row]) -> None:
    groups: dict[str, Counter[str]] = {}
    for row in rows:
        groups.setdefault(f"`{row['operation'].split('/')[0]}`", Counter())[row["outcome"]] += 1
    total = groups["All"] = Counter(row["outcome"] for row in rows)
    columns = [outcome.value for outcome in Outcome]
    print("| Kind | Mutants |", " | ".join(map(str.capitalize, columns)), "|")
    print("|---" * (len(columns) + 2) + "|")
    for name, counts in groups.items():
        print(f"| {name} | {counts.total()} |", " | ".join(str(counts[c]) for c in columns), "|")
    caught = total[Outcome.FAILED]
    wrong = caught + sum(total[outcome] for outcome in NOT_CAUGHT)
    stopped = total[Outcome.CRASHED] + total[Outcome.HUNG]
    print(f"\nTier quick exits 1 for {caught} of the {wrong} with wrong results.")
    print(f"With the {stopped} that crash or hang, and exit 3: {caught} of {wrong + stopped}.")
    for row in rows:
        if row["outcome"] in NOT_CAUGHT:
            where = "{operation}, line {line}: {change}; {evidence}".format(**row)
            print(f"{row['outcome'].capitalize()}: {where}")


def main() -> int:
    arguments = parse_arguments()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    subjects = [
        subject
        for subject in subjects_of(arguments.implementation)
        if any(fnmatch(subject.operation, glob) for glob in arguments.only or ["*"])
    ]
    if not subjects:
        sys.exit(f"{arguments.implementation}: no subject is selected")
    lines = arguments.out.read_text().splitlines() if arguments.resume else []
    settled = [row for row in map(json.loads, lines) if row["outcome"] not in NOT_CAUGHT]
    arguments.out.write_text("".join(json.dumps(row) + "\n" for row in settled))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        measured = pool.map(lambda subject: measure(subject, arguments, settled), subjects)
        print_table([row for rows in measured for row in rows])
    return 0


if __name__ == "__main__":
    sys.exit(main())

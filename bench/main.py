"""Times mxconform beside its baselines, and prints the table of docs/speed.md, worst first."""

import argparse
import importlib
import re
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from frame import MEASUREMENTS, Bench, Comparison, Failed, Skipped

SECONDS_FOR_ROUNDS = 2.5  # no further round of a row starts after this long


@dataclass(frozen=True)
class Row:
    ratio: float
    cells: tuple[str, ...]


def least_seconds(comparison: Comparison, rounds: int) -> tuple[float, float]:
    """Ours and the baseline's, in turns, so that a change in the machine's speed meets both."""
    ours, baseline = [], []
    deadline = time.monotonic() + SECONDS_FOR_ROUNDS
    for _ in range(rounds):
        ours.append(getattr(comparison.ours(), comparison.clock))
        baseline.append(getattr(comparison.baseline(), comparison.clock))
        if time.monotonic() > deadline:
            break
    return min(ours), min(baseline)


def three_digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def duration(seconds: float) -> str:
    return f"{three_digits(seconds)} s" if seconds >= 1 else f"{three_digits(seconds * 1e3)} ms"


def row_of(interface: str, work: str, comparison: Comparison, rounds: int) -> Row:
    ours, baseline = least_seconds(comparison, rounds)
    ratio = ours / baseline
    clock = " wall" if comparison.clock == "wall" else ""
    times = duration(ours) + clock, comparison.beside, duration(baseline) + clock
    return Row(ratio, (three_digits(ratio), work, interface, *times))


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "filter",
        nargs="?",
        default="",
        type=re.compile,
        help="only rows whose 'INTERFACE: WORK' holds this regular expression",
    )
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--rounds", type=int, default=9, help="the most times that a row is run")
    parser.add_argument("--list", action="store_true", help="name the rows, and time nothing")
    arguments = parser.parse_args()

    for module in sorted(Path(__file__).parent.glob("*.py")):
        importlib.import_module(module.stem)
    named = {f"{entry.interface}: {entry.work}": entry for entry in MEASUREMENTS}
    chosen = {name: entry for name, entry in named.items() if arguments.filter.search(name)}
    if not chosen:
        parser.error(f"'{arguments.filter.pattern}' matches no row; --list names them")
    if arguments.list:
        print("\n".join(chosen))
        return 0

    rows, missing, status = [], [], 0
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.build.resolve(), Path(scratch))
        for number, (name, entry) in enumerate(chosen.items(), 1):
            print(f"[{number}/{len(chosen)}] {name}", file=sys.stderr)
            try:
                comparison = entry.prepare(bench)
                rows.append(row_of(entry.interface, entry.work, comparison, arguments.rounds))
            except Skipped as reason:
                missing.append(("skipped", entry.work, entry.interface, "", str(reason), ""))
            except (Failed, FileNotFoundError) as error:
                print(error, file=sys.stderr)
                missing.append(("FAILED", entry.work, entry.interface, "", "", ""))
                status = 1

    print(line("Ratio", "Work", "Interface", "Time", "Beside", "Its time"))
    print("|--:|---|---|--:|---|--:|")
    for cells in [row.cells for row in sorted(rows, key=lambda row: -row.ratio)] + missing:
        print(line(*cells))
    return status


if __name__ == "__main__":
    sys.exit(main())

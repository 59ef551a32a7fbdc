"""Times `report`, `diff` and `verify`: bench/reports.py [BUILD_FOLDER [RESULT_FOLDER]].

The result is that of `run reference` at tier full, which is made first unless one is given.
"""

import sys
import tempfile
from pathlib import Path

from runs import best, measure

TARGETS = 20


def main(build: Path, scratch: Path, result: Path | None) -> None:
    def command(*words: object) -> list[str]:
        return [str(word) for word in (build / "bin/mxconform", *words)]

    if result is None:
        result = scratch / "full"
        measure(command("run", "reference", "--out", result))
    commands = {
        "report": command("report", result, "--out", scratch / "one"),
        f"report of {TARGETS}": command("report", *[result] * TARGETS, "--out", scratch / "all"),
        "diff": command("diff", result, scratch / "one"),
        "verify": command("verify", result),
    }
    for name, cost in zip(commands, best(*commands.values()), strict=True):
        print(f"{name}: {cost.wall:.2f} s, {cost.cpu:.2f} s CPU, {cost.mebibytes:.0f} MiB")
    for file in ["one/report.html", "one/result.json", "all/index.html"]:
        print(f"{Path(file).name}: {(scratch / file).stat().st_size / 2**20:.2f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        given = [Path(argument) for argument in sys.argv[1:]]
        main(given[0] if given else Path("build"), Path(folder), given[1] if given[1:] else None)

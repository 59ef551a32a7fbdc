"""Installs conda-forge packages into a folder, for scripts/sdks.sh."""

import argparse
import asyncio
import os

import rattler  # type: ignore[import-not-found]  # sdks.sh unpacks it for this one run


async def install(prefix: str, specs: list[str], *, dependencies: bool) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    if not dependencies:
        names = {rattler.MatchSpec(spec).name.normalized for spec in specs}
        records = [record for record in records if record.name.normalized in names]
    await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-deps", action="store_true")
    parser.add_argument("prefix")
    parser.add_argument("specs", nargs="+")
    arguments = parser.parse_intermixed_args()
    asyncio.run(install(arguments.prefix, arguments.specs, dependencies=not arguments.no_deps))
    # rattler's threads can abort an interpreter that is shutting down, so skip the shutdown.
    os._exit(0)


if __name__ == "__main__":
    main()

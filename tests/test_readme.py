"""The README's adapter, built and run with the README's own commands."""

import re
import subprocess

from conftest import BUILD, ROOT


def test_the_readme_adapter_gives_the_finding_that_the_readme_shows(tmp_path):
    section = (ROOT / "README.md").read_text().split("## Test your own code")[1]
    source, commands, finding = re.findall(r"```\w*\n(.*?)```", section, re.DOTALL)[:3]
    assert len(source.splitlines()) == 5
    (tmp_path / "mine.cpp").write_text(source)
    (tmp_path / "adapters").symlink_to(ROOT / "adapters")
    (tmp_path / "build").symlink_to(BUILD)

    done = subprocess.run(
        ["sh", "-ec", commands], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1, done.stderr
    assert finding in done.stdout

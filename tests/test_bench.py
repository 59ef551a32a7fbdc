"""The benchmark command still runs. No test looks at a time."""

import subprocess
import sys

from conftest import BUILD, ROOT


def bench(pattern, build=BUILD):
    command = [sys.executable, ROOT / "bench/main.py", "--build", build, "--rounds", "1", pattern]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_table_has_the_manuals_columns_and_the_worst_ratio_first():
    done = bench("^reports: .* one operation|^program: `(list|explain)")
    assert done.returncode == 0, done.stderr
    header, rule, *rows = done.stdout.splitlines()
    assert f"{header}\n{rule}\n" in (ROOT / "docs/speed.md").read_text()
    ratios = [float(row.split("|")[1].replace(",", "")) for row in rows]
    assert len(ratios) == 5
    assert ratios == sorted(ratios, reverse=True)


def test_the_manual_has_a_figure_for_every_row():
    manual = (ROOT / "docs/speed.md").read_text()
    names = [line.split(": ", 1) for line in bench("--list").stdout.splitlines()]
    assert len(names) > 50
    assert [work for interface, work in names if f"| {work} | {interface} |" not in manual] == []


def test_a_row_without_its_sdk_is_shown_as_skipped(tmp_path):
    (tmp_path / "lib/mxconform").mkdir(parents=True)
    (tmp_path / "lib/mxconform/torch.json").write_text('{"missing": "not installed"}')
    done = bench("`torch`, one `encode`, quick", tmp_path)
    assert done.returncode == 0
    assert "| skipped |" in done.stdout
    assert "make sdks SDKS=torch" in done.stdout


def test_a_command_that_fails_gets_no_time(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/mxconform").symlink_to("/bin/false")
    done = bench("^program: `list", tmp_path)
    assert done.returncode == 1
    assert "| FAILED |" in done.stdout


def test_a_filter_that_matches_no_row_is_an_error():
    assert bench("no such row").returncode == 2

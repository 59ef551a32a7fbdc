"""Each third-party library on the CPU does exactly what its baseline records."""

import json
import os

import pytest
from conftest import BUILD, ROOT

# A third-party target has an SDK of its own name.
TARGETS = sorted(
    recipe.stem
    for recipe in (ROOT / "scripts/sdks").glob("*.sh")
    if (ROOT / "adapters" / recipe.stem).is_dir()
)


def test_the_targets_are_found():
    assert {"cuda-host", "cubecl", "triton"} <= set(TARGETS)


@pytest.mark.parametrize("target", TARGETS)
def test_a_library_has_its_known_findings_and_no_others(mxconform, target):
    missing = json.loads((BUILD / f"lib/mxconform/{target}.json").read_text())["missing"]
    if missing:
        (pytest.fail if os.environ.get("MXCONFORM_REQUIRE_SDKS") == "1" else pytest.skip)(missing)
    baseline = ROOT / "adapters" / target / "baseline.toml"

    outcome = mxconform("run", target, "--tier", "quick", "--baseline", baseline)

    assert outcome.status == 0, outcome.stdout[-4000:] + outcome.stderr
    assert not [case for case in outcome.result["cases"] if case["verdict"] == "error"]

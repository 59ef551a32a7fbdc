from collections.abc import Callable

import pytest


@pytest.mark.mxconform("../../python/numpy_casts.py", "--tier", "quick")
def test_conformance(check_operation: Callable[[], None]) -> None:
    check_operation()

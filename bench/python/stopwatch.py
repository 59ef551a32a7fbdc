"""As ../stopwatch.cpp, for a Python adapter. The interpreter's start counts as loading."""

import atexit
import dataclasses
import functools
import os
import runpy
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

adapter = runpy.run_path(os.environ["STOPWATCH_ADAPTER"])["adapter"]
seconds = time.process_time()


def timed(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        global seconds
        before, start = time.process_time(), time.process_time()
        result = function(*arguments, **keywords)
        seconds += time.process_time() - start - (start - before)
        return result

    return call


adapter.offers[:] = [
    dataclasses.replace(offer, function=offer.function and timed(offer.function))
    for offer in adapter.offers
]
atexit.register(lambda: Path(os.environ["STOPWATCH_FILE"]).write_text(str(seconds)))

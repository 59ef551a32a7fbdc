"""Loads a target's file."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from mxconform.adapter import Adapter, Unavailable
from mxconform.calls import Misfit

_PACKAGE = Path(__file__).parent


def load(path: Path) -> Adapter:
    """Runs the file as Python would, except that its name is not `__main__`."""
    path = path.resolve()
    module = ModuleType("mxconform_target")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    sys.argv = [str(path)]
    # Cached bytecode could be stale: it cannot tell two edits in one second apart.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))  # noqa: S102

    adapters = {value for value in vars(module).values() if isinstance(value, Adapter)}
    if len(adapters) != 1:
        raise Unavailable(
            f"{path} has {len(adapters)} adapters; make exactly one at its top level: "
            'adapter = mxconform.Adapter("my-lib", "1.4")'
        )
    return adapters.pop()


def explain(error: BaseException) -> str:
    """One line that says what went wrong, then the traceback without this package's frames."""
    if isinstance(error, Unavailable | Misfit):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if Path(frame.filename).parent != _PACKAGE]
    if isinstance(error, ModuleNotFoundError):
        summary = (
            f"{sys.executable} cannot import {error.name}; install it there with pip, "
            "or activate the Python environment that has it"
        )
    else:
        summary = f"{type(error).__name__}: {error}".rstrip(": ").splitlines()[0]
    return f"{summary}\n{''.join(report.format()).rstrip()}"

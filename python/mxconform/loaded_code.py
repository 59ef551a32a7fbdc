"""Tells the harness which code a target runs, so that --resume and `merge` see it change."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# These differ among the nodes of a cluster, as the C library does.
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_SYSTEM_PROGRAMS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")


def _is_the_systems(path: str) -> bool:
    is_standard = path.startswith(_STANDARD_LIBRARY) and "-packages" + os.sep not in path
    return is_standard or path.startswith(_SYSTEM_PROGRAMS)


def _name_of(path: str) -> str:
    """The same wherever the package is installed: its path below the innermost import root."""
    roots = [os.path.join(root, "") for root in sys.path if isinstance(root, str) and root]
    root = max(filter(path.startswith, roots), key=len, default=os.path.dirname(path) + os.sep)
    return path.removeprefix(root)


def _is_script(path: str) -> bool:
    """Any other argument of a program may be the data of one call."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return path.endswith(".py") or file.read(2) == b"#!"


def _files_run(event: str, arguments: tuple[Any, ...]) -> list[str]:
    if event == "exec":
        path = getattr(arguments[0], "co_filename", "<>")
        if path.startswith("<"):
            return []
        while path and not os.path.exists(path):  # a module in a zip file
            path = os.path.dirname(path)
        return [path]
    executable, words, folder, _environment = arguments
    folder = os.fsdecode(folder or "")
    program = os.fsdecode(executable)
    paths = [os.path.join(folder, os.fsdecode(word)) for word in words[1:]]
    found = os.path.join(folder, program) if os.sep in program else shutil.which(program)
    return [found or "", *filter(_is_script, paths)]


def watch(note: Callable[[bytes, bytes, bytes], None]) -> None:
    """Calls `note` with the name, path and SHA-256 of each module and program, now and later."""
    noted = set()

    def note_file(path: str) -> None:
        path = os.path.abspath(path)
        if _is_the_systems(path) or not os.path.isfile(path):
            return
        version = (path, os.stat(path).st_mtime_ns)
        if version not in noted:
            noted.add(version)
            with open(path, "rb") as file:
                digest = hashlib.sha256(file.read()).hexdigest()
            note(os.fsencode(_name_of(path)), os.fsencode(path), digest.encode())

    # sys.modules would miss what runpy and importlib.util load.
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in {"exec", "subprocess.Popen"}:
            with suppress(OSError):  # the target meets the same error, and reports it
                for path in _files_run(event, arguments):
                    note_file(path)

    for module in list(sys.modules.values()):
        if (getattr(module, "__file__", None) or "").endswith(".py"):
            note_file(module.__file__ or "")
    sys.addaudithook(on_event)

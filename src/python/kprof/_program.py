"""Names the script or module in reports, which would otherwise all have the interpreter's name."""

import os
import sys

from . import _native

# Workers take their parent's name from here, so that a merge sees one program.
_VARIABLE = "_KPROF_PYTHON_PROGRAM"


def set_name(name: str) -> None:
    _native.set_program_name(os.fsencode(name))
    os.environ[_VARIABLE] = name


def _started_with() -> str:
    """Return the script or module on the command line, or nothing if there is none."""
    spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    if spec and spec.name != "__main__":
        return str(spec.name).removesuffix(".__main__")
    first = str(sys.argv[0]) if sys.argv else ""
    # While its package is imported, a module is only in the original arguments, perhaps as -mNAME.
    if first == "-m":
        module = sys.orig_argv[-len(sys.argv):][0]
        return module.partition("m")[2] if module.startswith("-") else module
    return "" if first in ("-c", "-") else first


def find_name() -> None:
    # A program that embeds Python has no such arguments, and keeps its own name.
    if not sys.orig_argv:
        return
    is_worker = any("from multiprocessing." in each for each in sys.orig_argv)
    if name := is_worker and os.environ.get(_VARIABLE) or _started_with():
        set_name(name)

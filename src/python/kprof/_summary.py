"""A short report in place of a tree whose thousands of paths would scroll the answer away."""

from __future__ import annotations

import os
import re
import sys

from . import _native, _processes, _profilers

_MOST_PATHS, _MOST_FUNCTIONS = 200, 25
# Under a mode of `kprof run`, the command prints the report.
_CHOICE = re.compile("KPROF_(OUTPUT|VIEW|METRIC)$|_KPROF_RUN", re.IGNORECASE)


def print_if_tree_is_long() -> None:
    """Do nothing if the user has said what to report, or where."""
    names = [*os.environ, *(f"KPROF_{name}" for name in _processes.options_set())]
    if any(map(_CHOICE.match, names)):
        return
    profile = _profilers.profiler.snapshot()
    paths = sum(1 for _ in profile)
    if paths <= _MOST_PATHS:
        return
    title, table, *rest = profile.render("flat").rstrip("\n").split("\n\n")
    rows = table.split("\n")
    shown = rows[:1 + _MOST_FUNCTIONS]
    more = f"and {len(rows) - len(shown)} more in `--view flat`; " if shown != rows else ""
    shown.append(f"  {more}`--view tree` shows all {paths} paths, and `-o p.json` saves them")
    text = "\n\n".join([title, "\n".join(shown), *rest]) + "\n"
    try:
        for stream in (sys.stdout, sys.stderr):
            if stream:
                stream.flush()
        with open(2, "w", encoding="utf-8", closefd=False) as stderr:
            stderr.write(text)
    except (OSError, ValueError):
        return
    _native.set_option("output", b"none")

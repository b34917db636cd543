"""Makes every Python function a scope."""

from __future__ import annotations

import atexit
import os
import re
import site
import sys
import threading
from fnmatch import fnmatchcase
from types import CodeType
from typing import Any

from . import _cost, _native, _processes, _summary

_OWN_FILES = os.path.dirname(__file__) + os.sep
# Tracebacks leave out these frames too. They would put six levels around every import.
_MACHINERY = re.compile(r"<frozen (importlib\._bootstrap|zipimport|runpy)|.*/runpy\.py$")
# The library reads a function's name as a signature in C++, where these have a meaning.
_NOT_IN_NAMES = re.compile(r"<locals>\.|[ *&()<>\[\]]")
_LONGEST_NAME_BYTES = 240
# Importing a large library takes more paths than a tree can hold, before the program has begun.
_LIBRARIES = ("<frozen ", *(folder + os.sep for folder in (
    os.path.dirname(os.__file__), site.getusersitepackages(), *site.getsitepackages())))


def _empty() -> None:
    pass


def _call_empty(batch: range) -> None:
    for _ in batch:
        _empty()


class _Namer:
    def __init__(self, include: list[str], exclude: list[str]) -> None:
        self._include, self._exclude = include, exclude
        self._first_lines: dict[tuple[str, str], int] = {}

    def __call__(self, code: CodeType) -> tuple[tuple[str, str, int, bool], bool] | bool | None:
        """Return its place and whether it is a leaf, False to only follow it, or None."""
        if code is _empty.__code__:
            return False
        file, line = code.co_filename, code.co_firstlineno
        if file.startswith(_OWN_FILES):
            return None
        name = _NOT_IN_NAMES.sub("", getattr(code, "co_qualname", code.co_name))
        name = name.encode(errors="replace")[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
        name = "<module>" if code.co_name == "<module>" else name

        def matches(patterns: list[str]) -> bool:
            return any(fnmatchcase(text, pattern) for pattern in patterns
                       for text in (name, code.co_name, file, os.path.basename(file)))

        is_wanted = matches(self._include) if self._include else not _MACHINERY.match(file)
        if not is_wanted or matches(self._exclude):
            return None
        is_anonymous = code.co_name.startswith("<") and name != "<module>"
        if is_anonymous or self._first_lines.setdefault((file, name), line) != line:
            name = f"{_NOT_IN_NAMES.sub('', name)}@{line}"
        is_import = name == "<module>" and sys._getframe(1).f_globals.get("__name__") != "__main__"
        is_leaf = is_import and not self._include and file.startswith(_LIBRARIES)
        return (name, file, line, True), is_leaf


def _monitor(monitoring: Any) -> None:
    # The profiler's own number is left to cProfile, which the program may use.
    tool = next(tool for tool in (4, 3, 5, 2, 1, 0) if monitoring.get_tool(tool) is None)
    monitoring.use_tool_id(tool, "kprof")
    events = monitoring.events
    callbacks = {events.PY_START: _native.on_start, events.PY_RESUME: _native.on_start,
                 events.PY_THROW: _native.on_throw, events.PY_RETURN: _native.on_return,
                 events.PY_YIELD: _native.on_yield, events.PY_UNWIND: _native.on_unwind}
    for event, callback in callbacks.items():
        monitoring.register_callback(tool, event, callback)
    monitoring.set_events(tool, sum(callbacks))


def start(include: list[str], exclude: list[str]) -> None:
    """Trace this thread, later threads and the workers of multiprocessing, until exit."""
    _processes.pass_on_tracer(include, exclude)
    atexit.register(_summary.print_if_tree_is_long)
    atexit.register(_native.stop_tracer)
    untraced_ns = _cost.of_one(_call_empty)
    monitoring = getattr(sys, "monitoring", None)
    _native.start_tracer(_Namer(include, exclude), monitoring and monitoring.DISABLE)
    if monitoring:
        _monitor(monitoring)
    else:
        threading.setprofile(_native.trace_thread)
        _native.trace_thread()
    _native.set_binding_cost(max(_cost.of_one(_call_empty) - untraced_ns, _cost.scope_ns))

"""Reports from processes that would end without one: workers, and programs stopped by Ctrl-C."""

from __future__ import annotations

import atexit
import os
import sys

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Heritage:
    """What a worker takes over from its parent. Unpickling it sets up a worker that is no fork."""

    def __init__(self) -> None:
        self.options: dict[str, bytes] = {}
        self.patterns: tuple[list[str], list[str]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _inherit, (self.options, self.patterns)


_heritage = _Heritage()
# Python loads this as it starts, and the module `signal` calls it.
_signal: Any = __import__("_signal")
_set_handler = _signal.signal


def _pass_on() -> None:
    from multiprocessing import current_process

    # Each new Process gets a copy of this dictionary, which is how the key for connections travels.
    current_process()._config["kprof"] = _heritage  # type: ignore[attr-defined]


def pass_on_option(name: str, value: bytes) -> None:
    _heritage.options[name.strip().lower()] = value
    _pass_on()


def options_set() -> list[str]:
    return list(_heritage.options)


def pass_on_tracer(include: list[str], exclude: list[str]) -> None:
    _heritage.patterns = include, exclude
    _pass_on()


def _inherit(options: dict[str, bytes], patterns: tuple[list[str], list[str]] | None) -> _Heritage:
    for name, value in options.items():
        _native.set_option(name, value)
    _heritage.options.update(options)
    if patterns and not _heritage.patterns:
        from . import _tracer

        _tracer.start(*patterns)
    return _heritage


def _watch_for_termination() -> None:
    """Setting the option also puts the library in front of the program's handlers."""
    _native.set_option("report_on_term", _heritage.options.get("report_on_term", b"on"))


def _set_handler_in_worker(number: int, handler: object, /) -> object:
    """The library would see the new handler by itself, but a pool may be terminated before that."""
    previous = _set_handler(number, handler)
    _watch_for_termination()
    return previous


def _become_worker(_: object = None) -> None:
    _native.become_worker()
    # A forked worker ends with this call, which would skip the report.
    os._exit = _native.exit_worker
    _signal.signal = _set_handler_in_worker
    _watch_for_termination()


def _with_pid(destination: str) -> str:
    name = destination.strip()
    is_stream = name.lower() in ("", "-", "none", "stderr", "stdout")
    if is_stream or "%p" in name or os.path.exists(name) and not os.path.isfile(name):
        return name
    return ".%p".join(os.path.splitext(name))


def _keep_files_apart() -> None:
    """If the parent has not loaded kprof, each worker would begin a run and replace the file."""
    if "KPROF_OUTPUT" in os.environ and "_KPROF_CLAIMS" not in os.environ:
        os.environ["KPROF_OUTPUT"] = ",".join(map(_with_pid, os.environ["KPROF_OUTPUT"].split(",")))


def _watch_for_start() -> None:
    """Only a worker goes on to run what is registered here."""
    util = sys.modules.get("multiprocessing.util")
    if hasattr(util, "register_after_fork"):
        util.register_after_fork(_heritage, _become_worker)  # type: ignore[union-attr]


def _report_if_interrupted() -> None:
    """After an unhandled KeyboardInterrupt, Python ends by SIGINT and runs no exit handler of C."""
    if getattr(sys, "last_type", None) is KeyboardInterrupt and not hasattr(sys, "ps1"):
        profile = _native.snapshot()
        steps = profile.steps()
        if profile.first() or steps and steps.first():
            _native.write(None)


def watch() -> None:
    atexit.register(_report_if_interrupted)
    os.register_at_fork(after_in_child=_watch_for_start)
    process = sys.modules.get("multiprocessing.process")
    if "--multiprocessing-fork" in sys.orig_argv or getattr(process, "_parent_process", None):
        _keep_files_apart()
        _become_worker()
    else:
        _watch_for_start()

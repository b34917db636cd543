"""The process's profiler, and private ones."""

from __future__ import annotations

from . import _decorators, _devices, _native
from ._errors import Misuse
from ._results import Node, Profile
from ._stopwatch import clock_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._decorators import Function, Scope
    from ._devices import Callbacks
    from ._stopwatch import TimeProvider


class LastCall:
    """The scope that ended last: its own name, and that call's seconds."""

    def __init__(self, name: str, last_time: float) -> None:
        self.name, self.last_time = name, last_time


class PrivateScope:
    """A scope of a private profiler."""

    def __init__(self, profiler: Profiler, name: str, is_async: bool) -> None:
        _native.named_profile(name)  # This checks the name.
        self._profiler, self._name, self._is_async = profiler, name, is_async

    def _callbacks(self) -> Callbacks | None:
        if self._is_async and _devices.is_set_up and not _devices.private_callbacks:
            raise RuntimeError("setup_cuda() cannot time the scopes of a private profiler")
        return _devices.private_callbacks if self._is_async else None

    def __enter__(self, so_far: bytes = b"") -> None:
        callbacks = self._callbacks()
        if callbacks or not self._is_async:
            self._profiler._begin(self, self._name, callbacks, so_far)

    def __exit__(self, *exception: object) -> None:
        self._profiler._end(self)

    def __call__(self, function: Function) -> Function:
        wrapper: Function = _decorators.decorate(self, function)
        return wrapper

    def _copy(self) -> PrivateScope:
        return PrivateScope(self._profiler, self._name, self._is_async)

    def _suspend(self, goes_on: bool) -> list[tuple[PrivateScope, bytes]]:
        owners = [call[0] for call in self._profiler._open]
        scopes = [self]
        if self in owners:
            scopes = [owner for owner in owners[owners.index(self):] if owner]
        return [(scope, self._profiler._end(scope, goes_on) or b"")
                for scope in reversed(scopes)][::-1]

    def _resume(self, scopes: list[tuple[PrivateScope, bytes]]) -> None:
        for scope, so_far in scopes:
            scope.__enter__(so_far)


class Profiler:
    """A tree of its own, for one thread or task at a time. It is not in the report at exit."""

    def __init__(self, time_provider: TimeProvider | None = None) -> None:
        self._clock = clock_of(time_provider)
        self._origin: float | None = None
        self._tree = _native.Tree()
        # Each open call's scope (None after start()), name, start, callback with its argument,
        # and earlier stretches.
        self._open: list[tuple[PrivateScope | None, str, int, Any, bytes]] = []
        self._last: LastCall | None = None

    def _now_ns(self) -> int:
        now = self._clock()
        if self._origin is None:
            self._origin = now
        return round(1e9 * (now - self._origin))

    def _begin(self, scope: PrivateScope | None, name: str, callbacks: Callbacks | None,
               so_far: bytes = b"") -> None:
        timer = callbacks and (callbacks[1], callbacks[0]())
        start = self._now_ns()
        self._tree.begin(name, start)
        self._open.append((scope, name, start, timer, so_far))

    def _end(self, scope: PrivateScope | None, goes_on: bool = False) -> bytes | None:
        """Return the call's stretches so far, or None if it is not open."""
        place = len(self._open) - 1
        while place >= 0 and self._open[place][0] is not scope:
            place -= 1
        if place < 0:
            return None
        (_, name, start, timer, so_far), *inner = self._open[place:]
        del self._open[place:]
        end = self._now_ns()
        # The library closes what is open inside, with a warning, but it goes by name.
        for call in inner:
            if call[1] == name:
                self._tree.end(name, end, call[4], False)
        try:
            if timer:
                end = start + round(1e9 * timer[0](timer[1]))
        finally:
            so_far = self._tree.end(name, end, so_far, goes_on)
        self._last = LastCall(name, (end - start) / 1e9)
        return so_far

    def profile(self, name: str) -> Scope:
        """Return a scope, for a `with` statement or as a decorator."""
        return PrivateScope(self, name, False)

    def profile_async(self, name: str) -> Scope:
        """The same, timed as the last setup call asks."""
        return PrivateScope(self, name, True)

    def start(self, name: str) -> None:
        """Begin a scope that stop() ends."""
        self._begin(None, name, None)

    def stop(self) -> None:
        """End the innermost scope that start() began."""
        if self._end(None) is None:
            raise Misuse("stop() without a start()")

    def reset(self) -> None:
        """Forget what was recorded. Open scopes go on."""
        self._last = None
        self._tree.reset(self._now_ns())

    def snapshot(self) -> Profile:
        """Return a copy of what was recorded, with the device times of all that has ended."""
        return Profile(self._tree.snapshot(self._now_ns()))

    @property
    def root_node(self) -> Profile:
        """A snapshot, whose `children` are the top-level nodes."""
        return self.snapshot()

    @property
    def last_node(self) -> LastCall | None:
        return self._last

    def get_node(self, query: str) -> Node:
        """Return the node at a path such as "main.solve" as it is now, or raise KeyError."""
        return self.snapshot().get_node(query)

    def to_string(self, time_format: str = "9.2f") -> str:
        """Return a line for each node, with its seconds and its path."""
        return self.snapshot().to_string(time_format)

    def _repr_html_(self) -> str:
        return self.snapshot()._repr_html_()


class _ProcessProfiler(Profiler):
    """The tree that all threads, tasks and C extensions share."""

    def __init__(self) -> None:
        pass

    def profile(self, name: str) -> Scope:
        return _native.named_profile(name)

    def profile_async(self, name: str) -> Scope:
        return _native.named_profile_async(name)

    def start(self, name: str) -> None:
        _native.start(name)

    def stop(self) -> None:
        _native.stop()

    def reset(self) -> None:
        _native.reset()

    def snapshot(self) -> Profile:
        if _devices.is_set_up:
            _native.flush()
        return Profile(_native.snapshot())

    @property
    def last_node(self) -> LastCall | None:
        name, ns = _native.last_call()
        return None if name is None else LastCall(name, ns / 1e9)


profiler: Profiler = _ProcessProfiler()

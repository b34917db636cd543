"""A hierarchical profiler: one tree from the training loop down to the C extension.

    import kprof as kp

    @kp.profile
    def step():
        with kp.named_profile("forward"):
            ...

The tree is printed at exit. kp.profiler.to_string() and kp.snapshot() give it at any time.
"""

from . import _cost, _native, _processes, _program
from ._decorators import pprofile, profile, profile_async
from ._devices import setup_async, setup_async_as_sync, setup_cuda, setup_torch
from ._library import get_include, get_library_dir, load, merge, set_option, snapshot, write
from ._native import (add_time, count, flush, gauge, mark, named_profile, named_profile_async,
                      reset, set_enabled, step, tag)
from ._profilers import Profiler, profiler
from ._results import Node, Profile
from ._stopwatch import Stopwatch

__version__: str = _native.version
__all__ = [
    "Node", "Profile", "Profiler", "Stopwatch", "add_time", "count", "flush", "gauge",
    "get_include", "get_library_dir", "load", "mark", "merge", "named_profile",
    "named_profile_async", "pprofile", "profile", "profile_async", "profiler", "reset",
    "set_enabled", "set_option", "setup_async", "setup_async_as_sync", "setup_cuda", "setup_torch",
    "snapshot", "step", "tag", "write",
]

_cost.measure_scopes()
_processes.watch()
_program.find_name()

"""The decorators, and the forms of named_profile() that the native module leaves to Python."""

from __future__ import annotations

import sys

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncGenerator, Callable, Generator
    from typing import Any, TypeVar, Union

    from ._profilers import PrivateScope, Profiler

    Function = TypeVar("Function", bound=Callable[..., Any])
    Scope = Union[_native.Scope, PrivateScope]

# Python makes static or class methods of these, but only if they are real functions.
_IMPLICITLY_WRAPPED = ("__new__", "__init_subclass__", "__class_getitem__")


class _Turns:
    """Times each stretch of a generator's call. The scopes that it has open rest while it does."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope._copy()
        self._resting: list[Any] = [(self._scope, b"")]

    def __enter__(self) -> None:
        self._scope._resume(self._resting)

    def __exit__(self, kind: object, *exception: object) -> None:
        # However a generator ends, resuming it raises.
        self._resting = self._scope._suspend(kind is None)


def _wrap_generator(scope: Scope, function: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        generator, turn = function(*args, **kwargs), _Turns(scope)
        resume, value = generator.send, None
        while True:
            try:
                with turn:
                    # In a list, so that no reference to a large item stays here during the yield.
                    item = [resume(value)]
            except StopIteration as stop:
                return stop.value
            finally:
                value = None
            try:
                resume, value = generator.send, (yield item.pop())
            except BaseException as exception:
                resume, value = generator.throw, exception

    return wrapper


def _first_step(generator: AsyncGenerator[Any, Any]) -> Any:
    """Start it unknown to the event loop, which would close it while its wrapper does."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, lambda generator: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _wrap_async_generator(scope: Scope, function: Callable[..., Any]) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        generator, turn = function(*args, **kwargs), _Turns(scope)
        step = _first_step(generator)
        while True:
            try:
                with turn:
                    item = [await step]
            except StopAsyncIteration:
                return
            try:
                step = generator.asend((yield item.pop()))
            except BaseException as exception:
                step = generator.athrow(exception)

    return wrapper


def _wrap_coroutine(scope: Scope, function: Callable[..., Any]) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        # A copy cannot be taken for another task's call.
        with scope._copy():
            return await function(*args, **kwargs)

    return wrapper


def _wrap_function(scope: Scope, function: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with scope._copy():
            return function(*args, **kwargs)

    if isinstance(scope, _native.Scope) and _name_of(function) not in _IMPLICITLY_WRAPPED:
        return _native.Profiled(scope, function, wrapper)
    return wrapper


def decorate(scope: Scope, function: Any) -> Any:
    import functools
    import inspect
    import types

    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(decorate(scope, function.__func__))
    if not callable(function):
        raise TypeError(f"expected a function to profile, not {type(function).__name__}; "
                        "named_profile() takes a name")
    wrap = (_wrap_coroutine if inspect.iscoroutinefunction(function)
            else _wrap_generator if inspect.isgeneratorfunction(function)
            else _wrap_async_generator if inspect.isasyncgenfunction(function)
            else _wrap_function)
    wrapper = wrap(scope, function)
    # These stay if the callable has no names of its own.
    wrapper.__name__ = wrapper.__qualname__ = _name_of(function)
    functools.update_wrapper(wrapper, function)
    flags = getattr(getattr(function, "__code__", None), "co_flags", 0)
    return types.coroutine(wrapper) if flags & inspect.CO_ITERABLE_COROUTINE else wrapper


def _name_of(function: Any) -> str:
    """A partial has the name of its function, and another object that of its class."""
    function = getattr(function, "__func__", function)
    while not hasattr(function, "__name__") and hasattr(function, "func"):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


def _scope_of(function: Any, is_async: bool) -> _native.Scope:
    import inspect

    name = _name_of(function)
    code = getattr(inspect.unwrap(getattr(function, "__func__", function)), "__code__", None)
    if not inspect.iscode(code):
        return _native.named_profile_async(name) if is_async else _native.named_profile(name)
    place = name, code.co_filename, code.co_firstlineno, False
    return _native.function_scope(place, code, is_async)


def _checked(profiler: Profiler | None) -> Profiler:
    from . import _profilers

    if profiler is not None and not isinstance(profiler, _profilers.Profiler):
        raise TypeError(f"expected a Profiler, not {type(profiler).__name__}")
    return profiler or _profilers.profiler


def profile(func: Function) -> Function:
    """Make each call of a function a scope with the function's name."""
    wrapper: Function = decorate(_scope_of(func, False), func)
    return wrapper


def profile_async(func: Function) -> Function:
    """The same, timed as the last setup call asks. Before one, it records nothing."""
    wrapper: Function = decorate(_scope_of(func, True), func)
    return wrapper


def pprofile(profiler_to_use: Profiler | None = None) -> Callable[[Function], Function]:
    """Return a decorator like profile(), which records in this profiler."""
    profiler = _checked(profiler_to_use)
    if profiler is _checked(None):
        return profile
    return lambda func: profiler.profile(_name_of(func))(func)


def named_profile(name: str, profiler_to_use: Profiler | None = None) -> Scope:
    return _checked(profiler_to_use).profile(name)


def named_profile_async(name: str, profiler_to_use: Profiler | None = None) -> Scope:
    return _checked(profiler_to_use).profile_async(name)

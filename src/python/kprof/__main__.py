"""python -m kprof: runs a script or a module with every Python function as a scope."""

from __future__ import annotations

import argparse
import builtins
import io
import os
import runpy
import sys
import types
from importlib.machinery import SourceFileLoader

from . import _native, _program, _tracer


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m kprof", usage="%(prog)s [OPTION...] (SCRIPT | -m MODULE) [ARGUMENT...]",
        description="Run a Python program with every function as a scope, in all its threads.",
        epilog="A pattern may have * and ?. It is held against a function's name, with and without "
               "its class, and against its file, with and without the folder.",
        allow_abbrev=False)
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module")
    parser.add_argument("-o", "--output", "--outfile", metavar="FILE",
                        help="write the profile there, as .json, .csv or text, and not to stderr")
    parser.add_argument("--view", help="the text view, such as tree, flat or threads")
    for option, meaning in (("--include", "record only"), ("--exclude", "leave out")):
        parser.add_argument(option, metavar="PATTERN,...", action="extend", default=[],
                            type=lambda text: [each.strip() for each in text.split(",")],
                            help=f"{meaning} the functions that match")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command:
        parser.error("name a script, or a module after -m")
    if not options.is_module and not os.path.exists(options.command[0]):
        parser.error(f"there is no file {options.command[0]!r}")
    if options.output is not None and not options.output.strip():
        parser.error("the file after -o has no name")
    # As variables, these replace the user's own, and reach the programs that this one starts.
    for name in ("output", "view"):
        if getattr(options, name) is not None:
            os.environ[f"KPROF_{name.upper()}"] = getattr(options, name)
    try:
        if options.view is not None:
            _native.Tree().snapshot(0).render(options.view)
    except ValueError as error:
        parser.error(str(error))
    return options


def _run(options: argparse.Namespace) -> None:
    """Run the program as Python itself would, in a __main__ that pickle and workers can find."""
    target = options.command[0]
    sys.argv[:] = options.command
    _program.set_name(target)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    path = os.path.abspath(target)
    is_archive = not options.is_module and (os.path.isdir(path) or path.endswith((".zip", ".pyz")))
    if not options.is_module:
        has_own_folder = not getattr(sys.flags, "safe_path", sys.flags.isolated)
        folder = path if is_archive else os.path.dirname(os.path.realpath(path))
        sys.path[:has_own_folder] = [folder] * (has_own_folder or is_archive)
    if options.is_module or is_archive:
        run_module = runpy._run_module_as_main  # type: ignore[attr-defined]
        _tracer.start(options.include, options.exclude)
        run_module(target if options.is_module else "__main__", options.is_module)
        return
    with io.open_code(path) as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    _tracer.start(options.include, options.exclude)
    exec(code, vars(main))


def _hide_own_frames(traceback: types.TracebackType | None) -> None:
    """Have the exception that ends the program shown as it would be without kprof."""
    while traceback and traceback.tb_frame.f_globals is globals():
        traceback = traceback.tb_next
    hook = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, _: object) -> None:
        sys.excepthook = hook
        hook(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = show


if __name__ == "__main__":
    # The program's own __main__ takes this module's place, and its globals must outlive that.
    _this_module = sys.modules[__name__]
    try:
        _run(_parse())
    except BaseException as error:
        if not isinstance(error, SystemExit):
            _hide_own_frames(error.__traceback__)
        raise
    finally:
        _native.untrace_thread()

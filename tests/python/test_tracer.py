"""python -m kprof."""
import collections
import json
import os
import pstats
import sys
import textwrap
import unittest

from support import Programs, nodes_of

CALLS = """
    import asyncio, contextlib

    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    def deep(n):
        return n and deep(n - 1)

    def fail():
        raise KeyError

    def numbers():
        try:
            yield from (fib(i) for i in range(4))
        except KeyError:
            yield

    async def nap():
        await asyncio.sleep(0)

    async def both():
        await asyncio.gather(nap(), nap())

    class A:
        def __init__(self): pass

    class B:
        def __init__(self): pass

    fib(12), deep(600), list(numbers()), A(), B(), B()
    sorted("abc", key=lambda x: x)
    sorted("ab", key=lambda x: x)
    thrown = numbers()
    next(thrown), thrown.throw(KeyError()), list(thrown)
    with contextlib.suppress(KeyError):
        fail()
    asyncio.run(both())
"""


class Tracer(Programs):
    def trace(self, source, *options, **keywords):
        return self.python("-m", "kprof", "-o", "p.json", *options, self.save(source), **keywords)

    def test_call_counts_are_cprofiles(self):
        self.python("-m", "cProfile", "-o", "stats", self.save(CALLS))
        theirs = {line: calls for (file, line, _), (_, calls, *_)
                  in pstats.Stats(str(self.folder / "stats")).stats.items()
                  if file.endswith("program.py")}
        self.trace(CALLS, "--include", "program.py")
        ours, lines = collections.Counter(), {}
        for node in nodes_of(self.folder / "p.json").values():
            ours[lines.setdefault(node["name"], node.get("line"))] += node["count"]
        self.assertEqual(ours, theirs)
        self.assertGreater(len(ours), 12)
        self.assertEqual(json.loads((self.folder / "p.json").read_text())["diagnostics"], [])

    def test_a_long_tree_gives_way_to_the_busiest_functions(self):
        def report(functions, *options, before=""):
            source = before + "".join(f"def f{i}(): pass\nf{i}()\n" for i in range(functions))
            source += "def slow(): __import__('time').sleep(0.02)\nslow()"
            return self.python("-m", "kprof", *options, self.save(source)).stderr

        short = report(300)
        self.assertRegex(short, r"\nslow +1 ")
        self.assertIn("and 277 more in `--view flat`; `--view tree` shows all 302 paths", short)
        self.assertLess(short.count("\n"), 45)
        for whole in (report(100), report(300, "--view", "tree"),
                      report(300, before="import kprof\nkprof.set_option('view', 'tree')\n")):
            self.assertEqual((whole.count(" f99 "), whole.count("--view")), (1, 0))

    def test_all_threads_and_workers(self):
        self.trace("""
            import multiprocessing, threading

            def work(x=0):
                pass

            if __name__ == "__main__":
                for method in ("fork", "spawn"):
                    with multiprocessing.get_context(method).Pool(1) as pool:
                        pool.map(work, range(5))
                threading.Thread(target=work).start()
                threading.Timer(0.05, work).start()
        """, "--include", "work")
        self.assertEqual(self.saved_counts(), {"work": 12})

    def test_the_children_of_what_is_excluded_move_up(self):
        self.trace("""
            def leaf(): pass
            def helper_a(): leaf()
            def helper_b(): leaf()
            def main(): helper_a(), helper_b()
            main()
        """, "--exclude", "absent, helper_*", "--exclude", "main")
        self.assertEqual(self.saved_counts(), {"<module>": 1, "<module>/leaf": 2})

    def test_only_the_import_of_an_installed_library_is_a_leaf(self):
        self.save("def prepare(): pass\nprepare()", "own.py")
        self.trace("import own, fractions; fractions.Fraction(1)")
        paths = self.saved_counts()
        self.assertEqual(paths["<module> in program.py/<module> in own.py/prepare"], 1)
        self.assertEqual([count for path, count in paths.items() if "fractions.py" in path], [1])
        self.assertTrue(any(path.endswith("__new__") for path in paths))
        self.python("-m", "kprof", "-o", "p.json", "-m", "calendar", "2000")
        self.assertTrue(any(path.endswith("/main") for path in self.saved_counts()))

    def test_the_programs_own_scopes(self):
        done = self.trace("""
            import asyncio, contextlib, kprof as kp

            def leaf(): pass

            @kp.profile
            def decorated():
                with kp.named_profile("block"):
                    leaf()

            @contextlib.contextmanager
            def wrapped():
                with kp.named_profile("wrapped block"):
                    yield

            async def client(name):
                with kp.named_profile(name):
                    await asyncio.sleep(0)
                    leaf()

            async def serve():
                await asyncio.gather(client("a"), client("b"))

            decorated()
            with wrapped():
                leaf()
            asyncio.run(serve())
            leaf()
        """, "--include", "leaf,decorated,wrapped")
        self.assertEqual({path: count for path, count in self.saved_counts().items()
                          if path.endswith("leaf")},
                         dict.fromkeys(("decorated/block/leaf", "wrapped block/leaf", "a/leaf",
                                        "b/leaf", "leaf"), 1))
        self.assertEqual(done.stderr, "")

    def own_scopes(self, source):
        """The calls, total and longest call of each path to a name in capitals that has any."""
        launch = ("import kprof, extension, runpy; extension.spend(0); "
                  "runpy.run_module('kprof', run_name='__main__', alter_sys=True)")
        self.save("from extension import spend\nimport asyncio, contextlib, kprof as kp\n"
                  + textwrap.dedent(source))
        done = self.python("-c", launch, "-o", "p.json", "--include", "program.py", "--exclude",
                           "<module>", "program.py", PYTHONPATH=os.pathsep.join(sys.path))
        self.assertEqual(done.stderr, "")
        nodes = nodes_of(self.folder / "p.json")
        self.assertEqual([path for path, node in nodes.items() if node.get("open")], [])
        return {path: (node["count"], node["total_ns"], node["max_ns"])
                for path, node in nodes.items()
                if node["name"].isupper() and (node["count"] or node["total_ns"])}

    def test_a_scope_that_outlasts_its_function_is_one_call_where_it_ends(self):
        self.assertEqual(self.own_scopes("""
            def begin():
                kp.profiler.start("PAIR")
                spend(1)

            def end():
                kp.profiler.stop()

            @contextlib.contextmanager
            def managed():
                with kp.named_profile("MANAGED"):
                    yield

            def rows():
                with kp.named_profile("ALL"):
                    yield from range(3)

            def each_row():
                for _ in range(3):
                    with kp.named_profile("EACH"):
                        yield

            @kp.profile
            def LOAD():
                with kp.named_profile("FILE"):
                    for _ in range(3):
                        spend(2)
                        yield

            def main():
                for ns in 10, 20:
                    begin(), spend(ns), end()
                    with managed():
                        spend(ns)
                for generator in rows, each_row, LOAD:
                    for _ in generator():
                        spend(100)

            main()
        """), {"main/begin/PAIR": (0, 2, None), "main/PAIR": (2, 30, 21),
               "main/MANAGED": (2, 30, 20), "main/ALL": (1, 300, 300), "main/EACH": (3, 300, 100),
               "main/LOAD": (1, 6, 6), "main/LOAD/FILE": (1, 6, 6)})
        self.assertEqual(self.saved_counts()["main/rows"], 1)
        self.assertEqual(self.saved_counts()["main/ALL/rows"], 3)

    def test_a_scope_of_a_coroutine_is_one_call(self):
        self.assertEqual(self.own_scopes("""
            async def work(ns):
                for _ in range(3):
                    spend(ns)
                    await asyncio.sleep(0)

            @kp.profile
            async def DECORATED():
                await work(1)

            async def block(ns):
                with kp.named_profile("BLOCK"):
                    await work(ns)

            async def begin(name):
                kp.profiler.start(name)
                await asyncio.sleep(0)

            @contextlib.asynccontextmanager
            async def managed():
                with kp.named_profile("MANAGED"):
                    yield

            async def rows():
                with kp.named_profile("LEFT"):
                    yield

            async def main():
                await asyncio.gather(DECORATED(), block(10), block(20), begin("UNSTOPPED"))
                await begin("PAIR")
                await work(2)
                kp.profiler.stop()
                async with managed():
                    await work(3)
                await anext(generator := rows())
                spend(4)
                await asyncio.ensure_future(generator.aclose())
                spend(100)

            asyncio.run(main())
        """), {"DECORATED": (1, 3, 3), "block/BLOCK": (2, 90, 60), "begin/UNSTOPPED": (1, 0, 0),
               "main/PAIR": (1, 6, 6), "main/MANAGED": (1, 9, 9), "main/LEFT": (1, 4, 4)})
        self.assertEqual(self.saved_counts()["block/BLOCK/work"], 8)

    def test_the_program_runs_as_it_does_alone(self):
        name = self.save("""
            import os, sys
            print(__name__, __file__, sys.argv, sys.path[0], sys.modules["__main__"].os is os)
            sys.exit(5)
        """)
        for command in ([name, "-o", "--", "-m"], ["-m", "program", "-h"]):
            traced = self.python("-m", "kprof", "--view", "flat", *command, status=5)
            self.assertEqual(traced.stdout, self.python(*command, status=5).stdout)
            self.assertRegex(traced.stderr, r"\n<module>[ *]+1 ")

    def test_an_exception_is_shown_and_the_profile_saved(self):
        done = self.trace("1 / 0", status=1, KPROF_OUTPUT="other.json")
        self.assertIn("ZeroDivisionError", done.stderr)
        self.assertEqual(self.saved_counts("*.json"), {"<module>": 1})

    def test_a_traceback_is_the_programs_own(self):
        hooked = "import sys; sys.excepthook = lambda *e: sys.exit(e[2].tb_frame.f_code.co_name)\n"
        for source, status, *command in (("def f(): 1 / 0\nf()", 1, "program.py"),
                                         ("raise KeyboardInterrupt", -2, "program.py"),
                                         (hooked + "1 / 0", 1, "program.py"),
                                         ("1 / 0", 1, "-m", "program")):
            self.save(source)
            traced = self.python("-m", "kprof", "-o", "p.json", *command, status=status)
            self.assertEqual(traced.stderr, self.python(*command, status=status).stderr)

    def test_a_wrong_command_line_names_the_cause(self):
        for cause, *arguments in (("name a script",), ("absent.py", "absent.py"),
                                  ("no view 'x'", "--view", "x", self.save(""))):
            self.assertIn(cause, self.python("-m", "kprof", *arguments, status=2).stderr)


if __name__ == "__main__":
    unittest.main()

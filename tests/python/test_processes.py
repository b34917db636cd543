"""Whole processes: the import, the report at exit, shutdown, and workers."""
import json
import signal
import sys
import unittest

from support import Programs

POOL = """
    import multiprocessing, sys, time
    {at_top}

    def task(x):
        import kprof as kp
        with kp.named_profile("task"):
            return x

    def stuck(started):
        task(0)
        started.set()
        time.sleep(100)

    if __name__ == "__main__":
        {in_main}
        context = multiprocessing.get_context(sys.argv[1])
        with context.Pool(2) as pool:
            pool.map(task, range(20), 1)
        started = context.Event()
        killed = context.Process(target=stuck, args=(started,))
        ended = context.Process(target=task, args=(0,))
        killed.start()
        ended.start()
        started.wait()
        killed.terminate()
        killed.join()
        ended.join()
        assert (killed.exitcode, ended.exitcode) == (-15, 0)
"""


class Endings(Programs):
    def test_the_import_is_light_and_prints_nothing(self):
        done = self.program("""
            import os, sys
            before = set(sys.modules)
            import kprof
            print(*{name.split(".")[0] for name in set(sys.modules) - before} - before)
            assert len(os.listdir("/proc/self/task")) == 1
        """)
        self.assertLessEqual(set(done.stdout.split()),
                             {"__future__", "atexit", "errno", "kprof", "time"})
        self.assertEqual(done.stderr, "")

    def test_the_tree_prints_once_however_the_program_ends(self):
        for ending, status in (("pass", 0), ("raise SystemExit(3)", 3), ("1 / 0", 1),
                               ("raise KeyboardInterrupt", -signal.SIGINT)):
            done = self.program(f"""
                import kprof as kp
                with kp.named_profile("outer"), kp.named_profile("inner"):
                    {ending}
            """, status=status)
            self.assertRegex(done.stderr, r"\nouter[ *]+1 .*\n.* inner[ *]+1 ")
            self.assertEqual(done.stderr.count("\nouter"), 1)

    def test_the_heading_names_the_script_or_module(self):
        source = "import kprof\nkprof.add_time('a', 1)"
        (self.folder / "tool").mkdir()
        for file in "train.py", "tool/__init__.py", "tool/__main__.py":
            self.save(source, file)
        for name, *command in (("train.py", "train.py", "-m", "x"), ("train", "-m", "train"),
                               ("tool", "-Bmtool", "x"), ("tool/", "tool/"),
                               ("train.py", "-m", "kprof", "train.py"),
                               ("train", "-m", "kprof", "-m", "train"),
                               (sys.executable, "-c", source)):
            self.assertEqual(self.python(*command).stderr.split(", ")[0], f"kprof: {name}")

    def test_workers_have_their_parents_name(self):
        self.save("""
            import kprof, multiprocessing
            if __name__ == "__main__":
                for method in multiprocessing.get_all_start_methods():
                    context = multiprocessing.get_context(method)
                    worker = context.Process(target=kprof.add_time, args=("a", 1))
                    worker.start()
                    worker.join()
        """)
        self.python("-m", "program", KPROF_OUTPUT="p.json")
        self.assertEqual([json.loads(file.read_text())["program"]
                          for file in self.folder.glob("p*.json")], ["program"] * 3)

    def test_the_main_process_keeps_its_sigterm(self):
        done = self.program("""
            import kprof as kp, multiprocessing.util, os
            with kp.named_profile("a"):
                os.kill(os.getpid(), 15)
        """, status=-signal.SIGTERM)
        self.assertEqual(done.stderr, "")

    def test_options_and_writing(self):
        done = self.program("""
            import kprof as kp, pathlib
            kp.set_option("view", "paths")
            kp.set_option("precision", 1)
            kp.set_option("output", pathlib.Path("last.json"))
            kp.add_time("a", 2)
            kp.write(pathlib.Path("p.json"))
            print("first")
            kp.write("stdout")
            kp.add_time("a", 2)
        """)
        self.assertEqual(done.stdout.split(), ["first", "2.0", "a"])
        self.assertEqual((self.saved_counts(), self.saved_counts("last.json")),
                         ({"a": 1}, {"a": 2}))

    def test_shutdown_with_work_going_on(self):
        self.program("""
            import asyncio, atexit, threading, kprof as kp
            kp.setup_async(int, float)

            @kp.profile
            def spin():
                while True:
                    with kp.named_profile_async("turn"):
                        kp.snapshot()

            @kp.profile
            def held():
                with kp.step("held"), kp.named_profile("inside"):
                    yield

            class Late:
                def __del__(self, scope=kp.named_profile):
                    with scope("late"):
                        pass

            async def pending():
                with kp.named_profile("pending"):
                    await asyncio.Event().wait()

            loop = asyncio.new_event_loop()
            task = loop.create_task(pending())
            loop.run_until_complete(asyncio.sleep(0))
            threading.Thread(target=spin, daemon=True).start()
            generator, late, node = held(), Late(), next(iter(kp.snapshot()))
            next(generator)
            atexit.register(kp.profile(dir))
            kp.profiler.start("never stopped")
        """, KPROF_OUTPUT="p.json")
        self.assertEqual(self.saved_counts()["never stopped/dir"], 1)

    def test_endless_recursion_is_an_exception(self):
        self.program("""
            import sys, kprof as kp
            sys.setrecursionlimit(10**8)
            fall = kp.profile(lambda: fall())
            try:
                fall()
            except RecursionError:
                sys.exit(7)
        """, status=7)


class Workers(Programs):
    def check(self, method, at_top="", in_main="", **variables):
        done = self.program(POOL.format(at_top=at_top, in_main=in_main), method, **variables)
        self.assertEqual(self.saved_counts(), {"task": 22})
        self.assertEqual((list(self.folder.glob(".*")), done.stderr), ([], ""))

    def test_fork(self):
        self.check("fork", at_top="import kprof", KPROF_OUTPUT="p.json")

    def test_fork_with_the_first_import_in_the_worker(self):
        self.check("fork", KPROF_OUTPUT="p.json")

    def test_spawn(self):
        self.check("spawn", at_top="import kprof", KPROF_OUTPUT="p.json")

    def test_spawn_with_an_option_from_the_parent(self):
        self.check("spawn", in_main="import kprof; kprof.set_option('output', 'p.json')")

    def test_forkserver(self):
        self.check("forkserver", at_top="import kprof", KPROF_OUTPUT="p.json")

    def test_a_worker_that_has_just_set_a_handler(self):
        self.program("""
            import multiprocessing, os, signal, time, kprof as kp

            def work():
                kp.add_time("task", 1)
                time.sleep(0.1)
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                os.kill(os.getpid(), signal.SIGTERM)

            worker = multiprocessing.get_context("fork").Process(target=work)
            worker.start()
            worker.join()
            assert worker.exitcode == -signal.SIGTERM
        """, KPROF_OUTPUT="p.json")
        self.assertEqual(self.saved_counts(), {"task": 1})

    def test_an_executor_inside_a_scope(self):
        self.program("""
            import multiprocessing, kprof as kp
            from concurrent.futures import ProcessPoolExecutor

            @kp.profile
            def task(x):
                return x

            task(0)
            context = multiprocessing.get_context("fork")
            with kp.named_profile("main"), ProcessPoolExecutor(2, context) as pool:
                list(pool.map(task, range(10)))
        """, KPROF_OUTPUT="p.json")
        self.assertEqual(self.saved_counts(), {"task": 1, "main": 1, "main/task": 10})


if __name__ == "__main__":
    unittest.main()

"""The async forms: by callbacks, and on the double of CUDA."""
import asyncio
import os
import pathlib
import signal
import tempfile
import unittest

import kprof as kp
from support import HERE, InProcess, Programs, counts, nodes_of


@kp.profile_async
def launch():
    with kp.named_profile("plain"):
        pass


@kp.profile_async
def rows():
    yield
    yield


def time_as(*seconds):
    times = iter(seconds)
    kp.setup_async(lambda: next(times), lambda started: started)


def devices_in(file):
    """For each device scope: its calls, the timed, pending and dropped ones, and their seconds."""
    return {path: (node["count"], device["count"], device["pending"], device["dropped"],
                   round((device["total_ns"] or 0) / 1e9))
            for path, node in nodes_of(file).items() if (device := node.get("device"))}


def on_device():
    with tempfile.TemporaryDirectory() as folder:
        kp.flush()
        kp.write(file := pathlib.Path(folder, "p.json"))
        return devices_in(file)


class Callbacks(InProcess):
    def test_the_second_callback_gives_the_time(self):
        times = iter((5, 2, 1))
        kp.setup_async(lambda: next(times), lambda started: started)
        with kp.named_profile_async("step"):
            launch()
            launch()
        node = kp.profiler.get_node("step.launch")
        self.assertEqual((node.count, node.total_time, node.last_time, node.parent.total_time,
                          node.parent.self_time), (2, 3, 1, 5, 2))
        self.assertEqual(kp.profiler.to_string(".0f").splitlines()[:2], ["5 step", "3 step.launch"])

    def test_a_generator_is_one_call(self):
        time_as(1, 10, 2, 20, 3, 30)
        first, second = rows(), rows()
        next(first), next(second), next(first), next(second)
        self.assertEqual(on_device(), {"rows": (0, 0, 2, 0, 0)})
        list(first), second.close()
        node = kp.profiler.get_node("rows")
        self.assertEqual((node.count, node.total_time, node.mean_time, node.min_time,
                          node.max_time), (2, 66, 33, 6, 60))
        self.assertEqual(on_device(), {"rows": (2, 2, 0, 0, 66)})

    def test_a_generator_has_its_device_time_where_it_is_resumed(self):
        time_as(1, 2, 4)
        batches = rows()
        for name in "aba":
            with kp.named_profile(name):
                next(batches, None)
        self.assertEqual(on_device(), {"a/rows": (1, 1, 0, 0, 5), "b/rows": (0, 1, 0, 0, 2)})

    def test_a_reset_forgets_earlier_resumptions(self):
        time_as(100, 1, 2)
        next(batches := rows())
        kp.reset()
        list(batches)
        self.assertEqual(on_device(), {"rows": (1, 1, 0, 0, 3)})

    def test_a_generator_that_ends_unrecorded_keeps_its_device_time(self):
        time_as(1)
        next(batches := rows())
        kp.set_enabled(False)
        list(batches)
        kp.set_enabled(True)
        self.assertEqual(on_device(), {"rows": (0, 1, 0, 0, 1)})

    def test_an_async_generator_and_its_open_scope_are_one_call_each(self):
        @kp.profile_async
        async def stream():
            with kp.named_profile_async("open"):
                yield
                await asyncio.sleep(0)
                yield

        async def consume():
            return [row async for row in stream()]

        time_as(*[2, 1] * 3)
        asyncio.run(consume())
        self.assertEqual(on_device(), {"stream": (1, 1, 0, 0, 6), "stream/open": (1, 1, 0, 0, 3)})
        self.assertEqual(kp.profiler.get_node("stream").self_time, 3)

    def test_sampling_passes_over_no_more_calls_once_one_has_paused(self):
        @kp.named_profile_async("sampled")
        def some(count):
            yield from range(count)

        kp.setup_async(lambda: 1, lambda started: started)
        self.addCleanup(kp.set_option, "async_sample", "1")
        kp.set_option("async_sample", "8")
        for count in [0] * 200 + [2]:
            list(some(count))
        earlier = on_device()["sampled"]
        for _ in range(10):
            list(some(2))
        self.assertLess(earlier[1], 200)
        self.assertEqual([now - then for now, then in zip(on_device()["sampled"], earlier)],
                         [10, 10, 0, 0, 30])

    def test_a_generator_with_an_untimed_resumption_has_no_device_time(self):
        time_as(1, -1)
        self.assertRaises(ValueError, list, rows())
        self.assertEqual(on_device(), {"rows": (1, 0, 0, 1, 0)})

    def test_a_generator_follows_the_mode(self):
        kp.setup_async(self.fail, self.fail)
        self.addCleanup(kp.set_option, "async", "deferred")
        for mode, expected in ("off", {}), ("host", {"<lambda>": 1}):
            kp.set_option("async", mode)
            list(kp.profile_async(lambda: (yield))())
            self.assertEqual(counts(), expected)

    def test_a_private_profiler(self):
        kp.setup_async(lambda: 4, lambda started: started)
        profiler = kp.Profiler()
        with kp.named_profile_async("a", profiler):
            pass
        self.assertEqual(profiler.get_node("a").total_time, 4)

    def test_as_sync(self):
        kp.setup_async_as_sync()
        launch()
        self.assertEqual(counts(), {"launch": 1, "launch.plain": 1})
        self.assertIsNone(kp.profiler.get_node("launch").device_time)

    def test_a_callback_that_fails_leaves_no_scope_open(self):
        for error, start, end in ((ZeroDivisionError, lambda: 1 / 0, float),
                                  (ZeroDivisionError, int, lambda zero: 1 / zero),
                                  (TypeError, int, str), (ValueError, int, lambda _: -1)):
            kp.setup_async(start, end)
            self.assertRaises(error, launch)
        self.assertEqual(counts(), {"launch": 4, "launch.plain": 3})
        self.assertIsNone(kp.profiler.get_node("launch").device_time)

    def test_no_callback_runs_while_nothing_is_recorded(self):
        kp.setup_async(self.fail, self.fail)
        kp.set_enabled(False)
        self.addCleanup(kp.set_enabled, True)
        launch()
        self.assertEqual(counts(), {})


class WholePrograms(Programs):
    def on_double(self, *arguments, **options):
        path = f"{HERE / 'double'}:{os.environ.get('PYTHONPATH', '')}"
        return self.python(*arguments, LD_LIBRARY_PATH=os.environ["DOUBLE_DRIVER"], PYTHONPATH=path,
                           **options)

    def test_without_a_setup_call_they_make_no_node(self):
        self.program("""
            import kprof as kp
            with kp.named_profile_async("a"), kp.named_profile("b"):
                kp.profile_async(len)("")
        """, KPROF_OUTPUT="p.json")
        self.assertEqual(self.saved_counts(), {"b": 1})

    def test_the_current_stream_is_timed_without_waiting(self):
        self.on_double(self.save("""
            import kprof as kp, torch
            kp.setup_torch()
            torch.cuda.init()
            side = torch.cuda.Stream()
            for _ in range(3):
                with kp.named_profile_async("default"):
                    torch.cuda._sleep(20_000_000)
                with torch.cuda.stream(side), kp.named_profile_async("side"):
                    torch.cuda._sleep(5_000_000)
            assert torch.driver.double_clock(None) < 5_000_000, "the host has waited"
            private = kp.Profiler()
            with torch.cuda.stream(side), private.profile_async("a"):
                torch.cuda._sleep(7_000_000)
            assert abs(private.get_node("a").total_time - 0.007) < 1e-5
            torch.cuda.synchronize()
        """), KPROF_OUTPUT="p.json")
        nodes = nodes_of(self.folder / "p.json")
        for name, ns in (("default", 60e6), ("side", 15e6)):
            self.assertEqual(nodes[name]["device"]["count"], 3)
            self.assertAlmostEqual(nodes[name]["device"]["total_ns"], ns, delta=30e3)

    def test_a_generator_has_the_sum_of_its_resumptions_without_waiting(self):
        self.save("""
            import kprof as kp, torch
            kp.setup_torch()
            torch.cuda.init()
            side = torch.cuda.Stream()

            @kp.profile_async
            def batches(count):
                for _ in range(count):
                    torch.cuda._sleep(10_000_000)
                    with kp.named_profile_async("copy"):
                        torch.cuda._sleep(1_000_000)
                    yield

            def main():
                with kp.named_profile_async("epoch"):
                    for _ in batches(3):
                        torch.cuda._sleep(100_000_000)
                    # Its last resumption is over long before its first.
                    next(split := batches(1))
                    with torch.cuda.stream(side):
                        list(split)

            main()
            assert torch.driver.double_clock(None) < 5_000_000, "the host has waited"
            torch.cuda.synchronize()
        """)
        for options in (), ("-m", "kprof", "--include", "batches"):
            self.on_double(*options, "program.py", KPROF_OUTPUT="p.json")
            nodes = nodes_of(self.folder / "p.json")
            for path, count, *times in (("epoch", 1, 344, 300, 344, 344),
                                        ("epoch/batches", 2, 44, 40, 11, 33),
                                        ("epoch/batches/copy", 4, 4, 4, 1, 1)):
                device = nodes[path]["device"]
                self.assertEqual((nodes[path]["count"], device["count"], device["pending"],
                                  device["dropped"]), (count, count, 0, 0))
                self.assertEqual([round(device[f"{key}_ns"] / 1e6, 1)
                                  for key in ("total", "self", "min", "max")], times)

    def test_a_traced_coroutine_and_a_generator_that_never_ends(self):
        self.python("-m", "kprof", "--include", "task", self.save("""
            import asyncio, ctypes, kprof as kp
            kp.setup_async(lambda: 1, lambda started: started)

            async def task():
                with kp.named_profile_async("awaits"):
                    await asyncio.sleep(0)
                    await asyncio.sleep(0)

            @kp.profile_async
            def endless():
                while True:
                    yield

            asyncio.run(task())
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(leaked := endless()))
            next(leaked), next(leaked)
        """), KPROF_OUTPUT="p.json")
        self.assertEqual(devices_in(self.folder / "p.json"),
                         {"task/awaits": (1, 1, 0, 0, 3), "endless": (0, 1, 0, 0, 2)})

    def test_ctrl_c_keeps_the_device_time_of_a_suspended_generator(self):
        self.program("""
            import kprof as kp
            kp.setup_async(lambda: 1, lambda started: started)

            @kp.profile_async
            def endless():
                while True:
                    yield

            next(batches := endless()), next(batches)
            raise KeyboardInterrupt
        """, status=-signal.SIGINT, KPROF_OUTPUT="p.json")
        self.assertEqual(devices_in(self.folder / "p.json"), {"endless": (0, 1, 0, 0, 2)})

    def test_resets_do_not_make_a_suspended_generator_grow(self):
        done = self.program("""
            import ctypes, itertools, kprof as kp
            kp.setup_async(lambda: 1, lambda started: started)

            class Heap(ctypes.Structure):
                _fields_ = [("figures", ctypes.c_size_t * 10)]

            @kp.profile_async
            def endless():
                yield from itertools.count()

            mallinfo, batches = ctypes.CDLL(None).mallinfo2, endless()
            mallinfo.restype = Heap
            for _ in range(2):
                for _ in range(2000):
                    next(batches), kp.reset()
                print(mallinfo().figures[7])
        """, KPROF_OUTPUT="none")
        before, after = map(int, done.stdout.split())
        self.assertLess(after - before, 32_000)

    def test_without_a_gpu_there_are_host_times_and_a_warning(self):
        done = self.on_double(self.save("""
            import kprof as kp
            kp.setup_cuda(lambda: 0)
            with kp.named_profile_async("a"):
                pass
        """), KPROF_OUTPUT="p.json", DOUBLE_GPU="no-device")
        self.assertIn("no CUDA device", done.stderr)
        self.assertEqual(self.saved_counts(), {"a": 1})

    def test_the_check_for_a_gpu_passes_and_can_fail(self):
        check = str(HERE.parent / "gpu/torch_check.py")
        self.assertRegex(self.on_double(check).stdout, r"torch\.profiler.* pass\n.* pass\n")
        self.assertIn("FAIL", self.on_double(check, DOUBLE_FAULT="slow-profiler", status=1).stdout)


if __name__ == "__main__":
    unittest.main()

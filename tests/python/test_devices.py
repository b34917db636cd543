"""The async forms: by callbacks, and on the double of CUDA."""
import os
import unittest

import kprof as kp
from support import HERE, InProcess, Programs, counts, nodes_of


@kp.profile_async
def launch():
    with kp.named_profile("plain"):
        pass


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

    def test_a_generator_that_goes_on_has_the_device_time_of_each_resumption(self):
        @kp.named_profile_async("batches")
        def batches():
            while True:
                yield

        times = iter((1, 2, 6, 0))
        kp.setup_async(lambda: next(times), lambda started: started)
        loader = batches()
        next(loader), next(loader), next(loader)
        node = kp.profiler.get_node("batches")
        self.assertEqual((node.count, node.total_time, node.max_time), (3, 9, 6))
        loader.close()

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

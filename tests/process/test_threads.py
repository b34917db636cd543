"""Threads that come and go, signal handlers that record, and coroutines."""

import unittest

from harness import EMULATED, FEATURES, MUSL, SANITIZER, ProcessTest, main


class Threads(ProcessTest):
    def test_short_lived_threads_take_flat_memory(self):
        is_plain = not SANITIZER and not EMULATED
        count = 100_000 if is_plain else 2000
        few = int(self.run_scenario("short_lived", "1000", KPROF_OUTPUT="none").stdout)
        profile = self.profile_of("short_lived", str(count))
        self.assertEqual(profile.nodes["short-lived"]["count"], count)
        self.assertEqual([thread["count"] for thread in profile["threads"]],
                         [1] * 64 + [count - 64])
        if is_plain:
            self.assertLess(int(self.result.stdout), few + 1024)

    def test_device_scopes_that_end_on_other_threads_take_flat_memory(self):
        is_plain = not SANITIZER and not EMULATED
        count = 200_000 if is_plain else 5000
        few = int(self.run_scenario("hands_over_device_scopes", "1000", KPROF_OUTPUT="none").stdout)
        device = self.profile_of("hands_over_device_scopes", str(count)).nodes["request"]["device"]
        self.assertEqual((device["count"], device["total_ns"]), (count, count * 1000))
        if is_plain:
            self.assertLess(int(self.result.stdout), few + 8192)

    def test_short_lived_threads_lose_no_device_time_to_snapshots_or_resets(self):
        profile = self.profile_of("short_lived_on_device")
        for path, count in ("outer", 300), ("outer.inner", 12000):
            node = profile.nodes[path]
            self.assertEqual((node["count"], node["device"]["count"], node["device"]["total_ns"]),
                             (count, count, count * 1000))
        self.assertEqual(self.result.stderr, "")

    @unittest.skipUnless("openmp" in FEATURES, "built without OpenMP")
    def test_openmp_workers_are_one_child(self):
        self.assertRegex(self.run_scenario("openmp").stderr,
                         r"threads +slowest\nsolve .*\n`- part +8 +800 ms .* 8 +100 ms\n\n")

    def test_cancellation_and_thread_exit_close_their_scopes(self):
        profile = self.profile_of("threads_end_abruptly")
        for path in ("cancelled.pair.after writing", "cancelled", "exited.inner", "exited"):
            self.assertEqual((profile.nodes[path]["count"], profile.nodes[path]["open"]), (1, 0))

    @unittest.skipIf(EMULATED or "thread" in SANITIZER, "the process has a thread of the tool's")
    def test_the_helper_does_not_keep_the_process_alive(self):
        profile = self.profile_of("main_exits_first", KPROF_CHECKPOINT="1h")
        self.assertEqual((profile["occasion"], profile.nodes["survivor"]["count"]), ("exit", 1))

    def test_a_child_reads_what_a_detached_thread_left(self):
        """ThreadSanitizer would fail the child if it took the fork for a race."""
        profile = self.profile_of("forks_after_a_detached_thread")
        self.assertEqual(profile.nodes["detached"]["count"], 1)
        self.assertEqual(self.result.stderr, "")

    def test_scopes_in_a_handler_leave_the_interrupted_ones_right(self):
        profile = self.profile_of("scopes_in_handler")
        turns, signals = map(int, self.result.stdout.split())
        self.assertEqual(profile.nodes["main.busy"]["count"], turns)
        self.assertEqual(profile.nodes["main.busy.pair"]["count"], turns)
        self.assertLessEqual(profile.warnings(), {"reentered"})
        recorded = sum(node["count"] for node in profile["nodes"] if node["name"] == "handler")
        refused = sum(each["count"] for each in profile["diagnostics"])
        self.assertEqual(recorded + refused // 2, signals)

    def test_a_log_callback_may_use_kprof(self):
        result = self.run_scenario("log_callback_records", KPROF_CLOCK="bad", KPROF_OUTPUT="none")
        self.assertEqual(result.stdout.split(), ["bad_option", "reentered", "unmatched_end"])

    @unittest.skipIf(MUSL or SANITIZER, "musl has no swapcontext, and sanitizers misread it")
    def test_coroutines_get_a_bounded_tree(self):
        for arguments in (["heap"], ["local"], ["heap", "pairs"]):
            profile = self.profile_of("coroutines", *arguments)
            self.assertLess(len(profile.nodes), 8000)
            self.assertIn("coroutine", self.result.stderr)
            for path in ("main", "main.schedule", "main.afterwards"):
                self.assertEqual(profile.nodes[path]["count"], 1)
            self.assertEqual([path for path in profile.nodes if "step" in path
                              and not path.startswith("main.schedule.")], [])


if __name__ == "__main__":
    main()

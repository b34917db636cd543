"""kprof run --waits. A busy machine delays the command's looks, so the bounds are wide."""

import platform
import signal

from harness import Profile, main
from sampling import CUT, SamplingTest, ms_in, names_in, stacks_through
from subjects import by_chance, program

BUILDS = ["waits", "waits_unoptimized"]
RECOVERS_FRAME_POINTERS = platform.machine() == "x86_64"
WAIT = "sampled_wait_ns"
UNKNOWN = [""]  # the names in the stack of a wait that no look saw


class Waits(SamplingTest):
    def assert_waits(self, profile, ms, *functions):
        self.assertAlmostEqual(ms_in(profile, WAIT, *functions), ms, delta=ms / 2, msg=functions)

    @by_chance
    def test_sleeps_locks_and_reads_without_privileges(self):
        if not RECOVERS_FRAME_POINTERS:
            self.skipTest("frame pointers are recovered only on x86-64")
        for build in BUILDS:
            profile = self.restricted("refused", ["--waits"], build, "sleeps_locks_and_reads")
            self.assert_waits(profile, 200, "scenario_sleeps_locks_and_reads", "hold_lock", "nap")
            self.assert_waits(profile, 300, "nap")
            self.assert_waits(profile, 200, "take_lock")
            self.assertGreater(ms_in(profile, WAIT, "read_pipe"), 250)
            self.assertNotIn("not_recorded", profile.warnings())

    @by_chance
    def test_a_stack_is_whole_or_marked(self):
        for build in BUILDS:
            profile = self.profile(["--waits"], build, "has_odd_stacks")
            for stack in profile["stacks"]:
                names = names_in(profile, stack)
                self.assertTrue(names == UNKNOWN or names[0] == CUT or
                                "scenario_has_odd_stacks" in names, names)
            if not RECOVERS_FRAME_POINTERS:
                continue
            for inner in ["descend"] * 31, ["nap_in_large_frame"], ["nap_in_handler"]:
                self.assertTrue(stacks_through(profile, "scenario_has_odd_stacks", *inner, "nap"))
            self.assertTrue(stacks_through(profile, "nap_in_varying_frame"))
            self.assertTrue(stacks_through(profile, CUT, *["descend"] * 200, "nap"))

    @by_chance
    def test_waits_hang_from_the_scope_or_the_fiber(self):
        for build, workers, inner_ms in zip(BUILDS, ("root", "main"), (100, 200)):
            profile = self.profile(["--waits", f"workers={workers}"], build, "has_scopes")
            self.assertEqual({path for path, node in profile.nodes.items()
                              if node.get("self_" + WAIT, node[WAIT]) > 10e6},
                             {"request", "outer.inner"})
            self.assertGreater(profile.nodes["outer.inner"][WAIT], 0.6e6 * inner_ms)
            self.assertEqual(profile.get("self_" + WAIT, 0) > 50e6, workers == "root")

    @by_chance
    def test_a_phase_that_is_written_and_reset_keeps_its_samples(self):
        self.result = self.kprof("run", "--waits", "--lines", "-o", "p.%n.json", program("waits"),
                                 "reports_phases")
        for phase in 1, 2, 3:
            profile = Profile(self.folder / f"p.{phase}.json")
            self.assertAlmostEqual(ms_in(profile, WAIT, "nap"), 60 * phase, delta=25)
            self.assertAlmostEqual(ms_in(profile, "sampled_ns", "compute"), 60 * phase, delta=25)

    @by_chance
    def test_a_wait_that_spans_a_reset_counts_from_there(self):
        profile = self.profile(["--waits"], "waits", "resets_during_a_wait")
        self.assertAlmostEqual(ms_in(profile, WAIT, "read_pipe"),
                               profile.nodes["later"]["total_ns"] / 1e6, delta=40)

    @by_chance
    def test_short_waits_at_a_fixed_rate_are_right_or_marked(self):
        profile = self.profile(["--waits"], "waits", "naps_at_a_fixed_rate")
        self.assert_waits(profile, 1050)
        if "biased_samples" not in profile.warnings():
            self.assertAlmostEqual(ms_in(profile, WAIT, "nap_briefly") / ms_in(profile, WAIT), 0.26,
                                   delta=0.16)

    @by_chance
    def test_a_coroutines_stack_is_whole(self):
        profile = self.profile(["--waits"], "waits", "has_a_coroutine")
        self.assertGreater(ms_in(profile, WAIT, "nap_in_coroutine", "nap"), 0)
        self.assertEqual(stacks_through(profile, CUT, "nap_in_coroutine"), [])

    @by_chance
    def test_a_sleep_that_no_look_saw_counts_once_on_its_stack(self):
        for build in BUILDS:
            profile = self.profile(["--waits"], build, "sleeps_unwatched")
            self.assertAlmostEqual(ms_in(profile, WAIT, "scenario_sleeps_unwatched", "nap"), 20,
                                   delta=0.01)
            self.assertEqual(profile.nodes["rest"][WAIT], 20e6)
            self.assertAlmostEqual(ms_in(profile, WAIT, "sleep_in_each_way"), 80, delta=10)
            self.assertLess(ms_in(profile, WAIT), 180)

    @by_chance
    def test_another_wait_that_no_look_saw_keeps_its_time(self):
        self.assert_waits(self.profile(["--waits"], "waits", "polls_unwatched"), 40)

    @by_chance
    def test_a_missed_wait_is_unknown_and_not_the_next_ones(self):
        for scenario, next_ms in (("polls_after_a_missed_wait", 40),
                                  ("polls_long_after_a_missed_wait", 40),
                                  ("ends_after_a_missed_wait", 0)):
            profile = self.profile(["--waits"], "waits", scenario)
            self.assertLess(ms_in(profile, WAIT, "poll_nothing"), next_ms + 3, scenario)
            self.assertGreater(sum(stack[WAIT] for stack in profile["stacks"]
                                   if names_in(profile, stack) == UNKNOWN), 95e6, scenario)
            self.assertAlmostEqual(ms_in(profile, WAIT), 100 + next_ms, delta=15, msg=scenario)

    @by_chance
    def test_a_wait_that_is_known_to_span_a_gap_keeps_its_time(self):
        profile = self.profile(["--waits"], "waits", "waits_past_a_gap")
        self.assertGreater(ms_in(profile, WAIT, "read_pipe"), 130)
        self.assertAlmostEqual(ms_in(profile, WAIT, "nap"), 120, delta=15)
        self.assertGreater(ms_in(profile, WAIT, "take_lock"), 70)

    @by_chance
    def test_what_kprof_does_around_a_sleep_is_its_own(self):
        profile = self.profile(["--lines", "--waits"], "waits", "keeps_kprof_busy")
        stacks = stacks_through(profile, "sleep_in_vain")
        objects = [[profile["frames"][i].get("object") for i in each["frames"]] for each in stacks]
        self.assertEqual({each[-1] for each in objects if "(kprof)" in each}, {"(kprof)"})
        self.assertNotIn("clock_gettime", str([names_in(profile, stack) for stack in stacks]))

    @by_chance
    def test_kprof_is_not_in_the_stack_of_a_sleep(self):
        profile = self.profile(["--waits"], "waits", "naps")
        self.assertTrue(stacks_through(profile, "nap", "usleep"))
        self.assertNotIn("(kprof)", [frame.get("object") for frame in profile["frames"]])

    def test_no_call_returns_early(self):
        self.profile(["--waits"], "waits", "is_never_interrupted")

    @by_chance
    def test_the_cores_own_thread_is_left_out(self):
        profile = self.profile(["--waits", "--checkpoint", "1s"], "waits", "naps")
        self.assertEqual([names_in(profile, stack) for stack in profile["stacks"]
                          if stack[WAIT] > 50e6 and
                          not {"scenario_naps", CUT} & set(names_in(profile, stack))], [])
        self.assertGreater(ms_in(profile, WAIT), 50)

    @by_chance
    def test_a_child_and_what_it_becomes(self):
        self.result = self.kprof("run", "--waits", "-o", "%p.json", program("waits"),
                                 "forks_and_execs")
        profiles = [Profile(self.folder / name) for name in self.files()]
        self.assertEqual(len(profiles), 2)
        self.assertEqual(sorted(ms_in(each, WAIT, "nap") > 50 for each in profiles), [False, True])

    @by_chance
    def test_a_killed_program_keeps_its_waits(self):
        self.assert_waits(self.profile(["--waits"], "waits", "is_killed", status=-signal.SIGKILL),
                          100)

    def test_threads_that_have_ended_make_room(self):
        profile = self.profile(["--waits"], "waits", "starts_many_threads")
        self.assertNotIn("not_recorded", profile.warnings())

    @by_chance
    def test_a_refusal_names_the_setting(self):
        self.restricted("refused", ["--waits"], "waits", "hides")
        self.assert_one_warning(self.result.stderr, "kernel.yama.ptrace_scope")


main()

"""Checkpoints, reports on signals, and what runs before main and after it."""

import os
import re
import signal
import unittest

from harness import EMULATED, SANITIZER, Profile, ProcessTest, main, wait_until


class Edges(ProcessTest):
    def test_scopes_before_and_after_main_are_reported(self):
        profile = self.profile_of("exits_while_recording", "1000", "3", status=3, AT_THE_EDGES="1")
        for name in ("before_main", "key_destructor", "main.exit_handler", "main.destructor"):
            self.assertEqual(profile.nodes[name]["count"], 1)
        self.assertEqual(self.result.stderr, "")
        self.assertIn("main.destructor", Profile(self.folder / "last.json").nodes)

    @unittest.skipIf(EMULATED or "thread" in SANITIZER, "the process has a thread of the tool's")
    def test_there_is_a_thread_or_a_handler_only_when_asked_for(self):
        for variables, wanted in [({}, "0 default 0\n"),
                                  ({"KPROF_CHECKPOINT": "1h"}, "1 default 0\n"),
                                  ({"KPROF_CHECKPOINT": "1h", "KPROF_ENABLE": "0"},
                                   "0 default 0\n"),
                                  ({"KPROF_REPORT_ON_TERM": "yes"}, "1 handled 0\n")]:
            self.assertEqual(self.run_scenario("counts_threads", **variables).stdout, wanted)

    @unittest.skipIf(SANITIZER, "sanitizers need more stack")
    def test_exit_on_a_small_stack(self):
        self.run_scenario("exits_on_small_stack", status=7, KPROF_OUTPUT="p.json,p.csv,stderr")
        self.assertEqual(self.files(), ["p.csv", "p.json"])

    def test_exit_from_a_handler_that_interrupts_kprof(self):
        for _ in range(20):
            process = self.start_until_ready("exits_from_handler", KPROF_OUTPUT="p.json")
            wait_until(lambda: (self.folder / "p.json").exists())
            process.send_signal(signal.SIGINT)
            self.finish(process, 43)
            self.assertEqual(Profile(self.folder / "p.json")["occasion"], "exit")
            (self.folder / "p.json").unlink()


class Checkpoints(ProcessTest):
    def wait_for_open(self, name, path):
        wait_until(lambda: (self.folder / name).exists()
                   and path in Profile(self.folder / name).nodes)

    def test_a_hung_process_says_where_each_thread_is(self):
        process = self.start_until_ready("hangs", KPROF_CHECKPOINT=" 5 MS",
                                         KPROF_OUTPUT="p.txt,p.json,stderr")
        self.wait_for_open("p.json", "main.task.stuck")
        first = Profile(self.folder / "p.json")
        wait_until(lambda: Profile(self.folder / "p.json")["number"] > first["number"] + 1)
        process.kill()
        self.assertEqual(self.finish(process, -signal.SIGKILL).stderr, "")
        profile = Profile(self.folder / "p.json")
        stuck = profile.nodes["main.task.stuck"]
        self.assertEqual((profile["occasion"], stuck["open"]), ("checkpoint", 1))
        self.assertGreater(stuck["open_ns"], first.nodes["main.task.stuck"]["open_ns"])
        worker, = (thread for thread in profile["threads"] if thread["name"] == "named worker")
        self.assertIn(stuck["id"], [node["id"] for node in worker["nodes"] if node["open"]])
        self.assertRegex((self.folder / "p.txt").read_text(),
                         r'(?s), checkpoint \d+\n.*\nstill open on thread \d+ "named worker"\n'
                         r" +[\d.]+ .?s  main\.task  at \S+\n +[\d.]+ .?s    stuck  at \S+\n")

    def test_they_can_be_numbered(self):
        self.start_until_ready("hangs", KPROF_CHECKPOINT="5ms", KPROF_OUTPUT="new/%n.json")
        wait_until(lambda: (self.folder / "new/3.json").exists())
        self.assertEqual([Profile(self.folder / f"new/{n}.json")["number"] for n in (1, 2, 3)],
                         [1, 2, 3])

    def test_without_a_file_there_is_one_warning(self):
        process = self.start_until_ready("hangs", KPROF_CHECKPOINT="1ms")
        self.assertIn("KPROF_OUTPUT names no file", process.stderr.readline())

    def test_a_failing_one_warns_once_and_is_tried_again(self):
        (self.folder / "blocked").write_text("")
        process = self.start_until_ready("hangs", KPROF_CHECKPOINT="1ms",
                                         KPROF_OUTPUT="blocked/p.json,count.json")
        wait_until(lambda: (self.folder / "count.json").exists()
                   and Profile(self.folder / "count.json")["number"] > 5)
        (self.folder / "blocked").unlink()
        self.wait_for_open("blocked/p.json", "main")
        process.kill()
        self.assert_one_warning(self.finish(process, -signal.SIGKILL).stderr, "Not a directory")

    def test_a_child_keeps_the_file_of_an_earlier_one_with_its_pid(self):
        self.run_scenario("reuses_a_pid", KPROF_OUTPUT="p.json")
        turns = [(path.name.endswith("-2.json"), Profile(path).nodes["main"]["counters"]["turn"])
                 for path in self.folder.glob("p.*.json")]
        self.assertEqual(sorted(turns), [(False, 1), (False, 1), (True, 2)])

    @unittest.skipIf(EMULATED or "thread" in SANITIZER, "the tool cannot start threads after fork")
    def test_a_daemon_goes_on(self):
        process = self.start("daemonises", KPROF_CHECKPOINT="5ms", KPROF_OUTPUT="p.json")
        daemon = int(self.finish(process).stdout)
        self.addCleanup(os.kill, daemon, signal.SIGKILL)
        # It has the plain name, unless a checkpoint came between the fork and its parent's end.
        wait_until(lambda: any(profile["pid"] == daemon and profile["number"] > 1
                               for profile in map(Profile, self.folder.glob("p.*json"))))

    def test_options_can_change_while_it_runs(self):
        self.assertEqual(self.profile_of("options_at_run_time")["occasion"], "exit")


class Signals(ProcessTest):
    def terminate(self, scenario, number, status):
        process = self.start_until_ready(scenario, KPROF_REPORT_ON_TERM="1",
                                         KPROF_OUTPUT="p.json,stderr")
        process.send_signal(number)
        result = self.finish(process, status)
        profile = Profile(self.folder / "p.json")
        self.assertEqual(profile["occasion"], "termination")
        self.assertIn("stuck", [node["name"] for node in profile["nodes"] if node["open"]])
        self.assertEqual(len(re.findall("^kprof: .*told to stop$", result.stderr, re.M)), 1)

    def test_a_chosen_signal_reports_and_the_program_goes_on(self):
        process = self.start_until_ready("hangs", KPROF_REPORT_SIGNAL="sigusr2",
                                         KPROF_OUTPUT="%n.json")
        for name in ("1.json", "2.json"):
            process.send_signal(signal.SIGUSR2)
            wait_until(lambda: (self.folder / name).exists())
            self.assertEqual(Profile(self.folder / name)["occasion"], "signal")
        process.terminate()
        self.finish(process, -signal.SIGTERM)
        self.assertEqual(self.files(), ["1.json", "2.json"])

    def test_the_default_action_follows_the_last_report(self):
        for number in (signal.SIGTERM, signal.SIGINT):
            self.terminate("hangs", number, -number)

    def test_the_programs_handler_follows_whenever_it_was_installed(self):
        self.terminate("handler_first", signal.SIGTERM, 42)
        self.terminate("handler_later", signal.SIGTERM, 42)

    def test_a_handler_may_call_or_restore_the_one_it_replaced(self):
        self.terminate("handler_chains", signal.SIGTERM, 44)
        self.terminate("handler_restored", signal.SIGTERM, -signal.SIGTERM)

    def test_a_handler_that_is_for_one_signal_gets_one(self):
        profile = self.profile_of("handler_once", status=-signal.SIGTERM, KPROF_REPORT_ON_TERM="1")
        self.assertEqual(profile["occasion"], "termination")

    def test_the_programs_handler_for_the_chosen_signal_runs_too(self):
        self.run_scenario("handles_report_signal", status=1, KPROF_REPORT_SIGNAL="on",
                          KPROF_OUTPUT="%n.json")

    def test_an_ignored_signal_stays_ignored(self):
        profile = self.profile_of("ignores_termination", status=5, KPROF_REPORT_ON_TERM="1",
                                  KPROF_REPORT_SIGNAL="HUP")
        self.assert_one_warning(self.result.stderr, "ignores that signal")
        self.assertEqual((profile["occasion"], profile["number"]), ("exit", 1))


if __name__ == "__main__":
    main()

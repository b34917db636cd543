"""kprof run gets this run's profile however the program ends, or says why not."""

import os
import resource
import signal
import unittest

from families import FAMILY
from harness import COMMAND, SANITIZER, main
from runs import ENDS, RunTest

OLD = '{"old": true}'
WHOLE = {"main": 0, "main.work": 5}


class Endings(RunTest):
    def setUp(self):
        super().setUp()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        (self.folder / "p.json").write_text(OLD)

    def test_signals_from_outside(self):
        for how, number in [("waits", signal.SIGINT), ("waits", signal.SIGTERM),
                            ("waits", signal.SIGHUP), ("waits", signal.SIGPIPE),
                            ("raised_again", signal.SIGTERM), ("handled_once", signal.SIGTERM)]:
            with self.subTest(how=how, signal=number):
                process = self.start_ready("-o", "p.json", ENDS, "ends", how)
                process.send_signal(number)
                self.assertEqual(self.finish(process, -number).stderr, "")
                self.assert_files(WHOLE)
                self.assertEqual([self.load()[key] for key in ("pid", "occasion", "signal")],
                                 [process.pid, "termination", number])

    def test_endings_from_inside(self):
        endings = dict.fromkeys(["_exit", "_Exit", "execv", "execvp", "execlp", "execle"], 4)
        endings.update(dict.fromkeys(["abort", "handled_abort", "thread_abort"], -signal.SIGABRT))
        if not SANITIZER:
            endings.update(dict.fromkeys(["fault", "overflow", "fault_raised_again"],
                                         -signal.SIGSEGV), fault_ends_in_handler=-signal.SIGABRT)
        for how, status in endings.items():
            with self.subTest(how):
                self.clear()
                self.run_with("-o", "p.json", ENDS, "ends", how, status=status)
                self.assertEqual((self.result.stdout, self.result.stderr), ("", ""))
                self.assert_files(WHOLE)
                self.clear()
                self.run_with("-o", "p.json", ENDS, "child_ends", how)
                self.assert_files({"parent": 1}, {"work": 5})

    def test_the_report_on_stderr_comes_once_and_names_the_signal(self):
        for options in [], ["report-on-term=on"]:
            process = self.start_ready(*options, ENDS, "ends", "waits")
            process.terminate()
            self.assertEqual(self.finish(process, -signal.SIGTERM).stderr.count("kprof: "), 1)
        self.assertIn("crashed with signal 6 (SIGABRT)",
                      self.run_with(ENDS, "ends", "abort", status=-signal.SIGABRT).stderr)

    def test_a_child_that_only_calls_exec_has_no_profile(self):
        self.run_with("-o", "p.json", ENDS, "forks_to_exec")
        self.assert_files({"main": 1})

    def test_a_program_that_goes_on_after_all(self):
        for scenario in "fails_to_exec", "sees_its_own_actions":
            self.run_with("-o", "p.json", ENDS, scenario)
            self.assert_files({"work": 7})
            self.assertEqual(self.load()["occasion"], "exit")

    def test_programs_one_after_another(self):
        for _ in range(2):
            self.clear()
            self.run_with("-o", "p.json", "sh", "-c", f"{FAMILY} a=1; {FAMILY} b=1")
            self.assert_files({"a": 1}, {"b": 1})
        self.clear()
        self.run_with("-o", "p.json", *COMMAND, "does", "a=1", f"exec=exec {FAMILY} b=1")
        self.assert_files({"a": 1}, {"b": 1})

    def test_a_daemon(self):
        self.run_with("-o", "p.json", *COMMAND, "does", "work=5", "daemon", "system=sleep 0.1",
                      "work=7")
        self.assert_files({"work": 12})
        self.assertEqual(self.result.stderr, "")

    def test_a_daemon_that_has_not_recorded_since(self):
        for command in [*self.command, "run"], ["env", "KPROF_REPORT_ON_TERM=on"]:
            self.clear()
            self.command = command
            process = self.start(ENDS, "idles_as_daemon", "waits", KPROF_OUTPUT="p.json")
            daemon = int(process.stdout.readline())
            process.wait()
            os.kill(daemon, signal.SIGTERM)
            self.assertEqual(self.finish(process).stderr, "")
            self.assert_files({"work": 5})

    @unittest.skipIf(SANITIZER, "the sanitizer ends the program itself")
    def test_the_main_threads_stack_overflows_and_another_has_recorded(self):
        self.run_with("-o", "p.json", ENDS, "overflows_after_thread", status=-signal.SIGSEGV)
        self.assert_files({"work": 5})

    def test_a_childs_answer_stays_its_own(self):
        self.run_with(ENDS, "captures_child")
        self.assertEqual(self.files(), ["p.json"])

    def test_a_failed_exec_prints_no_report(self):
        self.assertEqual(self.run_with(ENDS, "fails_to_exec").stderr.count("kprof: "), 1)

    def test_the_reader_of_a_closed_stderr_sees_its_end(self):
        process = self.start("run", "-o", "p.json", *COMMAND, "does", "close=2", "await=go")
        self.assertEqual(process.stderr.read(), "")
        self.assertIsNone(process.poll())

    def test_an_earlier_file_never_passes_for_this_runs(self):
        (self.folder / "p.json").chmod(0o600)
        for program, status in [([*COMMAND, "does", "work=1", "kill"], -signal.SIGKILL),
                                ([*COMMAND, "does"], 0), (["true"], 0)]:
            self.assertIn("has left no profile",
                          self.run_with("-o", "p.json", *program, status=status).stderr)
            self.assertEqual(self.files(), ["p.json.stale"])
            self.assertEqual((self.folder / "p.json.stale").read_text(), OLD)
        self.run_with("-o", "p.json", *COMMAND, "does", "work=1")
        self.assertEqual(self.files(), ["p.json"])
        self.assertEqual((self.folder / "p.json").stat().st_mode & 0o777, 0o600)

    def test_a_file_of_the_programs_is_no_profile(self):
        self.assertIn("has left no profile",
                      self.run_with("-o", "p.json", "sh", "-c", "echo 1 >params.json").stderr)

    def test_a_program_that_does_not_start_leaves_the_earlier_file(self):
        error = self.run_with("-o", "p.json", "no-such-program", status=127).stderr
        self.assertEqual((error.count("\n"), self.files()), (1, ["p.json"]))

    @unittest.skipIf(SANITIZER, "sanitizers cannot be linked statically")
    def test_a_static_program_runs_with_a_message(self):
        error = self.run_with("-o", "p.json", ENDS + "_static", "fails_to_exec").stderr
        self.assertRegex(error, r"\Akprof: a signal, .* linked statically.*\n\Z")
        self.assert_files({"work": 7})

    def test_every_rank_has_a_file(self):
        os.remove(self.folder / "p.json")
        for rank in "01":
            self.run_with("-o", "p.json", *COMMAND, "does", "work=1", PMIX_RANK=rank)
            self.assertEqual(self.result.stderr, "")
        self.assertEqual(self.files(), ["p.rank0.json", "p.rank1.json"])


main()

"""kprof run as the program's parent: for exports, and for the modes."""

import gzip
import json
import os
import signal
import subprocess
import unittest

from families import FAMILY, calls_in
from harness import COMMAND, SANITIZER, main, wait_until
from runs import ENDS, RunTest

WORKS = [*COMMAND, "does", "work=5"]


class Exports(RunTest):
    def test_every_format_in_one_run(self):
        names = ["p.html", "p.json.gz", "p.pb.gz", "p.folded", "p.trace.json", "p.hatchet.json",
                 "p.csv.gz", "p.txt"]
        self.run_with("-o", ",".join(names), *WORKS)
        self.assertEqual(self.files(), sorted(names))
        content = {name: (gzip.decompress if name.endswith(".gz") else bytes)(
            (self.folder / name).read_bytes()) for name in names}
        self.assertEqual(json.loads(content["p.json.gz"])["nodes"][0]["count"], 5)
        self.assertEqual([event["ph"] for event in json.loads(content["p.trace.json"])].count("B"),
                         5)
        for name, start in [("p.html", b"<!doctype"), ("p.folded", b"work "),
                            ("p.csv.gz", b"rank,"), ("p.txt", b"kprof: ")]:
            self.assertTrue(content[name].lower().startswith(start), name)

    def test_children_and_signals(self):
        self.run_with("-o", "p.json.gz", *WORKS, f"system={FAMILY} child=1")
        other, first = self.files()
        self.assertEqual(first, "p.json.gz")
        self.assertRegex(other, r"^p\.\d+\.json\.gz$")
        process = self.start_ready("-o", "p.folded", ENDS, "ends", "waits")
        process.terminate()
        self.finish(process, -signal.SIGTERM)
        self.assertIn("main;work ", (self.folder / "p.folded").read_text())

    def test_no_profile_is_explained(self):
        (self.folder / "p.html").write_text("old")
        self.assertRegex(self.run_with("-o", "p.html", "true").stderr,
                         r"has left no profile.*\n.*p.html now ends in .stale\n")

    def test_what_a_format_cannot_hold_is_kept_as_json(self):
        self.run_with("-o", "p.folded", *COMMAND, "does", "count=items")
        self.assertIn("saving it as", self.result.stderr)
        self.assertEqual(self.load("p.folded.json")["counters"], {"items": 1})


@unittest.skipIf(SANITIZER, "the modes are left out under a sanitizer")
class Modes(RunTest):
    def signals_seen(self, send):
        process = self.start_ready("--heap", "-o", "none", ENDS, "counts_signals",
                                   str(signal.SIGRTMIN + 1))
        send(process.pid, signal.SIGRTMIN + 1)
        process.communicate()
        return process.returncode

    def test_a_signal_arrives_once(self):
        self.command = ["setsid", *self.command]
        self.assertEqual([self.signals_seen(send) for send in (os.kill, os.killpg)], [1, 1])

    def test_a_program_gets_only_its_own_urgent_signals_and_is_sampled(self):
        self.run_with("--lines", "-o", "p.json", ENDS, "handles_urgent_signals", status=1)
        self.assertGreater(self.load().nodes["spin"]["samples"], 5)

    @unittest.skipUnless(os.getuid() == 0, "only root can become another user")
    def test_a_change_of_user(self):
        self.run_with("--heap", "-o", "p.json", ENDS, "changes_user", TMPDIR="/tmp")
        self.assert_files({"work": 12}, {"child": 3})

    def run_daemon(self, output, *script):
        """Touches `go` once the command has returned, and waits for the daemon's end."""
        scratch = self.folder / "tmp"
        scratch.mkdir(exist_ok=True)
        self.clear()
        self.start("run", "--heap", "--lines", "-o", output, *WORKS, *script,
                   TMPDIR=str(scratch)).wait()
        (self.folder / "go").touch()
        wait_until(lambda: not os.listdir(scratch))

    def test_a_daemon_has_all_calls_and_the_name(self):
        for script in [["daemon", "work=7"],
                       ["daemon", "await=go", "work=7"],
                       ["write=", "work=1", "daemon", "await=go", "work=6"],
                       ["write=", "daemon", "reset", "await=go", "work=12"]]:
            with self.subTest(script):
                self.run_daemon("p.json", *script)
                self.assert_files({"work": 12})

    def test_a_report_before_a_daemon_takes_over_is_not_kept_twice(self):
        whole = {"work": 12}
        for output, files in [("p.json", [whole]), ("p.%p.json", [None, whole]),
                              ("p.%p.json,p.json", [whole, whole])]:
            with self.subTest(output):
                self.run_daemon(output, "fork{", "work=7", "write=", "touch=ready", "await=go", "}",
                                "await=ready", "kill")
                self.assert_files(*files)

    def test_a_parents_file_with_its_pid_stays(self):
        self.run_daemon("p.%p.json", "write=", "daemon", "await=go", "work=7")
        self.assert_files(None, {"work": 5}, {"work": 7})

    def test_every_report_that_the_program_asks_for_is_passed_on(self):
        self.run_with("--heap", "-o", "stderr,p.%n.json", *WORKS, "write=", "reset", "b=2",
                      "write=", "reset", "c=3")
        self.assertEqual({name: calls_in(self.load(name)) for name in self.files()},
                         {"p.1.json": {"work": 5}, "p.2.json": {"b": 2}, "p.3.json": {"c": 3}})
        self.assertRegex(self.result.stderr, r"(?s)\nwork[ *]+5 .*\nb[ *]+2 .*\nc[ *]+3 ")

    def test_such_a_report_has_no_figures_from_after_a_reset(self):
        """The command is stopped meanwhile, so that it reads the report too late."""
        process = self.start_ready("--heap", "-o", "p.%n.json", *WORKS, "system=echo ready",
                                   "await=go", "write=", "reset", "allocate=777", "touch=done")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        (self.folder / "go").touch()
        wait_until((self.folder / "done").exists)
        process.send_signal(signal.SIGCONT)
        self.finish(process)
        early, last = self.load("p.1.json"), self.load("p.2.json")
        self.assertEqual((early.get("stacks"), last["self_heap_bytes"]), (None, 777))
        self.assertIn("kp_reset cleared", str(early["diagnostics"]))

    def test_such_a_report_is_not_repeated_at_exit(self):
        self.run_with("--heap", *WORKS, "write=", "reset")
        self.assertEqual(self.result.stderr.count("\nwork "), 1)

    def test_such_a_report_is_saved_while_the_program_runs(self):
        self.run_with("--heap", "-o", "p.json", *WORKS, "write=", "await=p.json", "work=1")
        self.assert_files({"work": 6})

    def test_such_a_report_does_not_change_who_has_the_name(self):
        self.run_with("--heap", "-o", "p.json", "sh", "-c",
                      f"{FAMILY} a=1; exec {FAMILY} b=1 write=")
        self.assert_files({"a": 1}, {"b": 1})
        self.clear()
        self.run_with("--heap", "-o", "p.json", *WORKS, "write=", f"exec=exec {FAMILY} after=1")
        self.assert_files({"work": 5}, {"after": 1})

    def test_a_daemons_report_is_saved_once_the_command_has_returned(self):
        process = self.start("run", "--heap", *WORKS, "daemon", "await=go", "work=7")
        process.wait()
        (self.folder / "go").touch()
        name = self.finish(process).stderr.split()[-1]
        wait_until(lambda: name in self.files() and "work" in (self.folder / name).read_text())
        self.assertRegex((self.folder / name).read_text(), r"\nwork[ *]+12 ")

    def test_a_run_inside_another_replaces_nothing(self):
        self.run_with("-o", "p.json", "sh", "-c",
                      f'{FAMILY} a=1; "$0" run --heap {FAMILY} b=1', *self.command)
        self.assert_files({"a": 1}, {"b": 1})

    def test_the_program_before_an_exec(self):
        self.run_with("--heap", "-o", "p.json", *WORKS, f"exec=exec {FAMILY} after=1")
        self.assert_files({"work": 5}, {"after": 1})

    def test_three_programs_with_one_pid(self):
        self.run_with("--heap", "-o", "%p.json", *WORKS,
                      f"exec=exec {FAMILY} b=1 'exec=exec {FAMILY} c=1'")
        self.assertCountEqual([calls_in(self.load(name)) for name in self.files()],
                              [{"work": 5}, {"b": 1}, {"c": 1}])

    def test_rank_0_has_a_file_like_the_others(self):
        for rank in "01":
            self.run_with("--heap", "-o", "p.json", *WORKS, PMIX_RANK=rank)
        self.assertEqual(self.files(), ["p.rank0.json", "p.rank1.json"])

    def in_small_tmpdir(self, size, script):
        """Mounts it where only this run sees it."""
        (self.folder / "tmp").mkdir()
        mount = ["unshare", "-rm", "sh", "-c",
                 f'mount -t tmpfs -o size={size} tmpfs tmp && exec "$@"', "sh"]
        if subprocess.run([*mount, "true"], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("this user cannot mount a file system")
        self.command = mount + self.command
        return self.run_with("--heap", "-o", "p.json", *WORKS, *script,
                             TMPDIR=str(self.folder / "tmp"))

    def test_a_full_tmpdir_is_passed_over(self):
        self.in_small_tmpdir("4k", [])
        self.assertEqual(calls_in(self.load()), {"work": 5})

    def test_a_tmpdir_that_fills_up_is_named(self):
        error = self.in_small_tmpdir("130M", ["system=cat /dev/zero >tmp/all; true"]).stderr
        self.assertRegex(error, "calls and times are missing.*No space left on device.*TMPDIR")


main()

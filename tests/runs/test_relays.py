"""Under a mode, the reports before a program's last and those of daemons reach the same files."""

import fcntl
import os
import pathlib
import signal
import subprocess
import time

from families import FAMILY, calls_in
from harness import COMMAND, environment, main, wait_until
from runs import RunTest

WORKS = [*COMMAND, "does", "work=5"]


def command_line_at(path):
    try:
        return path.read_bytes()
    except OSError:
        return None


class RelayTest(RunTest):
    def run_daemon(self, output, *command):
        """Touches `go` once the command has returned, and waits for the daemon's end."""
        scratch = self.folder / "tmp"
        scratch.mkdir(exist_ok=True)
        self.clear()
        self.start("run", "--heap", "--lines", "-o", output, *command, TMPDIR=str(scratch)).wait()
        (self.folder / "go").touch()
        wait_until(lambda: not os.listdir(scratch))

    def run_unseen(self, output, *script):
        """The command is stopped while the script runs, so that it reads every report late."""
        process = self.start_ready("--heap", "-o", output, *WORKS, "system=echo ready", "await=go",
                                   *script, "touch=done")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        (self.folder / "go").touch()
        wait_until((self.folder / "done").exists)
        process.send_signal(signal.SIGCONT)
        return self.finish(process).stderr

    def assert_calls_in_any_files(self, *expected):
        saved = [calls_in(self.load(name)) for name in self.files() if name.endswith(".json")]
        self.assertCountEqual(filter(None, saved), expected)


class Daemons(RelayTest):
    def test_a_daemon_has_all_calls_and_the_name(self):
        for script in [["daemon", "work=7"],
                       ["daemon", "await=go", "work=7"],
                       ["write=", "work=1", "daemon", "await=go", "work=6"],
                       ["write=", "daemon", "reset", "await=go", "work=12"]]:
            with self.subTest(script):
                self.run_daemon("p.json", *WORKS, *script)
                self.assert_files({"work": 12})

    def test_it_has_its_parents_figures_since_the_last_reset(self):
        for between, size in [(["daemon", "daemon"], 777), (["reset", "daemon"], 77),
                              (["daemon", "reset"], 77)]:
            with self.subTest(between):
                self.run_daemon("p.json", *WORKS, "allocate=700", *between, "work=1", "allocate=77")
                self.assertEqual(self.load()["self_heap_bytes"], size)

    def test_a_helper_that_has_ended_before_it_does_not_take_the_name(self):
        self.run_daemon("p.json", *WORKS, f"system=exec {FAMILY} b=1", "daemon", "await=go",
                        "work=7")
        self.assert_files({"work": 12}, {"b": 1})

    def test_a_report_before_it_takes_over_is_not_kept_twice(self):
        whole = {"work": 12}
        for output, files in [("p.json", [whole]), ("p.%p.json", [None, whole]),
                              ("p.%p.json,p.json", [whole, whole])]:
            with self.subTest(output):
                self.run_daemon(output, *WORKS, "fork{", "work=7", "write=", "touch=ready",
                                "await=go", "}", "await=ready", "kill")
                self.assert_files(*files)

    def test_a_parents_file_with_its_pid_stays(self):
        self.run_daemon("p.%p.json", *WORKS, "write=", "daemon", "await=go", "work=7")
        self.assert_files(None, {"work": 5}, {"work": 7})

    def test_a_later_programs_file_goes_only_if_its_daemon_has_those_calls(self):
        for between, files in [("", [{"b": 3}]), ("reset", [{"b": 1}, {"b": 2}])]:
            with self.subTest(between):
                self.run_daemon("p.json", "sh", "-c", f"{FAMILY} a=1; exec {FAMILY} b=1 write= "
                                f"{between} b=1 daemon await=go b=1")
                self.assert_files({"a": 1}, *files)

    def test_its_numbered_files_leave_its_parents_alone(self):
        self.run_daemon("p.%n.json", *WORKS, "write=", "reset", "b=1", "daemon", "await=go", "b=1")
        self.assert_calls_in_any_files({"work": 5}, {"b": 2})

    def test_the_command_holds_no_pipe_that_it_has_closed(self):
        command = ["sh", "-c", '"$@" 3>&1 >/dev/null 2>&1', "sh", *self.command, "run", "--heap",
                   "-o", "p.json", *WORKS, "daemon", "close=3", "await=go", "work=7"]
        try:
            subprocess.run(command, cwd=self.folder, env=environment(), stdout=subprocess.PIPE,
                           timeout=20, check=True)
        finally:
            (self.folder / "go").touch()
        wait_until((self.folder / "p.json").exists)
        self.assert_files({"work": 12})

    def test_a_signal_to_the_command_that_stays_behind_loses_no_report(self):
        process = self.start("run", "--heap", "-o", "p.%n.json", *WORKS, "daemon", "await=go",
                             "write=", "write=", "write=")
        process.wait()
        own_line = b"\0".join(map(os.fsencode, process.args)) + b"\0"
        [stayer] = [path.parent.name for path in pathlib.Path("/proc").glob("[0-9]*/cmdline")
                    if command_line_at(path) == own_line
                    and (path.parent / "cwd").resolve() == self.folder.resolve()]
        os.kill(int(stayer), signal.SIGTERM)
        (self.folder / "go").touch()
        wait_until((self.folder / "p.4.json").exists)
        self.assertEqual(self.files(), ["go", "p.1.json", "p.2.json", "p.3.json", "p.4.json"])

    def test_its_report_is_saved_once_the_command_has_returned(self):
        process = self.start("run", "--heap", *WORKS, "write=", "daemon", "await=go", "work=7")
        process.wait()
        (self.folder / "go").touch()
        shown = self.finish(process).stderr
        self.assertEqual(shown.count("\nwork "), 1)
        name = shown.split()[-1]
        wait_until(lambda: name in self.files() and "work" in (self.folder / name).read_text())
        self.assertRegex((self.folder / name).read_text(), r"\nwork[ *]+12 ")


class Requests(RelayTest):
    def test_each_is_passed_on(self):
        shown = self.run_unseen("stderr,p.%n.json", "write=", "reset", "b=2", "write=", "reset",
                                "c=3")
        self.assertEqual([calls_in(self.load(f"p.{number}.json")) for number in (1, 2, 3)],
                         [{"work": 5}, {"b": 2}, {"c": 3}])
        self.assertRegex(shown, r"(?s)\nwork[ *]+5 .*\nb[ *]+2 .*\nc[ *]+3 ")

    def test_one_is_saved_while_the_program_runs(self):
        self.run_with("--heap", "-o", "p.json", *WORKS, "write=", "await=p.json", "work=1")
        self.assert_files({"work": 6})

    def test_one_that_cannot_be_passed_on_fails(self):
        self.run_with("--heap", "-o", "p.json", *WORKS, "forbid_links=", "fail_to_write=", "work=1")
        self.assert_files({"work": 6})
        self.assertIn("Operation not permitted", self.result.stderr)

    def test_a_folder_of_the_users_is_no_queue(self):
        self.run_with("-o", "kprof-queue-0/p.json", *WORKS, "write=")
        self.assertEqual(os.listdir(self.folder / "kprof-queue-0"), ["p.json"])

    def test_one_is_not_repeated_at_exit(self):
        self.run_with("--heap", "-o", "stderr,p.json", *WORKS, "write=", "reset")
        self.assertEqual(self.result.stderr.count("\nwork "), 1)
        self.assert_files({"work": 5})

    def test_figures_from_after_a_reset_are_a_profile_of_their_own(self):
        self.run_unseen("p.json", "reset", "work=2", "allocate=55", "write=", "reset",
                        "allocate=777")
        self.assert_files({"work": 2}, {})
        early, rest = self.load(), self.load(next(self.folder.glob("p.*.json")))
        self.assertEqual((early["self_heap_bytes"], rest["self_heap_bytes"]), (55, 777))

    def test_each_phase_has_its_own_allocations(self):
        sizes = [5, 60, 700]
        self.run_unseen("p.%n.json", *(word for size in sizes for word in (
            "reset", f"begin=phase{size}", f"allocate={size}", f"end=phase{size}", "write=")))
        for number, size in enumerate(sizes, 1):
            profile = self.load(f"p.{number}.json")
            self.assertEqual({node["name"]: node["heap_bytes"] for node in profile["nodes"]
                              if node["heap_bytes"]}, {f"phase{size}": size})
            self.assertCountEqual([node["name"] for node in profile["nodes"]],
                                  [f"phase{each}" for each in sizes[:number]])
            self.assertEqual("after a later kp_reset" in str(profile["diagnostics"]), number < 3)

    def test_of_a_backlog_only_those_that_the_next_one_holds_are_passed_over(self):
        shown = self.run_unseen("stderr", "write=", "write=", "reset", *["b=1", "write="] * 100)
        self.assertEqual(shown.count("\nwork "), 1)
        self.assertIn(shown.count("\nb "), range(2, 50))

    def test_a_backlog_for_one_file_is_passed_over_across_resets(self):
        """A file in its folder's place makes the command speak of each report that it takes."""
        shown = self.run_unseen("go/p.json", *["b=1", "write=", "reset"] * 100, "c=1")
        self.assertIn(shown.count("cannot write"), range(2, 50))

    def test_a_signal_after_the_programs_end_cuts_a_backlog_short(self):
        process = self.start("run", "--heap", "-o", "stdout", *WORKS, "system=echo $PPID",
                             "await=go", *["b=1", "write=", "reset"] * 600, "c=1", "write=",
                             "reset", "allocate=7")
        state = pathlib.Path(f"/proc/{process.stdout.readline().strip()}/stat")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        (self.folder / "go").touch()
        wait_until(lambda: ") Z " in state.read_text())
        # A full pipe outlasts the 100 ms in which the command may report before it sees the end.
        fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 4096)
        process.send_signal(signal.SIGCONT)
        shown = process.stdout.readline()
        time.sleep(0.2)
        for line in process.stdout:
            shown += line
            process.send_signal(signal.SIGTERM)
        self.assertIn("interrupted", self.finish(process).stderr)
        self.assertLess(shown.count("\nb "), 600)
        self.assertRegex(shown, r"\nc[ *]+1 ")

    def test_an_output_and_tmpdir_may_be_descriptors_of_the_callers(self):
        shown = subprocess.run(["sh", "-c", '"$@" 3>&1 >/dev/null 4<.', "sh", *self.command, "run",
                                "--heap", "-o", "/dev/fd/3", *WORKS, "allocate=1"],
                               cwd=self.folder, env=environment(TMPDIR="/dev/fd/4"),
                               stdout=subprocess.PIPE, text=True, timeout=150, check=True).stdout
        self.assertRegex(shown, r"\nwork[ *]+5 ")

    def test_a_file_that_the_program_has_written_itself_is_replaced(self):
        self.run_with("--heap", "-o", "p.json", *WORKS, "write=p.json", "b=1")
        self.assert_files({"work": 5, "b": 1})

    def test_the_first_program_with_a_pid_has_the_name_with_it(self):
        self.run_with("--heap", "-o", "p.%p.json", *WORKS, f"exec=exec {FAMILY} b=1")
        self.assertEqual([calls_in(self.load(name)) for name in sorted(self.files(), key=len)],
                         [{"work": 5}, {"b": 1}])

    def test_the_first_program_keeps_the_name(self):
        for command in [["sh", "-c", f"{FAMILY} work=5; exec {FAMILY} b=1 write="],
                        [*WORKS, "write=", f"exec=exec {FAMILY} b=1"],
                        [*WORKS, f"system=exec {FAMILY} b=1 write= 'system=sleep 0.15'"]]:
            with self.subTest(command):
                self.clear()
                self.run_with("--heap", "-o", "p.json", *command)
                self.assert_files({"work": 5}, {"b": 1})

    def test_one_that_records_nothing_leaves_it_to_the_next(self):
        self.run_with("-o", "p.html,p.json", *COMMAND, "does",
                      f"system=exec {FAMILY} b=1 write= 'system=sleep 0.15'")
        self.assert_files({"b": 1})

    def test_programs_with_one_pid_keep_their_numbered_files(self):
        self.run_with("--heap", "-o", "p.%p.%n.json", *WORKS, "write=", "reset", "b=1",
                      "system=sleep 0.15", f"exec=exec {FAMILY} c=1 write= c=1")
        self.assert_calls_in_any_files({"work": 5}, {"b": 1}, {"c": 1}, {"c": 2})


main()

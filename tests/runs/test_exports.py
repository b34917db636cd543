"""kprof run as the program's parent: for exports, and for the modes."""

import gzip
import json
import os
import signal
import subprocess
import unittest

from families import FAMILY, calls_in
from harness import COMMAND, SANITIZER, main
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

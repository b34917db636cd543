"""A job's reports in mid-run and at its end, from the library and from `kprof run` alike."""

import os
import shlex

from harness import COMMAND, main
from jobs import LAUNCH, JobTest

HAS_MODES = os.environ["KPROF"] and not os.environ["SANITIZER"]
NO_MODES = "the modes need the command, and a program that is not sanitized"


class Phases(JobTest):
    def files_of(self, mode, output, *arguments, ranks=2):
        """The calls in each file that has any."""
        if mode and not HAS_MODES:
            self.skipTest(NO_MODES)
        for name in self.files():
            (self.folder / name).unlink()
        run = [os.environ["KPROF"], "run", mode] if mode else []
        result = self.run_scenario("-n", str(ranks), *run, *COMMAND, *arguments,
                                   KPROF_OUTPUT=output)
        self.assertNotIn("called no MPI", result.stderr)
        calls = {name: {path: node["count"] for path, node in self.load(name).nodes.items()
                        if node["count"] and not path.startswith("MPI_")} for name in self.files()}
        return {name: each for name, each in calls.items() if each}

    def assert_files(self, output, script, expected, modes=(None, "--heap")):
        for mode in modes:
            with self.subTest(mode):
                self.assertEqual(self.files_of(mode, output, "phases", *script.split()), expected)

    def test_a_last_reset_leaves_the_merged_report(self):
        self.assert_files("p.json,p.%r.json", "a merge reset",
                          {"p.json": {"a": 2}, "p.0.json": {"a": 1}, "p.1.json": {"a": 1}})

    def test_after_a_last_reset_only_many_figures_are_worth_files(self):
        self.files_of("--heap", "p.json", "phases", "a", "merge", "reset")
        self.assertEqual(self.files(), ["p.json"])
        self.files_of("--heap", "p.json", "phases", "a", "merge", "reset", "allocate")
        self.assertEqual([self.load(name)["self_heap_bytes"] // 10**6
                          for name in self.files() if name != "p.json"], [5, 5])

    def test_a_last_reset_leaves_the_ranks_own_reports(self):
        self.assert_files("p.%r.json", "a write reset",
                          {"p.0.json": {"a": 1}, "p.1.json": {"a": 1}})

    def test_an_idle_ranks_file_is_of_the_same_phase_as_the_others(self):
        self.assert_files("p.json,p.%r.json", "a merge reset late",
                          {"p.json": {"late": 1}, "p.0.json": {"late": 1}})

    def test_each_phase_is_merged_under_its_number(self):
        self.assert_files("p.%n.json", "a merge reset b merge reset c",
                          {"p.1.json": {"a": 2}, "p.2.json": {"b": 2}, "p.3.json": {"c": 2}},
                          modes=(None, "--mpi", "--heap"))
        if HAS_MODES:
            self.assertEqual(self.load("p.2.json").nodes["b"]["heap_bytes"], 200)
            self.assertLess(self.load("p.2.json")["self_heap_bytes"], 60000, "no merge's buffers")

    def test_what_a_mode_sees_after_the_merge_is_in_the_ranks_files(self):
        for mode, key, least in ("--heap", "heap_bytes", 5e6), ("--waits", "sampled_wait_ns", 3e8):
            self.assertEqual(self.files_of(mode, "p.json", "works_after_finalize"),
                             {"p.json": {"solve": 2}})
            self.assertGreaterEqual(self.load("p.rank1.json")["self_" + key], least)

    def test_a_merge_that_cannot_be_saved_fails(self):
        for mode in None, "--heap":
            self.files_of(mode, "/dev/null/p.json", "cannot_save_a_merge")

    def test_a_killed_rank_keeps_what_a_mode_has_seen_since_a_merge(self):
        if not HAS_MODES:
            self.skipTest(NO_MODES)
        job = shlex.join([*LAUNCH, "-n", "2", *COMMAND, "is_killed_after_a_merge"])
        self.kprof("run", "--heap", "-o", "p.json", "sh", "-c", f"! {job}")
        self.assertGreaterEqual(self.load("p.rank1.json")["self_heap_bytes"], 50e6)
        self.kprof("merge", "p.rank0.json", "p.rank1.json", "-o", "all.json")
        self.assertEqual(self.load("all.json").nodes["solve"]["count"], 2)

    def test_a_job_leaves_the_name_to_an_earlier_program_but_not_to_its_launcher(self):
        if not HAS_MODES:
            self.skipTest(NO_MODES)
        job = shlex.join([*LAUNCH, "-n", "2", *COMMAND, "phases", "solve"])
        for command, owner in [([*COMMAND, "launches", job], "solve"),
                               (["sh", "-c", f"{shlex.join(COMMAND)} prepares; {job}"], "prepare")]:
            self.kprof("run", "--heap", "-o", "p.json", *command)
            self.assertEqual(list(self.load("p.json").nodes), [owner])

    def test_two_jobs_of_one_run_keep_their_files(self):
        if not HAS_MODES:
            self.skipTest(NO_MODES)
        jobs = [shlex.join([*LAUNCH, "-n", "2", *COMMAND, "phases", name]) for name in "ab"]
        self.kprof("run", "--heap", "-o", "p.json,series.%n.json", "sh", "-c", "; ".join(jobs))
        for start in "p.", "series.":
            saved = [list(self.load(name).nodes) for name in sorted(self.files(), key=len)
                     if name.startswith(start)]
            self.assertEqual(list(filter(None, saved)), [["a"], ["b"]])

    def test_each_group_has_its_report_under_a_mode(self):
        self.assertEqual(list(self.files_of("--lines", "p.json", "two_groups", ranks=4)),
                         ["p.group1.json", "p.json"])


main()

"""Jobs that go as planned, under the real launcher."""

import subprocess

from harness import COMMAND, environment, main
from jobs import MS, JobTest


class Reports(JobTest):
    def test_different_trees_give_their_union(self):
        report = self.job(4, "different_trees", KPROF_OUTPUT="stderr,p.json")
        self.assertEqual(self.files(), ["p.json"])
        self.assertEqual(report.count("kprof: "), 1, report)
        self.assertRegex(report, r"(?s), 4 ranks, .*\na \(2 of 4 ranks\) +2 +3.00 ms .*"
                                 r"\nb \(2 of 4 ranks\) +2 +3.00 ms .*\nc \(1 of 4 ranks\) +1 ")
        self.assertEqual(self.load("p.json").nodes["a"]["ranks"],
                         {"count": 2, "total_ns": 3 * MS, "mean_ns": 1.5 * MS,
                          "min_ns": MS, "min_rank": 0, "max_ns": 2 * MS, "max_rank": 1})

    def test_the_straggler_is_named(self):
        report = self.job(4, "straggler", KPROF_OUTPUT="stderr,p.json")
        self.assertRegex(report, r"\nmost uneven .*\n"
                         r"main.solve +10.0 ms +15.0 ms +30.0 ms +2.00 +15.0 ms +rank 0 +rank 2\n")
        merged = self.load("p.json")
        self.assertEqual(merged.nodes["main"]["counters"], {"cells": 40})
        self.assertEqual(sum(count for _, count in merged.nodes["main.solve"]["histogram"]), 16)
        device = merged.nodes["main.kernel"]["device"]
        self.assertEqual((device["total_ns"], device["ranks"]["max_rank"]), (32 * MS, 0))
        self.assertEqual([(step["name"], step["ranks"]["count"]) for step in merged["steps"]],
                         [("odd", 4), ("even", 4)])

    def test_merging_the_ranks_files_gives_the_same(self):
        online = self.merged(5, "straggler", KPROF_OUTPUT="p.json,p.%r.json")
        self.kprof("merge", *(f"p.{rank}.json" for rank in (3, 0, 4, 2, 1)), "-o", "all.json")
        offline = self.load("all.json")
        for profile in online, offline:
            profile.pop("occasion"), profile.pop("number", None)
        self.assert_same(dict(online), dict(offline))

    def assert_same(self, a, b):
        """But for the rounding of sums of squares."""
        if isinstance(a, dict):
            self.assertEqual(list(a), list(b))
            self.assert_same(list(a.values()), list(b.values()))
        elif isinstance(a, list):
            self.assertEqual(len(a), len(b))
            for pair in zip(a, b):
                self.assert_same(*pair)
        elif isinstance(a, float):
            self.assertAlmostEqual(a, b, delta=a * 1e-9)
        else:
            self.assertEqual(a, b)

    def test_a_gpu_that_ranks_share_counts_once(self):
        merged = self.merged(4, "shared_gpu", KPROF_SENSORS="gpu", KPROF_OUTPUT="p.json,p.%r.json")
        self.kprof("merge", *(f"p.{rank}.json" for rank in range(4)), "-o", "all.json")
        for profile in merged, self.load("all.json"), self.load("p.3.json"):
            [gpu] = profile["sensors"]
            self.assertAlmostEqual(gpu["energy_j"], 100)
            self.assertAlmostEqual(gpu["steps"][0]["energy_j"], 100)

    def test_each_ranks_resident_size_is_kept(self):
        merged = self.merged(4, "shared_gpu", KPROF_SENSORS="memory")
        [memory] = merged["sensors"]
        self.assertEqual({each["rank"] for each in memory["ranks"] if each["peak_memory_bytes"]},
                         {0, 1, 2, 3})

    def test_scopes_make_no_mpi_call(self):
        merged = self.merged(2, "scopes_make_no_mpi_call")
        self.assertEqual(merged.nodes["kernel"]["device"]["count"], 3)

    def test_finalize_inside_open_scopes(self):
        report = self.job(2, "finalize_inside_scopes")
        self.assertEqual(report.count("kprof: "), 1, report)
        self.assertRegex(report, "still open, over all ranks\n +2.00 ms +main, mean of 2 calls")

    def test_scopes_after_finalize_are_in_each_ranks_own_profile(self):
        self.assertEqual(self.job(2, "finalize_inside_scopes", "more").count("afterwards"), 2)
        self.assertEqual(list(self.merged(2, "finalize_inside_scopes", "more").nodes), ["main"])
        for rank in 0, 1:
            self.assertEqual(self.load(f"p.rank{rank}.json").nodes["main.afterwards"]["count"], 1)
        self.kprof("merge", *self.files(), "-o", "all.json")
        self.assertEqual(self.load("all.json").nodes["main"]["total_ns"], 6 * MS)
        self.job(2, "finalize_inside_scopes", "more", KPROF_OUTPUT="own.%r.json")
        self.assertEqual(self.load("own.1.json").nodes["main"]["total_ns"], 3 * MS)

    def test_files_of_an_earlier_job_do_not_pass_for_this_ones(self):
        self.job(2, "finalize_inside_scopes", KPROF_OUTPUT="p.%r.json")
        (self.folder / "p.1.json").rename(self.folder / "left.json")
        self.job(2, "finalize_inside_scopes", KPROF_OUTPUT="p.%r.json")
        for other, is_job in ("p.1.json", True), ("left.json", False):
            self.kprof("merge", "p.0.json", other, "-o", "all.json")
            self.assertEqual("job" in self.load("all.json"), is_job)

    def test_a_program_that_never_starts_mpi(self):
        report = subprocess.run(COMMAND + ["never_starts_mpi"], env=environment(), check=True,
                                stderr=subprocess.PIPE, text=True).stderr
        self.assertEqual(report.count("kprof: "), 1, report)
        self.assertRegex(report, "\nmain[ *]+1 ")
        self.assertNotIn("rank", report.split(",", 1)[1])

    def test_a_lone_rank_keeps_its_threads(self):
        profile = self.merged(1, "straggler")
        self.assertEqual((profile["rank"], len(profile["threads"])), (0, 1))

    def test_the_launcher_alone_keeps_files_apart(self):
        self.job(2, "never_calls_kp_mpi_init", KPROF_OUTPUT="a.%r.json,b.json")
        self.assertEqual(self.files(), ["a.0.json", "a.1.json", "b.rank0.json", "b.rank1.json"])
        self.assertEqual(self.load("a.1.json").nodes["main"]["total_ns"], 2 * MS)

    def test_snapshots_in_mid_run(self):
        self.assertEqual(self.merged(3, "mid_run").nodes["solve"]["total_ns"], 15 * MS)
        self.assertEqual(self.load("mid.json").nodes["solve"]["total_ns"], 12 * MS)
        self.assertEqual(self.load("mid.2.json").nodes["solve"]["total_ns"], 6 * MS)

    def test_each_group_has_its_report_and_keeps_the_launchers_numbers(self):
        even, odd = self.merged(4, "two_groups"), self.load("p.group1.json")
        self.assertEqual(even["job"], {"ranks": 2, "ranges": [[0, 0], [2, 2]]})
        self.assertEqual(odd.nodes["solve"]["ranks"]["max_rank"], 3)

    def test_checkpoints_are_brought_up_to_date(self):
        merged = self.merged(2, "ends_after_a_checkpoint", KPROF_CHECKPOINT="1ms")
        self.assertEqual(merged.nodes["late"]["count"], 2)
        own = self.load("p.rank1.json")
        self.assertEqual((own["occasion"], own.nodes["late"]["count"]), ("exit", 1))


class Barrier(JobTest):
    ON = {"KPROF_ASYNC": "sync", "KPROF_MPI_BARRIER": "on"}

    def test_it_comes_before_each_marker_and_the_wait_counts(self):
        merged = self.merged(2, "device_scopes", "b<b>", **self.ON)
        self.assertEqual(merged.nodes["kernel"]["max_ns"], 11 * MS)
        self.assertEqual(self.result.stderr, "")

    def test_ranks_start_together(self):
        self.assertEqual(self.merged(2, "late_to_the_barrier", **self.ON).warnings(), set())

    def test_sync_mode_has_none_unasked(self):
        merged = self.merged(2, "device_scopes", "<>", KPROF_ASYNC="sync")
        self.assertEqual(merged.nodes["kernel"]["max_ns"], MS)


main()

"""`kprof run --mpi` and libkprof_pmpi, under the real launcher."""

import os
import pathlib
import subprocess
import sys

from harness import COMMAND, main
from jobs import LAUNCH, JobTest

KPROF = os.environ["KPROF"]
PROGRAMS = COMMAND[0].removesuffix("plain")
RUN = [KPROF, "run", "--mpi", "-o", "p.json"]


def figures(profile):
    """The calls and bytes of each MPI function, by path."""
    return {path: (node["count"], node.get("counters", {}).get("bytes"))
            for path, node in profile.nodes.items() if node["name"].startswith("MPI_")}


START_AND_END = {"MPI_Init": (2, None), "MPI_Finalize": (2, None)}
ONE_SUM = {**START_AND_END, "MPI_Allreduce": (2, 8)}


class WrappersTest(JobTest):
    def launch(self, *words, ranks=2, **settings):
        return self.run_scenario("-n", str(ranks), *words, **settings).stderr

    def profile(self, *words, **settings):
        self.launch(*words, **settings)
        self.assertEqual(self.files(), ["p.json"])
        return self.load("p.json")

    def pair(self, first, second):
        """Each rank has a command of its own, which saves starting a job for each."""
        (self.folder / "p.json").unlink(missing_ok=True)
        return self.profile(*first, ":", "-n", "1", *second, ranks=1, KPROF_OUTPUT="p.json")


class Calls(WrappersTest):
    def test_each_is_under_its_scope_with_what_it_was_given_to_send(self):
        merged = self.profile(*RUN, PROGRAMS + "static", "every_kind")
        self.assertEqual((merged["job"]["ranks"], merged.warnings()), (2, set()))
        # Both ranks are in these, and an int has four bytes.
        calls_and_ints = {
            "": {"Init": (2, None), "Ssend": (2, None), "Finalize": (2, None)},
            "messages.": {"Irecv": (2, None), "Isend": (2, 12), "Waitall": (8, None),
                          "Sendrecv": (2, 10), "Send": (2, 0), "Recv_init": (2, None),
                          "Send_init": (2, None), "Startall": (6, 24),
                          "Sendrecv_replace": (2, 16)},
            "collectives.": {"Allreduce": (2, 6), "Bcast": (2, 10), "Gather": (2, 4),
                             "Scatterv": (2, 3), "Alltoall": (2, 12), "Alltoallv": (2, 6),
                             "Allgatherv": (2, 3), "Reduce_scatter": (2, 6),
                             "Cart_create": (2, None), "Neighbor_alltoall": (2, 16),
                             "Comm_free": (2, None)},
            "collectives.between groups.": {"Intercomm_create": (2, None), "Bcast": (2, 5),
                                            "Reduce": (2, 7), "Comm_free": (2, None)},
            "window.": {"Win_allocate_shared": (2, None), "Win_fence": (4, None), "Put": (2, 18),
                        "Win_lock_all": (2, None), "Rget_accumulate": (2, 4), "Wait": (2, None),
                        "Win_unlock_all": (2, None), "Win_free": (2, None)},
            "file.": {"File_open": (2, None), "File_write_at": (2, 22), "File_read_at": (2, None),
                      "File_close": (2, None)}}
        self.maxDiff = None
        self.assertEqual(figures(merged), {f"{scope}MPI_{name}": (calls, ints and 4 * ints)
                                           for scope, functions in calls_and_ints.items()
                                           for name, (calls, ints) in functions.items()})

    def test_each_fortran_binding_and_the_library_linked_to_one(self):
        if not os.path.exists(PROGRAMS + "mpi_f08"):
            self.skipTest("built without Fortran")
        expected = {**START_AND_END, "MPI_Irecv": (2, None), "MPI_Send": (2, 80),
                    "MPI_Wait": (2, None), "MPI_Allreduce": (2, 48), "MPI_Barrier": (2, None)}
        for first, second in (([*RUN, PROGRAMS + "mpif_h"], "mpi"),
                              ([PROGRAMS + "linked_fortran"], "mpi_f08")):
            with self.subTest(second):
                self.assertEqual(figures(self.pair(first, [*RUN, PROGRAMS + second])), expected)

    def test_mpi_in_a_plug_in(self):
        plugin = pathlib.Path(PROGRAMS + "plugin.so")
        script = "import ctypes, sys; assert ctypes.CDLL(sys.argv[1]).sum_of_ones() == 2"
        merged = self.profile(*RUN, sys.executable, "-c", script,
                              str(plugin.with_name("lib" + plugin.name)))
        self.assertEqual(figures(merged), ONE_SUM)

    def test_the_linked_library_counts_once_with_or_without_the_flag(self):
        linked = [PROGRAMS + "linked", "one_sum"]
        self.assertEqual(figures(self.pair(RUN + linked, linked)), ONE_SUM)

    def test_libkprof_mpi_replaces_no_function(self):
        def exports(name):
            return subprocess.check_output(
                ["nm", "-D", "--defined-only", f"{os.environ['LIBRARIES']}/{name}"], text=True)
        self.assertNotRegex(exports("libkprof_mpi.so"), "(?i) p?mpi_")
        self.assertRegex(exports("kprof/libkprof_run_mpi.so"), "(?i) p?mpi_")


class Reports(WrappersTest):
    def test_one_report_and_each_ranks_file_on_request(self):
        report = self.launch(KPROF, "run", "--mpi", "-o", "stderr,own.%r.json", *COMMAND, "one_sum",
                             ranks=3)
        self.assertEqual(report.count("kprof: "), 1, report)
        self.assertRegex(report, r"(?s), 3 ranks, .*\nMPI_Allreduce[ *]+3 ")
        self.assertEqual(self.files(), ["own.0.json", "own.1.json", "own.2.json"])
        self.assertEqual(figures(self.load("own.2.json"))["MPI_Allreduce"], (1, 4))

    def test_the_report_ends_with_the_straggler_with_or_without_scopes(self):
        for program, place, call in ((PROGRAMS + "static", " in solve.stencil", "MPI_Allreduce"),
                                     (COMMAND[0], "", "MPI_Finalize")):
            report = self.launch(*RUN, "-o", "p.json,stderr", program, "straggles", call)
            self.assertRegex(report, rf"\nrank 1 computes [\d.]+ times longer{place}; the others "
                                     rf"wait [\d.]+ m?s for it in {call}\n$")
            self.assertEqual(self.kprof("report", "p.json").splitlines()[-1],
                             report.splitlines()[-1])

    def test_a_lone_rank(self):
        profile = self.profile(*RUN, *COMMAND, "one_sum", ranks=1)
        self.assertEqual(figures(profile)["MPI_Allreduce"], (1, 4))

    def test_samples_and_allocations_are_merged_with_their_names(self):
        merged = self.profile(*RUN, "--lines", "--heap", PROGRAMS + "static", "computes")
        self.assertEqual(figures(merged), ONE_SUM)
        compute = merged.nodes["compute"]
        self.assertEqual((compute["heap_calls"], compute["heap_bytes"]), (2, 2000006))
        self.assertGreater(compute["sampled_ns"], 0)
        self.assertIn("compute", {frame.get("function") for frame in merged["frames"]})

    def test_a_hybrid_program_with_all_modes_on(self):
        if not os.path.exists(PROGRAMS + "hybrid"):
            self.skipTest("built without OpenMP")
        modes = ["--openmp", "--functions", "--lines", "--waits", "--heap"]
        has_nvtx = os.path.exists(os.environ["LIBRARIES"] + "/kprof/libkprof_run_nvtx.so")
        merged = self.profile(*RUN, *modes, *["--nvtx"] * has_nvtx, PROGRAMS + "hybrid")
        self.assertEqual(figures(merged)["main.step.MPI_Allreduce"], (4, 16))
        [work] = [path for path in merged.nodes if path.endswith(".work")]
        [barrier] = [path for path in merged.nodes if path.endswith(".MPI_Barrier")]
        self.assertRegex(work, r"^main\.step\..*step.*\.work$")
        self.assertEqual(barrier.removesuffix("MPI_Barrier"), work.removesuffix("work"))
        self.assertEqual(merged.nodes[barrier]["count"], 4)
        # Two steps on two threads of two ranks.
        node = merged.nodes[work]
        self.assertEqual((node["count"], node["heap_calls"], node["heap_bytes"]), (8, 8, 8000024))
        self.assertGreater(node["sampled_ns"], 0)
        self.assertGreater(merged.nodes["main.step"]["sampled_wait_ns"], 0)
        self.assertEqual("main.range" in merged.nodes, has_nvtx)
        self.assertRegex(self.kprof("report", "p.json", "--view", "openmp"),
                         r"\nstep:\d+ in step +4 .*%\nimbalance by thread is in each rank's own")

    def test_work_after_finalize_is_in_the_ranks_own_file(self):
        self.launch(*RUN, PROGRAMS + "static", "goes_on_after_finalize", "0")
        self.assertEqual(self.files(), ["p.json", "p.rank1.json"])
        self.assertEqual(list(self.load("p.rank1.json").nodes), ["afterwards"])

    def test_the_merge_replaces_what_ranks_wrote_on_the_way(self):
        self.assertEqual(figures(self.profile(*RUN, *COMMAND, "writes_on_the_way")), ONE_SUM)

    def test_samples_after_finalize_are_there_too(self):
        self.launch(*RUN, "--lines", *COMMAND, "goes_on_after_finalize", "400")
        self.assertEqual(figures(self.load("p.json")), ONE_SUM)
        self.assertGreater(self.load("p.rank1.json")["self_sampled_ns"], 0)


class Trouble(WrappersTest):
    def test_a_rank_without_the_flag_gets_no_message_and_is_not_waited_for(self):
        listens = [*COMMAND, "listens", "400"]
        messages = self.launch(*RUN, *listens, ":", "-n", "1", *listens, KPROF_MPI_TIMEOUT="100ms")
        self.assertIn("give every rank --mpi", messages)
        self.assertEqual(self.files(), ["p.rank0.json", "p.rank1.json"])
        self.assertEqual(figures(self.load("p.rank1.json"))["MPI_Allreduce"], (1, 4))

    def test_a_receive_of_any_message_gets_nothing_of_the_merge(self):
        merged = self.profile(*RUN, *COMMAND, "leaves_a_receive_pending")
        self.assertEqual(figures(merged)["MPI_Irecv"], (2, None))

    def test_a_late_rank_is_merged(self):
        self.assertEqual(self.profile(*RUN, *COMMAND, "listens", "200")["job"]["ranks"], 2)

    def test_a_rank_that_comes_after_the_limit_loses_nothing(self):
        self.launch(*RUN, *COMMAND, "listens", "1000", KPROF_MPI_TIMEOUT="1ms")
        self.assertEqual(self.files(), ["p.rank0.json", "p.rank1.json"])
        self.kprof("merge", *self.files(), "-o", "p.json")
        self.assertEqual(figures(self.load("p.json"))["MPI_Allreduce"], (2, 8))

    def test_a_program_with_another_mpi(self):
        if "OTHER_PROGRAM" not in os.environ:
            self.skipTest("there is no second MPI")
        self.command = [LAUNCH[0], os.environ["OTHER_MPIEXEC"]]
        messages = self.launch(*RUN, os.environ["OTHER_PROGRAM"], "every_kind")
        self.assertRegex(messages, "the program uses .*libmpi.*, but kprof was built with ")
        self.assertEqual(self.files(), ["p.rank0.json", "p.rank1.json"])
        self.assertEqual(figures(self.load("p.rank0.json"))["MPI_Allreduce"], (1, None))

    def test_a_program_without_mpi(self):
        self.assertIn("called no MPI function", self.launch(*RUN, "true", ranks=1))


main()

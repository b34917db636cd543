"""A parent that ends without a report leaves its counts and its file's name to one descendant."""

import contextlib
import ctypes
import os
import pathlib
import signal

from families import FamilyTest, forks_with_threads
from harness import main, wait_until

PTRACE_SEIZE, WAIT_FOR_THREADS = 0x4206, 0x40000000


class Heirs(FamilyTest):
    @contextlib.contextmanager
    def slow_to_end(self, process):
        """The kernel keeps a traced thread until its tracer has waited for it."""
        thread = max(set(map(int, os.listdir(f"/proc/{process.pid}/task"))) - {process.pid})
        if ctypes.CDLL(None).ptrace(PTRACE_SEIZE, thread, None, None) != 0:
            self.skipTest("ptrace is not allowed")
        try:
            yield
        finally:
            process.kill()
            os.waitpid(thread, WAIT_FOR_THREADS)

    def test_a_parent_whose_threads_are_still_being_taken_down(self):
        for parents_end, status in [("_exit", 0), ("kill", -signal.SIGKILL)]:
            for childs_end in [["write=", "_exit"], []]:
                with self.subTest(parents_end=parents_end, childs_end=childs_end):
                    self.clear()
                    process = self.start("does", "work=5", "thread_awaits=never", "fork{",
                                         "touch=ready", "orphaned", "work=7", *childs_end, "}",
                                         "await=go", parents_end, KPROF_OUTPUT="p.json")
                    wait_until((self.folder / "ready").exists)
                    with self.slow_to_end(process):
                        (self.folder / "go").touch()
                        wait_until(lambda: any(self.folder.glob("p*.json")))
                    self.finish(process, status)
                    self.assert_files({"work": 12})

    @forks_with_threads
    def test_a_parent_whose_main_thread_alone_has_ended_keeps_its_counts(self):
        process = self.start("does", "work=5", "thread_awaits=end", "fork{", "await=go", "work=7",
                             "}", "pthread_exit", KPROF_OUTPUT="p.json")
        wait_until(lambda: ") Z " in pathlib.Path(f"/proc/{process.pid}/stat").read_text())
        (self.folder / "go").touch()
        wait_until(lambda: any(self.folder.glob("p*.json")))
        (self.folder / "end").touch()
        self.finish(process)
        self.assert_files({"work": 5}, {"work": 7})

    @forks_with_threads
    def test_a_parent_whose_threads_come_and_go_keeps_its_counts(self):
        process = self.start("does", "work=5", "fork{", "await=go", "work=7", *["write="] * 500,
                             "touch=end", "await=p.json", "}", "threads_alternate_until=end",
                             "pthread_exit", KPROF_OUTPUT="p.json")
        wait_until(lambda: ") Z " in pathlib.Path(f"/proc/{process.pid}/stat").read_text())
        (self.folder / "go").touch()
        self.finish(process)
        self.assert_files({"work": 5}, {"work": 7})

    def test_a_daemon_that_may_end_before_its_parent(self):
        for _ in range(30):
            self.does("work=5", "daemon", "work=7")
            self.assert_files({"work": 12})

    def test_the_other_ways_to_daemonise(self):
        for script in [["work=3", "daemon", "work=2", "daemon", "work=7"],
                       ["work=5", "daemon", "daemon", "work=7"],
                       ["daemon", "work=12"],
                       ["work=12", "daemon"],
                       ["fork{", "work=12", "}"],
                       ["work=5", "write=", "work=1", "daemon", "work=6"]]:
            with self.subTest(script):
                self.clear()
                self.does(*script)
                self.assert_files({"work": 12})

    def test_a_parent_that_waits_for_the_second_fork(self):
        process = self.start("does", "work=5", "fork{", "daemon", "await=go", "work=7", "}", "wait",
                             "_exit", KPROF_OUTPUT="p.json")
        process.wait()
        (self.folder / "go").touch()
        self.finish(process)
        self.assert_files({"work": 12})

    def test_a_parent_that_reports_leaves_nothing(self):
        self.does("work=5", "fork{", "await=p.json", "work=7", "}", "work=1")
        self.assert_files({"work": 6}, {"work": 7})
        self.clear()
        self.does("work=5", "fork{", "await=go", "work=7", "}", "work=1", "write=", "touch=go",
                  "_exit")
        self.assert_files({"work": 6}, {"work": 7})

    def test_exactly_one_child_takes_over_and_it_is_the_one_with_most(self):
        self.does("work=5", "fork{", "a=1", "orphaned", "write=", "touch=a", "}", "work=2",
                  "fork{", "b=1", "touch=b", "await=a", "}", "await=b", "_exit")
        self.assert_files({"work": 7, "b": 1}, {"a": 1})

    def test_a_daemons_workers_leave_it_its_inheritance(self):
        self.does("work=5", "daemon", "fork{", "worker=1", "}", "wait", "work=7")
        self.assert_files({"work": 12}, {"worker": 1})

    def test_a_report_before_the_parent_has_ended_is_not_kept_twice(self):
        self.does("work=5", "fork{", "work=7", "write=", "touch=ready", "orphaned", "}",
                  "await=ready", "_exit")
        self.assert_files({"work": 12})

    def test_a_parents_file_with_its_pid_stays_and_is_not_counted_again(self):
        self.does("work=5", "write=", "daemon", "work=7", output="p.%p.json")
        self.assert_files(None, {"work": 5}, {"work": 7})

    def test_an_heir_passes_on_what_it_had_under_its_pid(self):
        self.does("work=5", "fork{", "work=1", "write=", "touch=ready", "orphaned", "write=",
                  "work=2", "daemon", "work=4", "}", "await=ready", "kill", status=-signal.SIGKILL)
        self.assert_files({"work": 12})

    def test_a_name_with_the_pid_stays_if_it_was_asked_for(self):
        self.does("work=5", "fork{", "work=7", "write=", "touch=ready", "orphaned", "}",
                  "await=ready", "kill", output="p.%p.json,p.json", status=-signal.SIGKILL)
        self.assert_files({"work": 12}, {"work": 12})

    def test_children_have_starts_of_their_own(self):
        self.does("work=1", "fork{", "a=1", "}", "wait", "fork{", "b=1", "}", "wait")
        by_start = sorted(map(self.load, self.files()), key=lambda each: each["start_unix_us"])
        self.assertEqual([list(each.nodes) for each in by_start], [["work"], ["a"], ["b"]])
        self.assertEqual(len({each["start_unix_us"] for each in by_start}), 3)

    def test_times_counters_steps_and_open_scopes_are_whole(self):
        self.does("clock", "begin=main", "mark=start", "begin=load", "pass=100", "count=items",
                  "end=load", "mark=serve", "pass=20", "daemon", "pass=3", "begin=load", "pass=400",
                  "count=items", "end=load", "end=main")
        profile = self.load()
        whole, load = profile.nodes["main"], profile.nodes["main.load"]
        self.assertEqual([whole[key] for key in ("count", "open", "total_ns", "max_ns", "self_ns")],
                         [1, 0, 523, 523, 23])
        self.assertEqual([load[key] for key in ("count", "total_ns", "min_ns", "slowest_at_ns")],
                         [2, 500, 100, 523])
        self.assertEqual((load["counters"], profile["wall_ns"]), ({"items": 2}, 523))
        self.assertEqual([(step["name"], step["total_ns"], step["self_ns"], step["counters"])
                          for step in profile["steps"]],
                         [("start", 100, 100, {"items": 1}), ("serve", 423, 423, {"items": 1})])

    def test_slowest_calls_and_history_are_where_they_were_in_the_run(self):
        def calls(name, *lengths):
            return [word for ms in lengths
                    for word in (f"begin={name}", f"pass={ms * 10**6}", f"end={name}")]

        self.does("clock", *calls("warm", *[10] * 50), "daemon",
                  *calls("step", *[10] * 20, 100, *[10] * 20))
        profile = self.load()
        step = profile.nodes["step"]
        self.assertEqual(step["slowest"][0]["at_ns"], 800 * 10**6)
        counts, slice_ns = step["history"]["count"], step["history"]["slice_ns"]
        busy = [i for i, count in enumerate(counts) if count]
        self.assertEqual(sum(counts), 41)
        self.assertAlmostEqual(busy[0], 510e6 // slice_ns, delta=1)
        self.assertAlmostEqual(busy[-1], 1000e6 // slice_ns, delta=1)

    def test_open_spans_and_scopes_of_fibers_are_whole(self):
        self.does("clock", "span=start", "fiber=1", "begin=waits", "pass=100", "fiber=2",
                  "begin=forks", "pass=20", "daemon", "pass=3", "span=start", "end=forks",
                  "fiber=1",
                  "pass=4", "end=waits")
        self.assertEqual({name: [node[key] for key in ("count", "open", "total_ns", "max_ns")]
                          for name, node in self.load().nodes.items()},
                         {"start": [1, 0, 123, 123], "waits": [1, 0, 127, 127],
                          "forks": [1, 0, 23, 23]})

    @forks_with_threads
    def test_the_parents_other_threads(self):
        self.does("threads=70", "daemon", "threads=1")
        self.assert_files({"threaded": 71})

    def test_a_reset_forgets_the_counts_but_keeps_the_name(self):
        self.does("work=5", "daemon", "reset", "work=7")
        self.assert_files({"work": 7})

    def test_quick_exit_reports(self):
        self.does("work=5", "quick_exit")
        self.assert_files({"work": 5})


main()

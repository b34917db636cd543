"""Deep call stacks in the views, the exports and diff."""

import csv
import io
import random

from command import MS, CommandTest
from harness import main

LIBC = "/usr/lib/libc.so.6"
FRAMES = {
    "_start": {"object": "/app"},
    "start_main": {"object": LIBC},
    "qsort": {"object": LIBC},
    "msort": {"object": LIBC, "file": "./stdlib/msort.c", "line": 44},
    "memcmp": {"object": LIBC},
    "read": {"object": LIBC},
    "clone3": {"object": LIBC},
    "start_thread": {"object": LIBC},
    "pool_spin": {"object": "/usr/lib/libpool.so"},
    "push_back": {"object": "/app", "file": "/usr/include/c++/12/vector", "line": 7,
                  "kind": "inlined"},
}


def profile(*stacks, scopes=()):
    """A stack is its scope's id, its frames as "function:line ..." or "?", and its amounts."""
    frames, listed = {}, []
    for scope, text, amounts in stacks:
        listed.append({"scope": scope, **amounts,
                       "frames": [frames.setdefault(word, len(frames)) for word in text.split()]})

    def frame(word):
        name, _, line = word.partition("@")
        if word == "?":
            return {"kind": "missing"}
        return {"function": name, **FRAMES.get(
            name, {"object": "/app", "file": "/src/a.c", "line": int(line or 1)})}

    return {"format": "kprof", "version": 2, "frames": list(map(frame, frames)), "stacks": listed,
            "nodes": [{"id": i + 1, "parent": i, "name": name, "count": 1, "total_ns": 900 * MS}
                      for i, name in enumerate(scopes)]}


def cpu(ms):
    return {"samples": ms, "sampled_ns": ms * MS}


def leak(size):
    return {"heap_calls": 1, "heap_bytes": size, "heap_live_bytes": size}


MAIN = "_start start_main main"
QUERIES = [(0, f"{MAIN}@5 slow@10 qsort msort msort compare@20 memcmp", cpu(600)),
           (0, f"{MAIN}@6 fast@30 memcmp", cpu(200)),
           (0, f"{MAIN}@6 fast@31 push_back", cpu(100)),
           (0, "? walk@40 walk@40 walk@41", cpu(98)),
           (0, f"{MAIN}@7 rare", cpu(2))]


class CallTrees(CommandTest):
    def setUp(self):
        super().setUp()
        self.save("p.json", profile(*QUERIES))

    def report(self, *flags):
        return self.kprof("report", "p.json", *flags, LC_ALL="C").stdout

    def rows(self, *flags):
        return [" ".join(line.split()) for line in self.report(*flags).splitlines()[1:] if line]

    def test_the_default_report_leads_to_the_callers(self):
        self.assertIn("""
     total       %        self  sampled time, from the top
    902 ms   90.2%              |- main  a.c:5
    600 ms   60.0%              |  |- slow  a.c:10
    600 ms   60.0%              |  |  qsort  libc.so.6
    600 ms   60.0%              |  |  compare  a.c:20
    600 ms   60.0%      600 ms  |  |  memcmp  libc.so.6
    300 ms   30.0%              |  `- fast  a.c:30
    200 ms   20.0%      200 ms  |     |- memcmp  libc.so.6
    100 ms   10.0%      100 ms  |     `- push_back  vector:7, inlined
   98.0 ms    9.8%              `- (unknown callers)
   98.0 ms    9.8%     98.0 ms     walk  a.c:40
  those under 0.5% are hidden; `--view top-down` and `bottom-up` have more
  9.8% is under (unknown callers): those stacks are too deep, or could not be unwound
""", self.report())

    def test_a_librarys_thread_begins_in_the_library(self):
        self.save("p.json", profile((0, "clone3 start_thread pool_spin", cpu(70)),
                                    (0, "clone3 start_thread pool_spin read", cpu(30))))
        self.assertEqual(self.rows()[2:4], ["100 ms 100.0% 70.0 ms pool_spin libpool.so",
                                            "30.0 ms 30.0% 30.0 ms read libc.so.6"])

    def test_a_line_names_its_file_once(self):
        namesake = profile((0, "fill@9", cpu(70)))
        namesake["frames"][0]["function"] = "fill in a.c"
        self.save("p.json", namesake)
        self.assertEqual(self.rows("-v", "lines")[2:5], [
            "70 70.0 ms 100.0% a.c:9 in fill", "samples cpu % function",
            "70 70.0 ms 100.0% fill in a.c"])

    def test_lines_are_the_users_and_functions_are_where_it_ran(self):
        self.assertEqual(self.rows("-v", "lines")[2:10], [
            "600 600 ms 60.0% a.c:20 in compare", "200 200 ms 20.0% a.c:30 in fast",
            "100 100 ms 10.0% a.c:31 in fast", "98 98.0 ms 9.8% a.c:41 in walk",
            "2 2.00 ms 0.2% ? a.c:1 in rare", "samples cpu % function", "800 800 ms 80.0% memcmp",
            "100 100 ms 10.0% fast"])

    def test_from_the_top_every_frame_is_there(self):
        rows = self.rows("-v", "top-down")
        self.assertEqual([row.split()[-2] for row in rows[1:10]], [
            "_start", "start_main", "main", "slow", "qsort", "msort", "msort", "compare", "memcmp"])
        self.assertNotIn("rare", "".join(rows))
        self.assertIn("2.00 ms 0.2% ? 2.00 ms | `- rare a.c:1",
                      self.rows("-v", "top-down", "--threshold", "0"))
        self.assertNotIn("slow", self.report("-v", "top-down", "--depth", "3"))

    def test_from_the_bottom_a_function_forks_into_its_callers(self):
        rows = self.rows("-v", "bottom-up", "--depth", "2")
        self.assertEqual(rows[:4], ["self % sampled time, from the bottom",
                                    "800 ms 80.0% |- memcmp libc.so.6",
                                    "600 ms 60.0% | |- compare a.c:20",
                                    "200 ms 20.0% | `- fast a.c:30"])

    def test_stacks_hang_under_their_scopes(self):
        self.save("p.json", profile((2, "f g", cpu(75)), (1, "f g", cpu(25)),
                                    scopes=["run", "solve"]))
        self.assertEqual(self.rows("-v", "top-down")[1:], [
            "100 ms 100.0% [run]", "75.0 ms 75.0% |- [solve]", "75.0 ms 75.0% | f a.c:1",
            "75.0 ms 75.0% 75.0 ms | g a.c:1", "25.0 ms 25.0% `- f a.c:1",
            "25.0 ms 25.0% 25.0 ms g a.c:1"])
        self.assertEqual(self.rows("-v", "bottom-up")[1:], [
            "100 ms 100.0% g a.c:1", "100 ms 100.0% f a.c:1", "75.0 ms 75.0% |- [solve]",
            "75.0 ms 75.0% | [run]", "25.0 ms 25.0% `- [run]"])

    def test_callers_of_functions_count_recursion_once(self):
        rows = self.rows("-v", "callers")
        for expected in (["memcmp 800 ms 80.0% 800 ms", "from compare 600 ms 60.0% 600 ms",
                          "from fast 200 ms 20.0% 200 ms"],
                         ["msort 600 ms 60.0% 0 ns"], ["rare ? 2.00 ms 0.2% 2.00 ms"]):
            start = rows.index(expected[0])
            self.assertEqual(rows[start:start + len(expected)], expected)
        text = self.kprof("export", "p.json", "-f", "csv", "-v", "callers", "-o", "-").stdout
        self.assertIn(("fast", "memcmp", "", "0.2"),
                      [(row["caller"], row["callee"], row["calls"], row["metric_total"])
                       for row in csv.DictReader(io.StringIO(text))])

    def test_waits_kernel_time_and_leaks(self):
        self.save("p.json", profile(
            (0, "main load@3 read", {"wait_samples": 30, "sampled_wait_ns": 300 * MS}),
            (0, "main touch@9", {**cpu(100), "kernel_samples": 80, "sampled_kernel_ns": 80 * MS}),
            (0, "main leaker@4 xmalloc", leak(900)),
            (0, "main other@5 xmalloc", {**leak(5000), "heap_live_bytes": 0})))
        rows = self.rows()
        for row in ("cpu: 100 samples, 100 ms, of which 80.0 ms in the kernel",
                    "100 100 ms 100.0% 80.0 ms a.c:9 in touch",
                    "waits: 30 samples, 300 ms, summed over threads",
                    "30 300 ms 100.0% a.c:3 in load"):
            self.assertIn(row, rows)
        self.assertEqual(self.rows("-v", "bottom-up", "-m", "heap-live")[1:], [
            "900 B 100.0% xmalloc a.c:1", "900 B 100.0% leaker a.c:4", "900 B 100.0% main a.c:1"])
        self.assertEqual(self.report("-v", "top-down").count("from the top"), 3)

    def test_a_long_run_of_calls_keeps_its_ends(self):
        self.save("p.json", profile((0, " ".join(f"f{i}" for i in range(30)), cpu(50))))
        self.assertEqual([row.replace("50.0 ms ", "").replace("100.0% ", "")
                          for row in self.rows()[2:8]],
                         ["f0 a.c:1", "(25 more calls)"] + [f"f{i} a.c:1" for i in range(26, 30)])

    def test_any_tree_is_short_and_fits_100_columns(self):
        chance = random.Random(1)
        names = [f"ns{i}::" * i + "run<std::pair<long,std::vector<int>>>(" + "T&," * 9 * i + ")"
                 for i in range(1, 30)]
        stacks = [(0, " ".join(names[int(chance.expovariate(1))] for _ in range(40)),
                   cpu(chance.randrange(1, 99))) for _ in range(300)]
        self.save("p.json", profile(*stacks, (0, " ".join(names), cpu(900))))
        self.assertLess(len(self.report().splitlines()), 55)
        for view in "tree", "top-down", "bottom-up", "callers", "flat":
            self.assertLessEqual(max(map(len, self.report("-v", view).splitlines())), 100, view)
        self.assertRegex(self.report(), r"ns2::ns2::run<.*>\(\.\.\)")

    def test_instances_of_a_template_stay_apart(self):
        parameters = "std::vector<double>&," * 9
        self.save("p.json", profile(*((0, f"main Solver<{kind}>::assemble({parameters}int)", cpu(9))
                                      for kind in ("float", "double"))))
        for kind in "float", "double":
            self.assertIn(f"Solver<{kind}>::assemble(..)", self.report("-v", "top-down"))

    def test_folded_stacks_have_every_frame_and_the_cut(self):
        lines = self.kprof("export", "p.json", "-f", "folded", "-o", "-").stdout.splitlines()
        self.assertIn(f"_start;start_main;main;fast;push_back {100 * MS}", lines)
        self.assertIn(f"(unknown callers);walk;walk;walk {98 * MS}", lines)

    def test_diff_names_the_caller_that_grew(self):
        for name, size in ("old", 1000), ("new", 9000):
            self.save(f"{name}.json", profile((0, f"{MAIN} leaker xmalloc", leak(size)),
                                              (0, f"{MAIN} other xmalloc", leak(5000)),
                                              (0, "? lost", leak(600))))
        text = self.kprof("diff", "old.json", "new.json", "-m", "heap-live").stdout
        self.assertEqual([line.split()[0] for line in text.splitlines()[3:6]],
                         ["xmalloc", "leaker", "main"], text)
        self.assertIn("added in xmalloc, and about as much under leaker", text)
        self.assertIn("9.1% of the old and 4.1% of the new", text)


main()

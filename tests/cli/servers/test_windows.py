"""What happened between two profiles of one process: --since, and diff."""

import csv
import json

from command import MS, SECOND, CommandTest, begin, count, scope, thread, write
from exposition import Scrape
from harness import main


def requests(many, ns):
    return [scope("request", scope("store", ns), count("bytes", 10))] * many


class Windows(CommandTest):
    def two(self, before, between, **variables):
        self.record("end.json", before, write("old.json"), between, write("new.json"), **variables)

    def since(self, *flags):
        return self.kprof("report", "new.json", "--since", "old.json", *flags).stdout

    def test_a_report_has_only_the_window(self):
        self.two([scope("load", 9 * SECOND), requests(1000, MS)], requests(100, 5 * MS))
        text = self.since()
        self.assertIn(", 500 ms after the first 10.0 s, ", text.splitlines()[0])
        self.assertRegex(text, r"\nrequest +100 +500 ms ")
        self.assertNotIn("load", text)

    def test_the_max_is_known_from_any_kept_call(self):
        early = [requests(1, SECOND), requests(50, MS)]
        self.two(early, [requests(20, MS), requests(1, 40 * MS), requests(1, 7 * MS)])
        text = self.since("--view", "slowest")
        self.assertRegex(text, r"request: 22 calls, .*max 40.0 ms\n +40.0 ms  at 1.11 s, call 72")
        self.assertNotIn("1.00 s", text)
        self.two([early] * 5, requests(20, 2 * MS))
        self.assertNotIn("max 1", self.since("--view", "slowest"))
        self.assertIn("no slowest calls", self.since("--view", "slowest"))

    def test_threads_are_paired_though_one_has_joined_the_list(self):
        self.two(thread("first", scope("a", SECOND)), scope("b", 2 * MS))
        text = self.since("--view", "threads")
        self.assertNotIn("first\"", text)
        self.assertRegex(text, r"\nb +1 +2.00 ms")

    def test_exports(self):
        self.two([begin("main"), requests(30, MS)], requests(4, 5 * MS), KPROF_TRACE="1000")

        def export(name):
            return self.kprof("export", "new.json", "--since=old.json", "-f", name, "-o-").stdout

        self.assertEqual(export("folded").split(), ["main;request;store", str(20 * MS)])
        self.assertEqual([row["calls"] for row in csv.DictReader(export("csv").splitlines())],
                         ["0", "4", "4"])
        self.assertEqual(Scrape(export("prom")).value("kprof_counted_total", scope="main.request",
                                                      name="bytes"), 40)
        trace = json.loads(export("trace"))
        events = trace["traceEvents"] if isinstance(trace, dict) else trace
        self.assertEqual([each["ph"] for each in events if each["name"] == "store"], ["B", "E"] * 4)
        self.assertIn("<html", export("html"))

    def test_refusals_name_their_cause(self):
        self.record("other.json", requests(1, MS))
        self.record("end.json", requests(2, MS), write("old.json"), requests(2, MS),
                    write("new.json"), "r", requests(9, MS), write("reset.json"))
        self.kprof("merge", "old.json", "other.json", "-o", "sum.json")
        restarted = self.load("new.json")
        restarted["start_unix_us"] += 1
        self.save("restarted.json", restarted)
        self.save("heir.json", {**restarted, "inherited_from": [1]})
        for later, earlier, cause in (("new", "other", "different processes"),
                                      ("restarted", "old", "different processes, which both had"),
                                      ("heir", "old", "heir.json has taken over its parent's"),
                                      ("old", "new", "wrong order: new.json was taken 2.00 ms"),
                                      ("old", "reset", "wrong order"),
                                      ("reset", "old", "reset its profile between"),
                                      ("sum", "old", "sum.json is a sum"),
                                      ("new", "missing", "missing.json")):
            for command in ["report"], ["export", "-o", "x.csv"]:
                self.assert_refused([*command, f"{later}.json", "--since", f"{earlier}.json"],
                                    cause)
        self.assert_refused(["diff", "new.json", "old.json"], "wrong order")
        self.assertIn("with a reset between", self.kprof("diff", "old.json", "reset.json").stdout)
        self.assertNotIn("one process", self.kprof("diff", "other.json", "new.json").stdout)
        self.assertNotIn("one process", self.kprof("diff", "new.json", "new.json").stdout)

    def test_a_saved_window_is_not_taken_for_the_run_so_far(self):
        self.two(requests(100, MS), requests(100, 5 * MS))
        self.save("window.json", {**self.load("new.json"), "since_ns": SECOND})
        self.assert_refused(["report", "window.json", "--since", "old.json"],
                            "window.json is already a window")
        text = self.kprof("diff", "old.json", "window.json").stdout
        self.assertNotIn("one process", text)
        self.assertRegex(text, r"request.store .* 100 ms +600 ms")

    def test_diff_compares_the_window_with_what_came_before(self):
        self.two(requests(10000, MS), requests(100, 5 * MS))
        text = self.kprof("diff", "old.json", "new.json", "--fail-above", "10%", status=1).stdout
        self.assertIn("the interval of 500 ms between them, and the old the 10.0 s before", text)
        self.assertRegex(text, r"request.store .* \+400% .*FAILS")
        self.two(requests(100, MS), requests(10000, MS))
        text = self.kprof("diff", "old.json", "new.json", "--fail-above", "10%").stdout
        self.assertIn("no slowdown over 10% found", text)


if __name__ == "__main__":
    main()
